package kernels

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/measure"
)

// An Embedding is a kernel paired with a probability measure π: all that kernel
// quadrature needs to know of either. It is safe for concurrent use.
type Embedding struct {
	Kernel Kernel
	// Means returns ∫ k(x_i, y) π(dy) for each row of x, in a new slice.
	Means func(x *mat.Dense) []float64
	// Integral is ∬ k dπ dπ.
	Integral float64
}

// Embed pairs k with the measure whose axes are bases.
func Embed(k Separable, bases []measure.Base) Embedding {
	return Embedding{k, func(x *mat.Dense) []float64 { return Means(k, x, bases) }, Integral(k, bases)}
}

// EmbedEmpirical pairs k with the measure that puts weights[j] on row j of
// atoms; nil weights are equal. Weights are used as they are, whatever their
// sign and sum. It takes time quadratic in the number of atoms, and linear memory.
func EmbedEmpirical(ctx context.Context, k Kernel, atoms *mat.Dense, weights []float64) (Embedding, error) {
	n := atoms.RawMatrix().Rows
	if weights == nil {
		weights = slices.Repeat([]float64{1 / float64(n)}, n)
	}
	if len(weights) != n {
		return Embedding{}, nestquad.BadInput("got %d weights for %d points; give one for each", len(weights), n)
	}
	weights = slices.Clone(weights)
	integral := floats.Dot(weights, GramTimes(ctx, k, atoms, blas.Column(weights)).RawMatrix().Data)
	if err := ctx.Err(); err != nil {
		return Embedding{}, err
	}
	if math.IsNaN(integral) || math.IsInf(integral, 0) {
		return Embedding{}, nestquad.BadInput("the points and weights of an empirical measure must be finite")
	}
	means := func(x *mat.Dense) []float64 { return Combination(context.Background(), k, x, atoms, weights) }
	return Embedding{k, means, integral}, nil
}
