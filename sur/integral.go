package sur

import (
	"context"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/kernels"
	"github.com/nestquad/nestquad/quad"
)

// IntegralVariance is H = var ∫ ξ, for the mean of the function. The integral is
// over the variables' whole distribution, in closed form. It falls back on the
// weighted sites for a Field made by After, or a kernel that is not Separable.
type IntegralVariance struct{}

func (IntegralVariance) reduction(f *Field) *quad.Reduction {
	design := f.belief.posterior.Design
	if _, ok := design.Prior().Kernel.(kernels.Separable); !ok || f.supposed != nil {
		return nil
	}
	// Only a context can make it fail, and it takes a single solve.
	reduction, _ := quad.NewReduction(context.Background(), design, f.belief.space.bases)
	return reduction
}

// Uncertainty implements Functional.
func (h IntegralVariance) Uncertainty(f *Field) float64 {
	if r := h.reduction(f); r != nil {
		return f.belief.amplitude * r.Variance
	}
	weights := mat.NewVecDense(f.Len(), f.Weights)
	return max(mat.Inner(weights, f.Covariance(), weights), 0)
}

// Gains implements Criterion, by greedy variance reduction.
func (h IntegralVariance) Gains(sites *Field) GainFunc {
	r, amplitude := h.reduction(sites), sites.belief.amplitude
	if r == nil {
		return sites.eachCandidate(func(slopes []float64) float64 {
			shift := floats.Dot(sites.Weights, slopes)
			return shift * shift
		})
	}
	return func(candidates *Field) []float64 {
		gains := r.At(candidates.Points, floats.ScaleTo(make([]float64, candidates.Len()), 1/amplitude, candidates.Noise))
		for c, v := range candidates.Variance {
			if gains[c] *= amplitude; v == 0 {
				gains[c] = 0
			}
		}
		return gains
	}
}
