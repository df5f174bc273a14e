package quad

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/blas"
)

// An estimate holds the integrals of several outputs with their joint error.
type estimate struct {
	means, halfWidths []float64
	// Each row of errors is an independent way in which the means may be off
	// together, scaled so that a column's norm is a 95% half-width. It may pass halfWidths.
	errors *mat.Dense
}

func newEstimate(means []float64, errors *mat.Dense) estimate {
	e := estimate{means, make([]float64, len(means)), errors}
	for k := range means {
		e.halfWidths[k] = floats.Norm(mat.Col(nil, k, errors), 2)
	}
	return e
}

// plus returns the sum of two independent estimates.
func (e estimate) plus(other estimate) estimate {
	sum := estimate{floats.AddTo(make([]float64, len(e.means)), e.means, other.means), make([]float64, len(e.means)), blas.Stack(e.errors, other.errors)}
	for k := range sum.halfWidths {
		sum.halfWidths[k] = math.Hypot(e.halfWidths[k], other.halfWidths[k])
	}
	return sum
}

// outputs returns the estimate of outputs from to to−1.
func (e estimate) outputs(from, to int) estimate {
	return estimate{e.means[from:to], e.halfWidths[from:to], blas.Block(e.errors, 0, from, e.errors.RawMatrix().Rows, to-from)}
}

func (e estimate) result(k int) nestquad.Result {
	return nestquad.Result{Estimate: e.means[k], Interval: nestquad.Around(e.means[k], e.halfWidths[k])}
}

// through returns f of the means. It moves them both ways along each principal
// axis of their error and adds the rises, and the falls, in quadrature. That is
// the delta method for a smooth f, and still sees a kink or a jump nearby.
func (e estimate) through(f func(integrals []float64) float64) nestquad.Result {
	r := nestquad.Result{Estimate: f(slices.Clone(e.means))}
	rounding := mat.NewDense(len(e.means), len(e.means), nil)
	for k, mean := range e.means {
		rounding.Set(k, k, nestquad.Around(mean, 0).HalfWidth())
	}
	errors := blas.Stack(e.errors, rounding)
	var svd mat.SVD
	var axes mat.Dense
	if !finite(mat.Sum(errors)) || !svd.Factorize(errors, mat.SVDThinU) {
		return r
	}
	svd.UTo(&axes)
	var moves mat.Dense
	moves.Mul(axes.T(), errors)
	rise, fall := 0.0, 0.0
	for b := range e.means {
		at := func(sign float64) float64 {
			return f(floats.AddScaledTo(make([]float64, len(e.means)), e.means, sign, moves.RawRowView(b))) - r.Estimate
		}
		ahead, behind := at(1), at(-1)
		rise, fall = math.Hypot(rise, max(0, ahead, behind)), math.Hypot(fall, min(0, ahead, behind))
	}
	if !finite(rise + fall) {
		r.Warn("f is not finite everywhere within the integrals' intervals: no interval is given")
		return r
	}
	r.Interval = &nestquad.Interval{nestquad.Around(r.Estimate, fall)[0], nestquad.Around(r.Estimate, rise)[1]}
	return r
}
