package quad

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/gp"
	"github.com/nestquad/nestquad/internal/counter"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/points"
)

// A Regressor fits the outputs y to the variables x, and returns a function that
// predicts them: a row of outputs for each row of its argument.
type Regressor func(ctx context.Context, x, y *mat.Dense) (predict func(x *mat.Dense) *mat.Dense, err error)

// ControlOptions steer ControlVariate. The zero value estimates means from
// DefaultBudget evaluations.
type ControlOptions struct {
	Budget    int
	Moment    int       // the q of E[g^q]; 0 is 1
	Regressor Regressor // nil is the one that Integrate uses
	Seed      uint64
	Solver    gp.Solver
	Progress  nestquad.Progress
}

// A Controlled is an unbiased estimate, with the tail of the values behind it.
type Controlled struct {
	nestquad.Result
	Tail Tail `json:"-"`
}

const (
	controlScrambles = 8       // in each half
	maxControlBudget = 1 << 22 // every evaluation is kept
)

// ControlVariate estimates E[g^q] for each output by a regression-adjusted
// control variate (Blanchet, Chen, Lu and Ying 2023). It fits ĝ to half of the
// evaluations, adds E[ĝ^q] to the other half's mean of g^q − ĝ^q, and averages
// that with the halves swapped. The estimate is unbiased whatever the regressor
// does, and its interval comes from independent Sobol scrambles, not from a model.
func ControlVariate(ctx context.Context, joint *measure.Joint, g nestquad.Integrand, o ControlOptions) ([]Controlled, error) {
	o.Budget, o.Moment = cmp.Or(o.Budget, DefaultBudget), cmp.Or(o.Moment, 1)
	if err := checkProblem(joint, g, o.Budget, 2*controlScrambles, maxControlBudget); err != nil {
		return nil, err
	}
	if o.Moment < 0 {
		return nil, nestquad.BadInput("the moment must be a positive whole number; got %d", o.Moment)
	}
	if err := checkSample(joint, g, o.Budget, o.Solver); err != nil {
		return nil, err
	}
	runs := counter.New(g, joint, o.Budget, o.Progress)
	var halves [2]surrogate
	for i := range halves {
		halves[i] = newSurrogate(joint, o.Solver, points.Split(o.Seed, i))
		if err := halves[i].drawHalf(ctx, runs, o.Budget/2/controlScrambles); err != nil {
			return nil, err
		}
	}
	outputs := g.Outputs()
	means, halfWidths := make([]float64, outputs), make([]float64, outputs)
	for i := range halves {
		e, err := o.crossFit(ctx, &halves[i], &halves[1-i])
		if err != nil {
			return nil, err
		}
		// Each half trains the other's control, so their errors may be correlated.
		// Averaging the half-widths allows for any correlation.
		floats.AddScaled(means, 0.5, e.means)
		floats.AddScaled(halfWidths, 0.5, e.halfWidths)
	}
	results, powers := make([]Controlled, outputs), raise(blas.Stack(halves[0].design.y, halves[1].design.y), o.Moment)
	for k := range results {
		if !finite(means[k]) {
			return nil, nestquad.BadInput("power %d of output %d, or of its prediction, is not finite", o.Moment, k+1)
		}
		values, r := mat.Col(nil, k, powers), &results[k]
		r.Result = nestquad.Result{
			Estimate: means[k], Interval: nestquad.Around(means[k], halfWidths[k]),
			Evaluations: runs.Used(), Method: "control variate", Status: nestquad.StatusBudget, Seed: o.Seed,
		}
		if r.Tail = DiagnoseTail(values); r.Tail.Heavy() {
			r.Warn("the variance looks infinite (tail shape %.2f ± %.2f), so the interval may be too narrow: TruncatedMean suits such values", r.Tail.Shape, r.Tail.StdErr)
		}
		if runs.Qualify(&r.Result); r.Interval != nil && allEqual(values) {
			r.WithdrawInterval()
		}
	}
	return results, nil
}

// drawHalf evaluates g on scrambles of the given length.
func (s *surrogate) drawHalf(ctx context.Context, g *counter.Counter, length int) (err error) {
	base, weights := (&scrambles{bases: s.bases, count: controlScrambles, seed: points.Split(s.seed, designStream)}).take(0, length)
	s.weights = slices.Concat(weights...)
	s.design, err = evaluate(ctx, s.joint, g, base)
	return err
}

// crossFit fits to one half and corrects with the other.
func (o ControlOptions) crossFit(ctx context.Context, training, test *surrogate) (estimate, error) {
	control, known, err := o.fit(ctx, training)
	if err != nil {
		return estimate{}, err
	}
	residuals, err := control(test.design.base)
	if err != nil {
		return estimate{}, err
	}
	residuals.Sub(raise(test.design.y, o.Moment), residuals)
	correction := scrambles{count: controlScrambles}
	correction.add(residuals, slices.Collect(slices.Chunk(test.weights, len(test.weights)/controlScrambles)))
	if known != nil {
		return correction.estimate().plus(newEstimate(known, mat.NewDense(1, len(known), nil))), nil
	}
	// The number of free points is fixed, since stopping on their values would bring a bias.
	free := scrambles{bases: test.bases, count: controlScrambles, width: 2 * test.design.y.RawMatrix().Cols, seed: points.Split(training.seed, freeStream)}
	length := 1 << int(math.Log2(float64(max(min(8*o.Budget, 1<<15), o.Budget/2))))
	if err := free.extend(ctx, length, control); err != nil {
		return estimate{}, err
	}
	return correction.estimate().plus(free.estimate()), nil
}

// fit returns ĝ^q, and its integral if that has a closed form.
func (o ControlOptions) fit(ctx context.Context, h *surrogate) (control batchFunc, known []float64, err error) {
	outputs := h.design.y.RawMatrix().Cols
	if o.Regressor == nil {
		if err := h.fit(ctx, nil); err != nil {
			return nil, nil, err
		}
		if integral, rest := h.split(); rest == nil && o.Moment == 1 {
			known = integral[:outputs]
		}
		return h.onBase(ctx, func(base, values *mat.Dense) *mat.Dense { return raise(h.emulator.At(base, values), o.Moment) }), known, nil
	}
	predict, err := o.Regressor(ctx, mat.DenseCopyOf(h.design.variables), mat.DenseCopyOf(h.design.y))
	return func(base *mat.Dense) (*mat.Dense, error) {
		x, err := h.joint.Map(base)
		if err != nil {
			return nil, err
		}
		y := predict(x)
		if rows, cols := y.Dims(); rows != x.RawMatrix().Rows || cols != outputs {
			return nil, nestquad.BadInput("the regressor predicted %d × %d values for %d points and %d outputs", rows, cols, x.RawMatrix().Rows, outputs)
		}
		return raise(y, o.Moment), nil
	}, nil, err
}

// raise returns the entries of m to the given power, in a new matrix.
func raise(m *mat.Dense, power int) *mat.Dense {
	raised := mat.DenseCopyOf(m)
	for data, i := raised.RawMatrix().Data, 0; power != 1 && i < len(data); i++ {
		data[i] = math.Pow(data[i], float64(power))
	}
	return raised
}
