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
	system *solve.Cholesky
}

// NewQuadrature draws n nodes, at most MaxExact, from the density of k.
func NewQuadrature(ctx context.Context, k kernels.Kernel, density Density, n int, seed uint64) (*Quadrature, error) {
	if n < 1 || n > MaxExact {
		return nil, nestquad.BadInput("a quadrature takes from 1 to %d nodes; got %d", MaxExact, n)
	}
	r := &Quadrature{Nodes: density.Sample(n, seed), kernel: k, lambda: density.Lambda()}
	r.Q = density.At(r.Nodes)
	var err error
	if r.system, err = r.factor(ctx, r.lambda); err != nil {
		return nil, err
	}
	return r, nil
}

func (r *Quadrature) factor(ctx context.Context, lambda float64) (*solve.Cholesky, error) {
	return factor(ctx, r.kernel, r.Nodes, floats.ScaleTo(make([]float64, len(r.Q)), float64(len(r.Q))*lambda, r.Q))
}

// Weights returns the w for which Σ w_i·h(node_i) is about ∫ h·v dρ, given
// means[i] = ∫ k(node_i, y)·v(y) ρ(dy) and the norm of v in L²(ρ). For a plain
// integral these are kernels.Means and 1.
//
// The weights are β_i/√q_i with ‖β‖² ≤ 4·norm²/n, so noise in h is magnified at
// most twice as much as by importance sampling. Should the density's λ give a
// larger β, as too few nodes can, λ is raised until the bound holds.
func (r *Quadrature) Weights(ctx context.Context, means []float64, norm float64) ([]float64, error) {
	if len(means) != len(r.Q) || floats.HasNaN(means) || !(norm >= 0) {
		return nil, nestquad.BadInput("the weights need a kernel mean for each of the %d nodes, and a norm that is not negative", len(r.Q))
	}
	if norm == 0 {
		return make([]float64, len(means)), nil
	}
	for system, lambda := r.system, r.lambda; ; {
		weights, size := slices.Clone(means), 0.0
		err := system.Solve(blas.Column(weights))
		for i, w := range weights {
			size += w * w * r.Q[i]
		}
		excess := size * float64(len(weights)) / (4 * norm * norm)
		if excess <= 1 {
			return weights, err
		}
		lambda *= max(4, math.Sqrt(excess))
		if system, err = r.factor(ctx, lambda); err != nil {
			return nil, err
		}
	}
}

// WeightsFor is Weights for a weight function v with no closed-form means. They
// are taken as averages over the rows of pool, a large sample from ρ, where v has
// the given values. The pool costs no evaluations of h.
func (r *Quadrature) WeightsFor(ctx context.Context, pool *mat.Dense, v []float64) ([]float64, error) {
	if len(v) != pool.RawMatrix().Rows {
		return nil, nestquad.BadInput("got %d values of the weight function for a pool of %d points", len(v), pool.RawMatrix().Rows)
	}
	means := kernels.Times(r.kernel, r.Nodes, pool, blas.Column(v)).RawMatrix().Data
	floats.Scale(1/float64(len(v)), means)
	return r.Weights(ctx, means, floats.Norm(v, 2)/math.Sqrt(float64(len(v))))
}

// Approximate returns the function ĥ that the rule integrates in place of h,
// from h's values at the nodes. Since the rule's error for v is ∫ (h − ĥ)·v dρ,
// its worst case over all v is the L² distance between them.
func (r *Quadrature) Approximate(values []float64) (func(x *mat.Dense) []float64, error) {
	if total := floats.Sum(values); len(values) != len(r.Q) || math.IsNaN(total) || math.IsInf(total, 0) {
		return nil, nestquad.BadInput("the approximation needs a finite value for each of the %d nodes", len(r.Q))
	}
	coefficients := blas.Column(slices.Clone(values))
	at := func(x *mat.Dense) []float64 {
		return kernels.Times(r.kernel, x, r.Nodes, coefficients).RawMatrix().Data
	}
	return at, r.system.Solve(coefficients)
}
