package quad

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/gp"
	"github.com/nestquad/nestquad/kernels"
)

// functionals lists the default candidates for n distinct draws.
func functionals(dim, n int) (list []Functional) {
	for _, c := range []struct {
		scale, nugget float64
		degree        int
	}{
		{5, 1e-12, 2}, {2, 1e-12, 2}, {2, 1e-9, 3}, {3, 1e-7, 2}, {1, 1e-8, 2}, {2, 1e-4, 2},
		{1, 1e-2, 2}, {0.4, 1e-4, 1}, {1, 0.3, 1}, {0.4, 0.1, 0}, {1, 100, 2}, {1, 100, 1},
	} {
		f := Functional{kernels.Stein{Lengthscale: c.scale * math.Sqrt(float64(dim))}, affordableDegree(dim, c.degree, n/2), c.nugget}
		if !slices.Contains(list, f) {
			list = append(list, f)
		}
	}
	return list
}

// choose returns, for each output, the candidate that leaves the least variance in held-out draws.
func (s steinRun) choose(ctx context.Context, candidates []Functional) ([]int, error) {
	chosen := make([]int, s.values.RawMatrix().Cols)
	if len(candidates) == 1 {
		return chosen, nil
	}
	thinned := make([]int, min(s.len(), steinTuning))
	for i := range thinned {
		thinned[i] = i * s.len() / len(thinned)
	}
	sample := s.pick(thinned)
	kept, held := fold(len(thinned), 2, 4)
	training, test := sample.pick(kept), sample.pick(held)
	residuals := make([]*mat.Dense, len(candidates))
	err := blas.Try(ctx, len(candidates), func(c int) (err error) {
		if residuals[c], err = candidates[c].control(ctx, training, test.points, gp.Solver{Method: gp.Dense}); err == nil {
			residuals[c].Sub(test.values, residuals[c])
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	for k := range chosen {
		series := make([][]float64, len(candidates))
		for c := range series {
			series[c] = mat.Col(nil, k, residuals[c])
		}
		// Any of them may miss as much of the tails as the farthest value adds.
		values := mat.Col(nil, k, test.values)
		chosen[k] = steadiest(series, (floats.Max(values)-floats.Min(values))/float64(len(values)))
	}
	return chosen, nil
}

// steadiest returns the series of least spread among those whose mean agrees with
// that of each noisier one (after Lepski 1990). Where the scores jump, a flexible
// functional can match every draw at the wrong level.
func steadiest(series [][]float64, allowance float64) (best int) {
	spreads := make([]float64, len(series))
	for c, values := range series {
		centred := slices.Clone(values)
		floats.AddConst(-stat.Mean(values, nil), centred)
		spreads[c] = floats.Norm(centred, 2)
	}
	var trusted []chainMean
	for _, c := range slices.Backward(smallest(spreads, len(series))) {
		m := meanOfChain(series[c])
		if !slices.ContainsFunc(trusted, func(t chainMean) bool { return math.Abs(m.mean-t.mean) > 4*t.halfWidth+allowance }) {
			best, trusted = c, append(trusted, m)
		}
	}
	return best
}
