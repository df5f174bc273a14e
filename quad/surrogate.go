package quad

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/gp"
	"github.com/nestquad/nestquad/internal/emulator"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/points"
)

// Labels that give each use of randomness its own stream.
const (
	designStream = iota
	pathStream
	freeStream
	freshStream
	levelStream
	edgeStream
)

// evaluations are rows of base points, the variables there, and g's outputs.
type evaluations struct{ base, variables, y *mat.Dense }

func evaluate(ctx context.Context, joint *measure.Joint, g *nestquad.Counter, base *mat.Dense) (e evaluations, err error) {
	e.base = base
	if e.variables, err = joint.Map(base); err == nil {
		e.y, err = g.Evaluate(ctx, e.variables)
	}
	return e, err
}

func (e evaluations) and(more evaluations) evaluations {
	if more.base == nil {
		return e
	}
	return evaluations{stack(e.base, more.base), stack(e.variables, more.variables), stack(e.y, more.y)}
}

// A surrogate is an emulator of g with the evaluations that it was fitted to.
type surrogate struct {
	joint  *measure.Joint
	bases  []measure.Base
	solver gp.Solver
	seed   uint64

	design  evaluations
	weights []float64 // turn the design's distribution into the measure
	gate    *gate     // if not nil, the emulator knows only its inside

	sample   emulator.Sample
	emulator *emulator.Emulator
	optimism float64 // how far its held-out residuals understate its error
}

func newSurrogate(joint *measure.Joint, solver gp.Solver, seed uint64) surrogate {
	return surrogate{joint: joint, bases: joint.Bases(), solver: solver, seed: seed}
}

// A model is an emulator, or one behind a gate.
type model interface {
	At(base, variables *mat.Dense) *mat.Dense
	WithPaths(base, variables *mat.Dense) *mat.Dense
	Cost() int
}

// fit refits the emulator to the design, or to the part of it inside gate.
func (s *surrogate) fit(ctx context.Context, gate *gate) (err error) {
	var rows []int
	for i := range s.weights {
		if gate == nil || gate.open[i] {
			rows = append(rows, i)
		}
	}
	if gate != nil && len(rows) < fewestInside {
		return s.fit(ctx, nil)
	}
	s.sample = emulator.Sample{
		Bases: s.bases, Base: blas.Pick(s.design.base, rows), Y: blas.Pick(s.design.y, rows),
		Weights: blas.Pick(blas.Column(s.weights), rows).RawMatrix().Data,
	}
	if emulator.Warped(s.joint) {
		s.sample.Values = blas.Pick(s.design.variables, rows)
	}
	seed := points.Split(s.seed, pathStream)
	if s.emulator == nil || (gate == nil) != (s.gate == nil) {
		if err := s.survey(ctx, seed); err != nil {
			return err
		}
	}
	effort := emulator.Thorough(len(rows), s.solver)
	// Behind a gate the integral has no closed form and converges slowly, so a cheap fit
	// that is good enough beats a better one.
	if s.gate = gate; gate != nil && s.misfit(0, len(rows)) < 1e-3 {
		effort.KernelPoints = 128
	}
	s.emulator, err = emulator.Fit(ctx, s.sample, effort, s.emulator, seed)
	return err
}

// survey takes a first look at every kind of fit, without the last quarter of the
// points. The winner of a race flatters itself, and they show by how much.
func (s *surrogate) survey(ctx context.Context, seed uint64) (err error) {
	sample, n := s.sample, len(s.sample.Weights)
	if s.optimism = 1; n >= 64 {
		sample.Unseen = n / 4
	}
	if s.emulator, err = emulator.Fit(ctx, sample, emulator.Survey(s.solver), nil, seed); err == nil && sample.Unseen > 0 {
		const rounding, most = 1e-13, 4
		s.optimism = min(max(1, s.misfit(n-sample.Unseen, n)/(s.misfit(0, n-sample.Unseen)+rounding)), most)
	}
	return err
}

// misfit is the mean size of the held-out residuals in some rows of the sample,
// relative to the output's spread, for the output where that is largest.
func (s *surrogate) misfit(from, to int) (largest float64) {
	_, spreads := columnScales(s.sample.Y)
	for k, spread := range spreads {
		sizes := mat.Col(nil, k, blas.Rows(s.emulator.HeldOut, from, to))
		for i, v := range sizes {
			sizes[i] = math.Abs(v)
		}
		largest = max(largest, stat.Mean(sizes, s.sample.Weights[from:to])/spread)
	}
	return largest
}

const fewestInside = 4

func (s *surrogate) model() model {
	if s.gate != nil {
		return gated{s.emulator, s.gate}
	}
	return s.emulator
}

// split returns, with paths, the part of the model's integral that has a closed
// form, and the model of the rest if there is any.
func (s *surrogate) split() (known []float64, rest model) {
	if s.gate != nil {
		return make([]float64, (1+emulator.Paths)*len(s.gate.closed)), s.model()
	}
	known, left := s.emulator.Split(s.bases)
	if left == nil {
		return known, nil
	}
	return known, left
}

// onBase makes a batchFunc of a method of the model, which may want the variables too.
func (s *surrogate) onBase(at func(base, variables *mat.Dense) *mat.Dense) batchFunc {
	return func(base *mat.Dense) (variables *mat.Dense, err error) {
		if s.sample.Values != nil || s.gate != nil {
			if variables, err = s.joint.Map(base); err != nil {
				return nil, err
			}
		}
		return at(base, variables), nil
	}
}

// corrected returns the emulator's integral plus the mean of its residuals. The
// error is that of the held-out residuals, or of the emulator's paths if larger.
func (s *surrogate) corrected(ctx context.Context) (estimate, error) {
	n, outputs := s.sample.Y.Dims()
	e := estimate{make([]float64, outputs), make([]float64, outputs), mat.NewDense(n, outputs, nil)}
	paths, err := s.paths(ctx)
	if err != nil {
		return e, err
	}
	total, outermost := floats.Sum(s.weights), s.outermost()
	inside, widest := floats.Sum(s.sample.Weights)/total, 0.0 // the most that any standard error is multiplied by
	for k := range outputs {
		only := mat.NewDense(n, outputs, nil)
		for i := range n {
			only.Set(i, k, inside)
		}
		c := s.emulator.Correct(s.sample.Weights, only)
		e.means[k] = c.Shift
		e.halfWidths[k] = s.optimism * max(c.HalfWidth(), emulator.StudentFactor(emulator.Paths)*floats.Norm(mat.Col(nil, k, paths), 2)/math.Sqrt(emulator.Paths))
		// Residuals that lean one way are a bias, and so is the error beyond the outermost points.
		heldOut := mat.Col(nil, k, s.emulator.HeldOut)
		e.halfWidths[k] += math.Abs(inside * stat.Mean(heldOut, s.sample.Weights))
		for _, i := range outermost {
			e.halfWidths[k] += extrapolation * math.Abs(heldOut[i]) * s.sample.Weights[i] / total
		}
		if c.StdErr > 0 {
			widest = max(widest, e.halfWidths[k]/c.StdErr)
		}
	}
	for i, w := range s.sample.Weights {
		floats.ScaleTo(e.errors.RawRowView(i), widest*w/total, s.emulator.HeldOut.RawRowView(i))
	}
	if s.emulator.Creased() {
		e = e.plus(s.cliffs())
	}
	if s.gate != nil {
		edge, err := s.gate.uncertainty(ctx, s.joint, s.emulator, points.Split(s.seed, edgeStream))
		if err != nil {
			return e, err
		}
		e = e.plus(edge)
	}
	integral, err := s.integral(ctx, floats.ScaleTo(make([]float64, outputs), 0.03, e.halfWidths), len(s.weights))
	if err != nil {
		return e, err
	}
	return e.plus(integral), nil
}

// extrapolation is how far the error beyond the outermost points may pass theirs,
// set by the lognormal case of "go run ./bench/quad other".
const extrapolation = 3

// outermost lists the points of the sample that lie farthest out along the normal axes.
func (s *surrogate) outermost() []int {
	if !slices.Contains(s.bases, measure.StandardNormal) {
		return nil
	}
	closeness := make([]float64, len(s.sample.Weights))
	for i := range closeness {
		for a, z := range s.sample.Base.RawRowView(i) {
			if s.bases[a] == measure.StandardNormal {
				closeness[i] -= z * z
			}
		}
	}
	return smallest(closeness, 12)
}

// cliffs is the error from steep steps of the emulator that fall between the
// points. They leave no residual, yet could lie anywhere in the gap. A point is
// next to one if the second difference there does not shrink with the step, as it
// does at least in proportion for a kink.
func (s *surrogate) cliffs() estimate {
	step, total := 8/float64(len(s.weights)), floats.Sum(s.weights) // in standard deviations: a few gaps
	centre, signs := s.emulator.At(s.sample.Base, s.sample.Values), emulator.Signs(len(s.sample.Weights), s.seed)
	moved := func(m *mat.Dense, by float64) *mat.Dense {
		if m == nil {
			return nil
		}
		_, spread := columnScales(m)
		var x mat.Dense
		x.Apply(func(i, a int, v float64) float64 { return v + by*spread[a]*signs.At(i, a%emulator.Paths) }, m)
		return &x
	}
	bend := func(by float64) *mat.Dense {
		sum := s.emulator.At(moved(s.sample.Base, by), moved(s.sample.Values, by))
		sum.Add(sum, s.emulator.At(moved(s.sample.Base, -by), moved(s.sample.Values, -by)))
		floats.AddScaled(sum.RawMatrix().Data, -2, centre.RawMatrix().Data)
		return sum
	}
	near, far := bend(step), bend(4*step)
	near.Apply(func(i, k int, v float64) float64 {
		if math.Abs(v) > 0.3*math.Abs(far.At(i, k)) {
			return v * s.sample.Weights[i] / total
		}
		return 0
	}, near)
	return newEstimate(make([]float64, near.RawMatrix().Cols), near)
}

// paths returns draws of the error in the emulator's integral, one to a row.
func (s *surrogate) paths(ctx context.Context) (*mat.Dense, error) {
	known, rest := s.split()
	if rest != nil {
		sampled, err := s.sampleFreely(ctx, rest.WithPaths, func(*scrambles) bool { return true })
		if err != nil {
			return nil, err
		}
		floats.Add(known, sampled.means)
	}
	outputs := len(known) / (1 + emulator.Paths)
	return mat.NewDense(emulator.Paths, outputs, known[outputs:]), nil
}

// integral integrates the emulator: exactly where it can, and otherwise to the
// given half-widths, or for as long as suits that many evaluations of g.
func (s *surrogate) integral(ctx context.Context, halfWidths []float64, evaluations int) (estimate, error) {
	known, rest := s.split()
	exact := newEstimate(known[:len(halfWidths)], mat.NewDense(1, len(halfWidths), nil))
	if rest == nil {
		return exact, nil
	}
	work := 0x1p28 * math.Sqrt(max(float64(evaluations), 256)/1024) // in kernel values
	cost := float64(rest.Cost() + 24*len(s.bases))
	sampled, err := s.sampleFreely(ctx, rest.At, func(free *scrambles) bool {
		met := true
		for k, have := range free.estimate().halfWidths {
			met = met && have <= halfWidths[k]
		}
		return met || 2*float64(free.count*free.length)*cost > work
	})
	if err != nil {
		return exact, err
	}
	return exact.plus(sampled), nil
}

// sampleFreely integrates a method of an emulator on twice as many points each time, until that is enough.
func (s *surrogate) sampleFreely(ctx context.Context, at func(base, values *mat.Dense) *mat.Dense, enough func(*scrambles) bool) (estimate, error) {
	free := &scrambles{bases: s.bases, count: 8, seed: points.Split(s.seed, freeStream), spread: emulator.FreeSpreadFor(len(s.bases))}
	for {
		switch err := free.extend(ctx, max(512, 2*free.length), s.onBase(at)); {
		case err != nil && free.spread.Free: // far in the tails, a conditional distribution may get an impossible argument
			free = &scrambles{bases: free.bases, count: free.count, seed: free.seed}
		case err != nil:
			return estimate{}, err
		case enough(free):
			return free.estimate(), nil
		}
	}
}
