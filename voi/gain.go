package voi

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/internal/emulator"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/native"
	"github.com/nestquad/nestquad/points"
)

// A Design is a candidate experiment: readings that are independent given the parameters.
type Design []Reading

// A Reading is one noisy measurement of an output of a Model's G.
type Reading struct {
	output int
	valid  bool // its own arguments are
	// The law is an exponential family: log p(y) = y·η − A + a function of y alone.
	natural func(output float64) (eta, a float64)
	law     func(output measure.Param) measure.Distribution
	lo, hi  float64 // of the output
}

// NormalReading measures an output with normal noise.
func NormalReading(output int, sd float64) Reading {
	return Reading{
		output: output, valid: sd > 0 && sd < largest, lo: math.Inf(-1), hi: math.Inf(1),
		natural: func(mean float64) (float64, float64) { return mean / (sd * sd), mean * mean / (2 * sd * sd) },
		law:     func(mean measure.Param) measure.Distribution { return measure.Normal(mean, sd) },
	}
}

// tiny keeps the logarithms of probabilities and rates finite.
const tiny = 1e-15

// BinomialReading counts the successes in some trials, whose chance is an output.
func BinomialReading(output, trials int) Reading {
	return Reading{
		output: output, valid: trials > 0, hi: 1,
		natural: func(p float64) (float64, float64) {
			return math.Log((p + tiny) / (1 - p + tiny)), -float64(trials) * math.Log(1-p+tiny)
		},
		law: func(p measure.Param) measure.Distribution { return measure.Binomial(trials, p) },
	}
}

// PoissonReading counts events, whose expected number is an output.
func PoissonReading(output int) Reading {
	return Reading{
		output: output, valid: true, hi: largest,
		natural: func(rate float64) (float64, float64) { return math.Log(rate + tiny), rate },
		law:     measure.Poisson[measure.Param],
	}
}

const (
	gainTruths = 1 << 10 // parameters that generate data, in each replicate
	gainRivals = 1 << 12 // parameters that the data are tried against
	gainPaths  = 4       // draws of the emulator's error that are followed
)

// InformationGain returns each design's expected information gain about m's
// variables, in nats: the mutual information of the variables and the readings.
// One set of evaluations serves all the designs, and they share their random
// numbers, so that differences between them are more precise than their values.
//
// The intervals widen for gains above about 6 nats.
func InformationGain(ctx context.Context, m Model, designs []Design, o Options) ([]nestquad.Result, error) {
	if err := m.check(); err != nil {
		return nil, err
	}
	for k, design := range designs {
		if len(design) == 0 || len(design)+len(m.Measure.Bases()) > measure.MaxVariables {
			return nil, nestquad.BadInput("design %d has %d readings; it needs one or more, and at most %d with the variables", k+1, len(design), measure.MaxVariables)
		}
		if i := slices.IndexFunc(design, func(r Reading) bool { return !r.valid || r.output < 0 || r.output >= m.G.Outputs() }); i >= 0 {
			return nil, nestquad.BadInput("reading %d of design %d needs an output from 0 to %d, and a positive noise or number of trials", i+1, k+1, m.G.Outputs()-1)
		}
	}
	s, err := m.run(ctx, o)
	if err != nil {
		return nil, err
	}
	for _, r := range slices.Concat(designs...) {
		if y := mat.Col(nil, r.output, s.sample.Y); slices.Min(y) < r.lo || slices.Max(y) > r.hi {
			return nil, nestquad.BadInput("output %d runs from %g to %g, but its reading needs it between %g and %g", r.output, slices.Min(y), slices.Max(y), r.lo, r.hi)
		}
	}
	if err := s.fit(ctx, o.Solver); err != nil {
		return nil, err
	}
	t, err := s.newTrials(ctx)
	if err != nil {
		return nil, err
	}
	results := make([]nestquad.Result, len(designs))
	for k, design := range designs {
		if results[k], err = t.assess(ctx, design); err != nil {
			return nil, err
		}
	}
	return results, nil
}

// trials hold the emulated outputs for each replicate: gainTruths rows, then
// gainRivals. After them come copies of the first, each moved by an error path.
type trials struct {
	*surrogate
	outputs []*mat.Dense
}

func (s *surrogate) newTrials(ctx context.Context) (trials, error) {
	t, width := trials{surrogate: s}, s.sample.Y.RawMatrix().Cols
	var paths *mat.Dense
	for r := range replicates {
		var base mat.Dense
		base.Stack(scrambles(s.sample.Bases, 1, gainTruths, points.Split(s.seed, drawStream, r)),
			scrambles(s.sample.Bases, 1, gainRivals, points.Split(s.seed, fineStream, r)))
		y, err := s.emulate(ctx, s.At, &base)
		if r == 0 && err == nil {
			paths, err = s.emulate(ctx, s.WithPaths, &base)
		}
		if err != nil {
			return t, err
		}
		t.outputs = append(t.outputs, y)
	}
	for b := range gainPaths {
		var moved mat.Dense
		moved.Add(t.outputs[0], blas.Block(paths, 0, (1+b)*width, gainTruths+gainRivals, width))
		t.outputs = append(t.outputs, &moved)
	}
	return t, nil
}

func (t trials) assess(ctx context.Context, design Design) (nestquad.Result, error) {
	lower, upper := make([]float64, len(t.outputs)), make([]float64, len(t.outputs))
	err := blas.Try(ctx, len(t.outputs), func(r int) (err error) {
		replicate, dim := r, len(t.sample.Bases)
		if r >= replicates {
			replicate = 0
		}
		// The noise takes the Sobol dimensions after the variables'.
		noise := points.Take(points.NewSobol(dim+len(design), points.Split(t.seed, studyStream, replicate)), 0, gainTruths)
		lower[r], upper[r], err = design.bounds(t.outputs[r], blas.Block(noise, 0, dim, gainTruths, len(design)))
		return err
	})
	if err != nil {
		return nestquad.Result{}, err
	}
	var low, high moments
	for r := range replicates {
		low.add(lower[r])
		high.add(upper[r])
	}
	shifts := slices.Clone(lower[replicates:])
	floats.AddConst(-lower[0], shifts)
	emulation := emulator.StudentFactor(gainPaths) * floats.Norm(shifts, 2) / math.Sqrt(gainPaths)
	result := t.result()
	// Below a gap of about a nat the bounds err alike. Above it the upper one runs away.
	gap := high.mean - low.mean
	result.Estimate = max(0, low.mean+gap/(2+gap))
	result.Interval = &nestquad.Interval{
		max(0, low.mean-math.Hypot(low.halfWidth(), emulation)),
		max(high.mean+math.Hypot(high.halfWidth(), emulation), result.Estimate+tiny),
	}
	if gap > 1 {
		result.Warn("the experiment is too informative to measure closely; rely on the interval, not the estimate")
	}
	return result, nil
}

// bounds returns E log p(y|θ)/p̂(y), where p̂ averages the likelihood over the
// rivals with and without the truth. The first is a lower bound on the gain, and
// the second an upper one (Foster and others 2020).
func (d Design) bounds(outputs, noise *mat.Dense) (lower, upper float64, err error) {
	// Row j of naturals is reading j's η at every point, and the last row is −ΣA.
	naturals, data := mat.NewDense(len(d)+1, gainTruths+gainRivals, nil), mat.NewDense(gainTruths, len(d)+1, nil)
	for j, r := range d {
		y := mat.Col(nil, r.output, outputs)
		if math.IsInf(r.lo, 0) { // a level would only cost digits
			floats.AddConst(-y[0], y)
		}
		for i, v := range y {
			y[i] = min(max(v, r.lo), r.hi)
			eta, a := r.natural(y[i])
			naturals.Set(j, i, eta)
			naturals.RawRowView(len(d))[i] -= a
		}
		readings, err := r.draw(y[:gainTruths], mat.Col(nil, j, noise))
		if err != nil {
			return 0, 0, err
		}
		data.SetCol(j, readings)
	}
	data.SetCol(len(d), slices.Repeat([]float64{1}, gainTruths))
	logs := mat.NewDense(1, gainRivals, nil)
	for i := range gainTruths {
		logs.Zero()
		blas.AddProduct(logs, 1, blas.Rows(data, i, i+1), blas.Block(naturals, 0, gainTruths, len(d)+1, gainRivals))
		row := logs.RawRowView(0)
		top := floats.Max(row)
		floats.AddConst(-top, row)
		native.Exp(row)
		excess := top + math.Log(floats.Sum(row)) - mat.Dot(data.RowView(i), naturals.ColView(i))
		upper += math.Log(gainRivals) - excess
		lower += math.Log(gainRivals+1) - floats.LogSumExp([]float64{0, excess})
	}
	return lower / gainTruths, upper / gainTruths, nil
}

// draw returns the reading at each of outputs, from a number in (0,1) for each.
func (r Reading) draw(outputs, uniforms []float64) ([]float64, error) {
	joint, err := measure.New(measure.Spec{Variables: []measure.Variable{
		measure.Var("output", measure.Normal(0, 1)), // which maps its base variate to itself
		measure.Var("reading", r.law(measure.Value("output"))),
	}})
	if err != nil {
		return nil, err
	}
	base, noise := mat.NewDense(len(outputs), 2, nil), joint.Bases()[1]
	for i, u := range uniforms {
		base.SetRow(i, []float64{outputs[i], noise.FromUnit(u)})
	}
	values, err := joint.Map(base)
	if err != nil {
		return nil, err
	}
	return mat.Col(nil, 1, values), nil
}
