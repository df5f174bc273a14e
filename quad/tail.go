package quad

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/internal/emulator"
)

// A Tail describes the extreme values of a sample.
type Tail struct {
	// Shape is the ξ of a generalised Pareto fit: moments of order 1/ξ and more
	// are infinite. It is zero or less for light tails.
	Shape float64
	// StdErr is the shape's standard error: +Inf where there were too few distinct values to tell.
	StdErr float64
}

// Heavy reports whether the variance looks infinite. TruncatedMean then applies,
// and otherwise ControlVariate. A bounded but very narrow peak looks heavy too,
// until the sample has found its top.
func (t Tail) Heavy() bool { return t.Shape > 0.5 }

// DiagnoseTail fits the 3√n values farthest from the median, by the method of
// Zhang and Stephens (2009).
func DiagnoseTail(values []float64) Tail {
	unknown, n := Tail{StdErr: math.Inf(1)}, len(values)
	k := min(n/5, int(3*math.Sqrt(float64(n))))
	if k < 10 {
		return unknown
	}
	sizes := slices.Sorted(slices.Values(values))
	median := sizes[n/2]
	for i, v := range sizes {
		sizes[i] = math.Abs(v - median)
	}
	slices.Sort(sizes)
	excess := sizes[n-k:]
	floats.AddConst(-sizes[n-k-1], excess)
	if !(excess[k/4] > 0) {
		return unknown
	}
	floats.Scale(1/excess[k/4], excess)
	// With θ = −ξ/σ, the likelihood is greatest at ξ = mean log(1 − θ·excess).
	shapeAt := func(theta float64) (shape float64) {
		for _, x := range excess {
			shape += math.Log1p(-theta*x) / float64(k)
		}
		return shape
	}
	const grid = 48
	thetas, weights := make([]float64, grid), make([]float64, grid)
	for j := range thetas {
		thetas[j] = 1/excess[k-1] + (1-math.Sqrt(grid/(float64(j)+0.5)))/3
		shape := shapeAt(thetas[j])
		weights[j] = float64(k) * (math.Log(-thetas[j]/shape) - shape - 1)
	}
	total := floats.LogSumExp(weights)
	for j, w := range weights {
		weights[j] = math.Exp(w - total)
	}
	shape := shapeAt(floats.Dot(weights, thetas))
	return Tail{shape, max(1+shape, 0.5) / math.Sqrt(float64(k))}
}

// TruncatedMean estimates a mean from independent values whose variance may be
// infinite; for a q-th moment, give their q-th powers. It pulls the two most
// extreme values on each side in to the third, a level that grows as n^ξ and so
// gives the best rate, n^(ξ−1) (Blanchet, Chen, Lu and Ying 2023). The interval
// is lopsided: it includes what the fitted tail holds beyond that level.
func TruncatedMean(values []float64) (nestquad.Result, error) {
	const clipped, fewest = 2, 50
	if err := checkValues(values); err != nil {
		return nestquad.Result{}, err
	}
	n := len(values)
	if n < fewest {
		return nestquad.Result{}, nestquad.BadInput("a truncated mean needs at least %d values; got %d", fewest, n)
	}
	sorted, tail := slices.Sorted(slices.Values(values)), DiagnoseTail(values)
	low, median, high := sorted[clipped], sorted[n/2], sorted[n-1-clipped]
	for i, v := range sorted {
		sorted[i] = min(max(v, low), high)
	}
	r := nestquad.Result{Estimate: stat.Mean(sorted, nil), Evaluations: n, Method: "truncated mean", Status: nestquad.StatusData}
	r.Chose("truncation", "to [%.4g, %.4g]", low, high)
	r.Chose("tail shape", "%.2f ± %.2f", tail.Shape, tail.StdErr)
	shape := max(0, tail.Shape+tail.StdErr/2)
	switch {
	case allEqual(values):
		r.WithdrawInterval()
	case math.IsInf(shape, 0):
		r.Warn("too many values are equal to fit their tail: no interval is given")
	case shape >= 1:
		r.Warn("the tail is so heavy (shape %.2f) that the mean may not exist: no interval is given", tail.Shape)
	default:
		floats.AddConst(-r.Estimate, sorted)
		r.Interval = nestquad.Around(r.Estimate, emulator.StudentFactor(float64(n-1))*floats.Norm(sorted, 2)/float64(n))
		// Beyond a level M, a Pareto tail has a mean excess of M·ξ/(1 − ξ). The
		// chance of passing the level is about (clipped + 1)/n, and seldom 2.5 times that.
		beyond := 2.5 * (clipped + 1) / float64(n) * shape / (1 - shape)
		r.Interval[0] -= beyond * (median - low)
		r.Interval[1] += beyond * (high - median)
	}
	return r, nil
}
