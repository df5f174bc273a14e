package leverage

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/kernels"
	"github.com/nestquad/nestquad/solve"
)

// A Quadrature is Bach's rule on n draws from a Density: the system
// K + nλ·diag(q). The same nodes serve ∫ h·v dρ for every weight function v, and
// approximate h itself. It is safe for concurrent use.
//
// It is the regression gp.Prior{Nugget: nλ, Noise: Q, ZeroMean: true}, which
// takes these nodes to the other solvers.
type Quadrature struct {
	Nodes *mat.Dense
	Q     []float64 // the density at each node

	kernel kernels.Kernel
	lambda float64
	scale  float64 // the least of K's diagonal
}

// NewQuadrature draws n nodes, at most MaxExact, from the density of k.
func NewQuadrature(ctx context.Context, k kernels.Kernel, density Density, n int, seed uint64) (*Quadrature, error) {
	if n < 1 || n > MaxExact {
		return nil, nestquad.BadInput("a quadrature takes from 1 to %d nodes; got %d", MaxExact, n)
	}
	nodes, diagonal := density.Sample(n, seed), make([]float64, n)
	q, err := densityAt(ctx, density, nodes)
	if err != nil {
		return nil, err
	}
	k.Diagonal(diagonal, nodes)
	return &Quadrature{nodes, q, k, density.Lambda(), slices.Min(diagonal)}, nil
}

func (r *Quadrature) factor(ctx context.Context, lambda float64) (*solve.Cholesky, error) {
	return factor(ctx, r.kernel, r.Nodes, floats.ScaleTo(make([]float64, len(r.Q)), float64(len(r.Q))*lambda, r.Q))
}

// Weights returns the w for which Σ w_i·h(node_i) is about ∫ h·v dρ, given
// means[i] = ∫ k(node_i, y)·v(y) ρ(dy) and the norm of v in L²(ρ). For a plain
// integral these are kernels.Means and 1.
//
// The weights are β_i/√q_i, where β minimises the worst-case error subject to
// ‖β‖² ≤ 4·norm²/n, so noise in h is magnified at most twice as much as by
// importance sampling. That is w = (K + nλ·diag q)⁻¹·means at the least λ that
// keeps the bound, which a few factorisations find to within a factor of two.
func (r *Quadrature) Weights(ctx context.Context, means []float64, norm float64) ([]float64, error) {
	if len(means) != len(r.Q) || !(floats.Norm(means, 1) < math.Inf(1) && norm >= 0) {
		return nil, nestquad.BadInput("the weights need a finite kernel mean for each of the %d nodes, and a norm that is not negative", len(r.Q))
	}
	if norm == 0 {
		return make([]float64, len(means)), nil
	}
	// ‖β‖ is at most ‖means/√q‖/(nλ), so the bound holds at the upper end.
	n, size := float64(len(means)), 0.0
	for i, z := range means {
		size += z * z / r.Q[i]
	}
	lower := max(smallestLambda*r.scale, 0x1p-500)
	upper := max(lower, math.Sqrt(size/n)/norm)
	var best []float64
	for lambda := lower; best == nil || upper > 2*lower; lambda = math.Sqrt(lower * upper) {
		if upper <= 2*lower {
			lambda = upper
		}
		system, err := r.factor(ctx, lambda)
		if err != nil {
			return nil, err
		}
		weights := slices.Clone(means)
		if err := system.Solve(blas.Column(weights)); err != nil {
			return nil, err
		}
		if lambda == upper || floats.Dot(floats.MulTo(make([]float64, len(weights)), weights, weights), r.Q) <= 4*norm*norm/n {
			best, upper = weights, lambda
		} else {
			lower = lambda
		}
	}
	return best, nil
}

// WeightsFor is Weights for a weight function v with no closed-form means. They
// are taken as averages over the rows of pool, a large sample from ρ, where v has
// the given values. The pool costs no evaluations of h.
func (r *Quadrature) WeightsFor(ctx context.Context, pool *mat.Dense, v []float64) ([]float64, error) {
	if len(v) != pool.RawMatrix().Rows {
		return nil, nestquad.BadInput("got %d values of the weight function for a pool of %d points", len(v), pool.RawMatrix().Rows)
	}
	means := kernels.Combination(ctx, r.kernel, r.Nodes, pool, v)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	floats.Scale(1/float64(len(v)), means)
	return r.Weights(ctx, means, floats.Norm(v, 2)/math.Sqrt(float64(len(v))))
}

// Approximate returns, from h's values at the nodes, the function ĥ that the
// weights at the density's λ integrate in place of h. Their error for v is
// ∫ (h − ĥ)·v dρ, so its worst case over all v is the L² distance from h to ĥ.
func (r *Quadrature) Approximate(ctx context.Context, values []float64) (func(x *mat.Dense) []float64, error) {
	if total := floats.Sum(values); len(values) != len(r.Q) || math.IsNaN(total) || math.IsInf(total, 0) {
		return nil, nestquad.BadInput("the approximation needs a finite value for each of the %d nodes", len(r.Q))
	}
	system, err := r.factor(ctx, r.lambda)
	if err != nil {
		return nil, err
	}
	coefficients := blas.Column(slices.Clone(values))
	at := func(x *mat.Dense) []float64 {
		return kernels.Times(r.kernel, x, r.Nodes, coefficients).RawMatrix().Data
	}
	return at, system.Solve(coefficients)
}
