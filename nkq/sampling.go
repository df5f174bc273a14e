package nkq

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/internal/emulator"
	"github.com/nestquad/nestquad/internal/moments"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/points"
)

// A level is a stream of nested samples with a fixed number of inner points.
type level struct {
	kind  Points
	inner int
	seed  uint64
}

// sample returns, for outer points from … from+count−1, f of the inner mean, and
// the average of f over the means of the two halves. The second may be NaN.
func (r *run) sample(ctx context.Context, l level, from, count int) (whole, halves []float64, err error) {
	whole, halves = make([]float64, count), make([]float64, count)
	outerBases, innerBases := r.outerBases(), r.innerBases()
	const chunk = 1 << 16 // outer points held at once
	for start := 0; start < count && err == nil; start += chunk {
		n := min(chunk, count-start)
		outer := measure.FromUnit(points.Take(l.kind.sequence(len(outerBases), points.Split(l.seed, outerStream)), from+start, n), outerBases)
		means := [3]*mat.Dense{mat.NewDense(n, r.outputs, nil), mat.NewDense(n, r.outputs, nil), mat.NewDense(n, r.outputs, nil)}
		err = r.sweep(ctx, sweep{
			outer: outer, count: l.inner,
			inner: func(t int) *mat.Dense {
				sequence := l.kind.sequence(len(innerBases), points.Split(l.seed, innerStream, from+start+t))
				return measure.FromUnit(points.Take(sequence, 0, l.inner), innerBases)
			},
			take: func(first int, values *mat.Dense) error {
				addMeans(means, first, l.inner, values)
				return nil
			},
		})
		if err == nil {
			err = r.applyToMeans(whole[start:start+n], halves[start:start+n], means, outer)
		}
	}
	return whole, halves, err
}

// addMeans records each block's mean, and the means of its two halves.
func addMeans(means [3]*mat.Dense, first, inner int, values *mat.Dense) {
	data, outputs, half := values.RawMatrix().Data, values.RawMatrix().Cols, inner/2
	for t := range values.RawMatrix().Rows / inner {
		for k := range outputs {
			var sums [2]float64
			for i := range inner {
				if v := data[(t*inner+i)*outputs+k]; i < half {
					sums[0] += v
				} else {
					sums[1] += v
				}
			}
			means[0].Set(first+t, k, (sums[0]+sums[1])/float64(inner))
			means[1].Set(first+t, k, sums[0]/float64(half))
			means[2].Set(first+t, k, sums[1]/float64(inner-half))
		}
	}
}

func (r *run) applyToMeans(whole, halves []float64, means [3]*mat.Dense, outer *mat.Dense) error {
	theta, err := r.joint.MapOuter(outer)
	if err != nil {
		return err
	}
	values, err := r.applyStrictly(means[0], theta)
	copy(whole, values)
	floats.Scale(0.5, floats.AddTo(halves, r.apply(means[1], theta), r.apply(means[2], theta)))
	return err
}

// nestedSampling is nested Monte Carlo, or nested QMC with a fresh scramble for each θ.
func (r *run) nestedSampling(ctx context.Context, kind Points, budget int) (Result, error) {
	// Bias 1/N balances error 1/√T at N = budget^⅓; QMC's faster inner rate
	// is offset by its faster outer one.
	l, exponent := level{kind: kind, seed: r.Seed}, 1./3
	if kind == Sobol {
		exponent = 0.42
	}
	var outer int
	l.inner, outer = r.split(budget, func(budget float64) int {
		if len(r.innerBases()) == 0 {
			return 1
		}
		return powerOfTwo(math.Pow(budget, exponent))
	})
	whole, halves, err := r.sample(ctx, l, 0, outer)
	if err != nil {
		return Result{}, err
	}
	var result Result
	result.Estimate = stat.Mean(whole, nil)
	result.Chose("nodes", "%d inner × %d outer, %v", l.inner, outer, l.kind)
	if floats.Min(whole) == floats.Max(whole) {
		result.WithdrawInterval()
		return result, nil
	}
	// Halving N doubles a bias of order 1/N, so the change is the bias itself.
	// Where f is not smooth the bias falls more slowly, and is up to twice that.
	var shifts []float64
	for t, v := range halves {
		if finite(v) {
			shifts = append(shifts, v-whole[t])
		}
	}
	bias := 0.0
	if len(r.innerBases()) > 0 {
		bias = 2 * math.Abs(stat.Mean(shifts, nil))
	}
	if l.kind == Sobol {
		// The whole sequence is more even than its blocks, so their spread is on the safe side.
		whole = blockMeans(whole, 8)
	}
	if result.Interval = nestquad.Around(result.Estimate, halfWidthOfMean(whole)+bias); result.Interval == nil {
		result.Warn("too few inner nodes to measure the bias: no interval is given")
	}
	return result, nil
}

func blockMeans(values []float64, blocks int) []float64 {
	var means []float64
	size := max(1, len(values)/blocks)
	for from := 0; from+size <= len(values); from += size {
		means = append(means, stat.Mean(values[from:from+size], nil))
	}
	return means
}

// halfWidthOfMean is that of Student's 95% interval for the mean of independent values.
func halfWidthOfMean(values []float64) float64 {
	n := float64(len(values))
	return emulator.StudentFactor(n-1) * moments.StdDev(values, nil) / math.Sqrt(n-1)
}

func (p Points) sequence(dim int, seed uint64) points.Sequence {
	if p == IID {
		return points.NewIID(dim, seed)
	}
	return points.NewSobol(dim, seed)
}
