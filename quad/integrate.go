package quad

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/gp"
	"github.com/nestquad/nestquad/internal/counter"
	"github.com/nestquad/nestquad/internal/emulator"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/points"
)

// The budgets used when options give none, and the limits.
const (
	DefaultBudget          = 1 << 12
	DefaultToleranceBudget = 1 << 22
	MinBudget              = 16
	MaxBudget              = 1 << 30
)

// Options steer Integrate. The zero value spends DefaultBudget evaluations.
type Options struct {
	Budget    int // the most evaluations of g
	Tolerance nestquad.Tolerance
	Seed      uint64
	// F, if set, combines the outputs' integrals into the one result.
	F        func(integrals []float64) float64
	Solver   gp.Solver
	Progress nestquad.Progress
}

// Integrate returns the mean of each output of g under joint, or F of those means.
//
// It is Bayesian quadrature that chooses its own model: sparse polynomials, a
// kernel or both, for g or its logarithm, whichever predicts held-out
// evaluations best. Their residuals correct the integral and give the interval.
// In a large budget, the rest goes to randomised quasi-Monte Carlo with the fit
// as a control variate.
func Integrate(ctx context.Context, joint *measure.Joint, g nestquad.Integrand, o Options) ([]nestquad.Result, error) {
	in, err := newIntegrator(joint, g, o)
	if err != nil {
		return nil, err
	}
	for size := in.g.Budget; ; size *= 4 {
		if o.Tolerance.IsSet() && in.g.Used() == 0 {
			size = firstRound
		}
		if err := in.grow(ctx, size); err != nil {
			return nil, err
		}
		results := in.results()
		if !in.spent && slices.ContainsFunc(results, func(r nestquad.Result) bool { return !o.Tolerance.MetBy(r) }) {
			continue
		}
		if !finite(results[0].Estimate) {
			return nil, nestquad.BadInput("the result is %v where the outputs' integrals are %g; f must be finite there", results[0].Estimate, in.candidates[0].means)
		}
		for k := range results {
			o.Tolerance.Settle(&results[k])
		}
		return results, nil
	}
}

const (
	firstRound = 256     // evaluations, under a tolerance
	mostFitted = 1 << 16 // the largest budget that goes to the emulator alone
	thenFitted = 1 << 14 // the emulator's share of a larger one
)

// fittedShare is how much of the budget goes to the emulator: all of it, or else
// as large a power of four as memory allows.
func fittedShare(joint *measure.Joint, g nestquad.Integrand, o Options) (n int, err error) {
	if err = checkSample(joint, g, o.Budget, o.Solver); err == nil && o.Budget <= mostFitted {
		return o.Budget, nil
	}
	for n = thenFitted; n >= firstRound; n /= 4 {
		if 2*n <= o.Budget {
			if err = checkSample(joint, g, n, o.Solver); err == nil {
				break
			}
		}
	}
	return n, err
}

// An integrator is an estimate that can be given more evaluations.
type integrator struct {
	surrogate
	g      *counter.Counter
	f      func([]float64) float64
	fitted int // the most evaluations that go to the emulator

	probes       evaluations // at the edge of a gate
	fresh        *scrambles  // the evaluations after the emulator's
	uncontrolled bool        // the emulator has proved of no use to them
	candidates   []candidate
	first        []float64
	ranges       []float64 // the farthest that each output has been from first
	spent        bool
}

type candidate struct {
	estimate
	method string
}

func newIntegrator(joint *measure.Joint, g nestquad.Integrand, o Options) (*integrator, error) {
	if o.Tolerance.IsSet() {
		o.Budget = cmp.Or(o.Budget, DefaultToleranceBudget)
	}
	o.Budget = cmp.Or(o.Budget, DefaultBudget)
	if err := cmp.Or(checkProblem(joint, g, o.Budget, MinBudget, MaxBudget), o.Tolerance.Check()); err != nil {
		return nil, err
	}
	fitted, err := fittedShare(joint, g, o)
	if err != nil {
		return nil, err
	}
	return &integrator{
		surrogate: newSurrogate(joint, o.Solver, o.Seed),
		g:         counter.New(g, joint, o.Budget, o.Progress),
		f:         o.F, fitted: fitted, ranges: make([]float64, g.Outputs()),
	}, nil
}

// grow brings the evaluations to about size, within the budget.
func (in *integrator) grow(ctx context.Context, size int) error {
	size = min(size, in.g.Budget)
	fitted := min(size, in.fitted)
	if fitted > in.g.Used() {
		if err := in.growSample(ctx, fitted); err != nil {
			return err
		}
	}
	if in.spent = size == in.g.Budget; size > fitted {
		// From here on the fit is only a control variate: the scrambles may find what its few points missed.
		return in.growFresh(ctx, size-fitted)
	}
	e, err := in.corrected(ctx)
	in.candidates = []candidate{{e, "bayesian quadrature"}}
	return err
}

func (in *integrator) evaluate(ctx context.Context, base *mat.Dense) (evaluations, error) {
	e, err := evaluate(ctx, in.joint, in.g, base)
	if err != nil {
		return evaluations{}, err
	}
	y := e.y
	if in.first == nil {
		in.first = mat.Row(nil, 0, y)
	}
	for i := range y.RawMatrix().Rows {
		for k, v := range y.RawRowView(i) {
			in.ranges[k] = max(in.ranges[k], v-in.first[k], in.first[k]-v)
		}
	}
	return e, nil
}

// growSample brings the evaluations to size, and refits. They follow one Sobol
// sequence, except that the last quarter goes to the edge of a gate if there is one.
func (in *integrator) growSample(ctx context.Context, size int) error {
	const rounds = 3
	batch := (size - in.g.Used()) / (4 * rounds)
	if err := in.extendDesign(ctx, size-rounds*batch); err != nil {
		return err
	}
	look := func() *emulator.Gate {
		all := in.design.and(in.probes)
		sample := emulator.Sample{Base: all.base, Values: all.variables, Linear: !emulator.Warped(in.joint), Y: all.y, Weights: in.weights}
		return emulator.FindGate(ctx, sample, all.y.RawMatrix().Rows-len(in.weights))
	}
	gate, density := look(), float64(len(in.weights))
	for ; gate != nil && in.g.Used() < size; gate = look() {
		// The batch covers a few times the band in which the edge may lie, which is
		// far wider where a curved surface only approximates it.
		closer := max(1.5, float64(batch)/float64(4*gate.Freedom()))
		if gate.Curved() {
			closer = min(closer, 3)
		}
		density = min(density*closer, poolEntries)
		near, _, err := nearEdge(gate, in.joint, int(density), batch, points.Split(in.seed, edgeStream, in.g.Used()))
		if err != nil {
			return err
		}
		if near, err = in.evaluate(ctx, near.base); err != nil {
			return err
		}
		in.probes = in.probes.and(near)
	}
	if err := in.extendDesign(ctx, size); err != nil {
		return err
	}
	return in.fit(ctx, gate)
}

// extendDesign brings the evaluations to size with the next points of the sequence.
func (in *integrator) extendDesign(ctx context.Context, size int) error {
	if size == in.g.Used() {
		return nil
	}
	base := points.Take(points.NewSobol(len(in.bases), points.Split(in.seed, designStream)), len(in.weights), size-in.g.Used())
	weights := emulator.SpreadFor(len(in.bases)).Apply(base, in.bases)
	more, err := in.evaluate(ctx, base)
	in.design, in.weights = in.design.and(more), append(in.weights, weights...)
	return err
}

// growFresh spends up to size evaluations on independent scrambles, whose
// length is a power of two. It tries the emulator as a control variate on a few
// of them, and drops it unless it halves some error.
func (in *integrator) growFresh(ctx context.Context, size int) error {
	outputs, left := len(in.ranges), in.g.Budget-in.fitted
	if in.fresh == nil {
		longest := 1 << (bits.Len(uint(left/8)) - 1)
		in.fresh = &scrambles{bases: in.bases, count: left / longest, width: 4 * outputs, seed: points.Split(in.seed, freshStream)}
	}
	length := 1 << (bits.Len(uint(size/in.fresh.count)) - 1)
	both := func(base *mat.Dense) (*mat.Dense, error) {
		e, err := in.evaluate(ctx, base)
		if err != nil {
			return nil, err
		}
		residuals := mat.DenseCopyOf(e.y)
		if !in.uncontrolled {
			residuals.Sub(e.y, in.model().At(base, e.variables))
		}
		var values mat.Dense
		values.Augment(e.y, residuals)
		return &values, nil
	}
	if in.fresh.length == 0 {
		if err := in.fresh.extend(ctx, min(length, 2048), both); err != nil {
			return err
		}
		trial := in.fresh.estimate().halfWidths
		in.uncontrolled = !slices.ContainsFunc(floats.DivTo(make([]float64, outputs), trial[outputs:], trial[:outputs]), func(ratio float64) bool { return ratio < 0.5 })
	}
	if err := in.fresh.extend(ctx, length, both); err != nil {
		return err
	}
	for k, seen := range in.ranges { // the scrambles may all have missed a value that the fit's points found
		in.fresh.reach[k] = max(in.fresh.reach[k], seen)
	}
	e := in.fresh.estimate()
	in.candidates = []candidate{{e.outputs(0, outputs), "randomised QMC"}}
	if in.uncontrolled {
		return nil
	}
	residuals := e.outputs(outputs, 2*outputs)
	integral, err := in.integral(ctx, floats.ScaleTo(make([]float64, outputs), 0.3, residuals.halfWidths), in.g.Used())
	in.candidates = append(in.candidates, candidate{residuals.plus(integral), "control variate"})
	return err
}

// results reports each quantity from the candidate that knows it best.
func (in *integrator) results() []nestquad.Result {
	results, descriptions := make([]nestquad.Result, len(in.ranges)), in.emulator.Describe()
	if in.f != nil {
		results = results[:1]
	}
	for k := range results {
		r := &results[k]
		for i, c := range in.candidates {
			next := in.report(c.estimate, k)
			// The margin keeps a lucky narrow interval from winning a near tie.
			if i == 0 || next.Interval.HalfWidth() < 0.8*r.Interval.HalfWidth() || !finite(r.Estimate) {
				*r = next
				r.Method = c.method
			}
		}
		r.Evaluations, r.Seed = in.g.Used(), in.seed
		for j, description := range descriptions {
			if in.f != nil || j == k {
				r.Chose(fmt.Sprintf("fit to output %d", j+1), "%s", description)
			}
		}
		if in.gate != nil {
			r.Chose("jump", "%v", in.gate)
		}
		if r.Interval.HalfWidth() > math.Abs(r.Estimate)/2 {
			in.warnOfTails(r, k)
		}
		if in.g.Qualify(r); r.Interval != nil && in.f == nil && in.ranges[k] == 0 {
			r.WithdrawInterval()
		}
	}
	return results
}

// warnOfTails explains a useless interval where a few huge values are the cause.
func (in *integrator) warnOfTails(r *nestquad.Result, k int) {
	for j := range in.ranges {
		if (in.f != nil || j == k) && DiagnoseTail(mat.Col(nil, j, in.design.y)).Shape > 0.9 {
			r.Warn("a few huge values dominate output %d: its mean may not exist, or may lie in a peak that needs more evaluations", j+1)
		}
	}
}

func (in *integrator) report(e estimate, k int) nestquad.Result {
	if in.f != nil {
		return e.through(in.f)
	}
	return e.result(k)
}
