package sur

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/blas"
)

// A Functional measures what is still unknown. It must be safe for concurrent use.
type Functional interface {
	// Uncertainty is H, for a function that has the law f.
	Uncertainty(f *Field) float64
}

// A Criterion is a Functional with a formula for its expected fall. Any other
// Functional gets that by quadrature over the next observation.
type Criterion interface {
	Functional
	// Gains prepares the GainFunc for H over the given sites.
	Gains(sites *Field) GainFunc
}

// A GainFunc returns, for each candidate, H − E[H after one observation there].
// It is safe for concurrent use, and must not keep candidates.
type GainFunc func(candidates *Field) []float64

// Gains returns the expected fall in h, over sites, from one observation at each
// row of candidates, which are in base coordinates.
func Gains(h Functional, sites *Field, candidates *mat.Dense) []float64 {
	return sites.belief.apply(criterionOf(h).Gains(sites), candidates)
}

func criterionOf(h Functional) Criterion {
	if c, ok := h.(Criterion); ok {
		return c
	}
	return byQuadrature{h}
}

// byQuadrature makes a Criterion from a bare definition.
type byQuadrature struct{ Functional }

func (q byQuadrature) Gains(sites *Field) GainFunc {
	outcomes, weights := outcomeRule(12, 0.4)
	return func(candidates *Field) []float64 {
		f, at := sites.including(candidates)
		now, gains := q.Uncertainty(f), make([]float64, len(at))
		blas.Parallel(len(at), func(c int) {
			if f.Variance[at[c]] == 0 {
				return
			}
			for k, z := range outcomes {
				gains[c] += weights[k] * (now - q.Uncertainty(f.After(at[c], z)))
			}
		})
		return gains
	}
}

// outcomeRule is the trapezoid rule under N(0,1), with the given number of
// nodes on each side of zero. It copes with kinks better than Gauss–Hermite's.
func outcomeRule(side int, step float64) (outcomes, weights []float64) {
	for k := -side; k <= side; k++ {
		outcomes, weights = append(outcomes, float64(k)*step), append(weights, normalDensity(float64(k)*step))
	}
	floats.Scale(1/floats.Sum(weights), weights)
	return outcomes, weights
}

func logarithms(gains GainFunc) GainFunc {
	return func(candidates *Field) []float64 {
		values := gains(candidates)
		for i, v := range values {
			if values[i] = math.Inf(-1); v > 0 {
				values[i] = math.Log(v)
			}
		}
		return values
	}
}
