package leverage

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/kernels"
	"github.com/nestquad/nestquad/points"
	"github.com/nestquad/nestquad/solve"
)

// A Density is Bach's optimised density for a kernel, a measure ρ and a λ. With
// the kernel's eigenpairs μ, e under ρ, it is q(x) = Σ μ/(μ + λ)·e(x)² / d(λ). It
// is safe for concurrent use.
type Density interface {
	// At returns q, the density with respect to ρ, at each row of x.
	At(x *mat.Dense) []float64
	// Sample returns n independent draws from q·ρ.
	Sample(n int, seed uint64) *mat.Dense
	// DegreesOfFreedom is d(λ) = Σ μ/(μ + λ).
	DegreesOfFreedom() float64
	Lambda() float64
}

// densityAt is d.At(x), in steps between which ctx may end it.
func densityAt(ctx context.Context, d Density, x *mat.Dense) ([]float64, error) {
	const step = 256
	q := make([]float64, x.RawMatrix().Rows)
	return q, blas.Try(ctx, (len(q)+step-1)/step, func(task int) error {
		copy(q[task*step:], d.At(blas.Rows(x, task*step, min(len(q), (task+1)*step))))
		return nil
	})
}

// smallestLambda, for a kernel with a unit diagonal, is about what rounding leaves.
const smallestLambda = 1e-15

// A Family makes one kernel's and measure's Density at any λ.
type Family func(lambda float64) (Density, error)

// ForNodes returns the density that suits n nodes: the one with about n/2
// degrees of freedom, or fewer if that would take λ below rounding. The theory
// asks for a logarithm more, but this does best in "go run ./bench/lowrank density".
func (f Family) ForNodes(n int) (Density, error) {
	goal := max(1, float64(n)/2)
	// d(λ) grows more slowly than 1/λ, so no step down overshoots.
	for lambda := 1.0; ; {
		density, err := f(lambda)
		if err != nil {
			return nil, err
		}
		ratio := density.DegreesOfFreedom() / goal
		if ratio > 0.9 || lambda <= smallestLambda {
			return density, nil
		}
		lambda = max(smallestLambda, lambda*min(ratio, 0.7))
	}
}

// ForError returns a density and a number of nodes n such that, with the given
// chance of failure δ, a Quadrature's worst-case error is at most target for every
// weight function of norm 1. That is Bach's λ = target²/4 and n = 5·d·log(16·d/δ).
func (f Family) ForError(target, failure float64) (density Density, n int, err error) {
	if !(target > 0 && failure > 0 && failure < 1) {
		return nil, 0, nestquad.BadInput("the target error must be positive, and the chance of failure between 0 and 1; got %g and %g", target, failure)
	}
	if density, err = f(target * target / 4); err != nil {
		return nil, 0, err
	}
	d := max(1, density.DegreesOfFreedom())
	return density, int(math.Ceil(5 * d * math.Log(16*d/failure))), nil
}

// FromPool returns the densities of any kernel under the measure that is uniform
// on the rows of pool: a large sample, or a Sobol set, from the measure in view.
// Draws are rows of the pool. Each density takes O(n·d(λ)²) time, and is within
// about a tenth of the exact one; At gives the density that Sample really has.
func FromPool(ctx context.Context, k kernels.Kernel, pool *mat.Dense) Family {
	return func(lambda float64) (Density, error) {
		if err := cmp.Or(checkLambda(lambda), checkNodes(pool)); err != nil {
			return nil, err
		}
		n := pool.RawMatrix().Rows
		ridge := slices.Repeat([]float64{float64(n) * lambda}, n)
		const mostRank = 4096
		factor, err := NewNystrom(ctx, k, pool, Options{MaxRank: mostRank, Tolerance: 0.02, Ridge: ridge})
		if err != nil {
			return nil, err
		}
		if !factor.Converged {
			return nil, nestquad.BadInput("at λ = %g the kernel needs a rank above %d on this pool; take a larger λ", lambda, mostRank)
		}
		p := &poolDensity{pool: pool, factor: factor, lambda: lambda, mean: 1}
		if p.system, err = solve.NewLowRank(ctx, solve.RowsOf(pool, factor.Len(), factor.Fill), ridge); err != nil {
			return nil, err
		}
		variances, err := densityAt(ctx, p, pool)
		if err != nil {
			return nil, err
		}
		p.cumulative = floats.CumSum(variances, variances)
		p.mean = p.cumulative[n-1] / float64(n)
		return p, nil
	}
}

// A poolDensity uses that Σ μ/(μ + λ)·e(x)² is 1/λ times the posterior variance
// at x, given the whole pool with noise nλ.
type poolDensity struct {
	pool         *mat.Dense
	factor       *Nystrom
	system       *solve.LowRank
	cumulative   []float64 // of the pool's variances
	lambda, mean float64
}

func (p *poolDensity) Lambda() float64           { return p.lambda }
func (p *poolDensity) DegreesOfFreedom() float64 { return p.mean / p.lambda }

func (p *poolDensity) At(x *mat.Dense) []float64 {
	q := make([]float64, x.RawMatrix().Rows)
	p.factor.kernel.Diagonal(q, x)
	blas.Tiles(len(q), 256, func(from, to int) {
		variances, features := q[from:to], mat.DenseCopyOf(p.factor.Features(blas.Rows(x, from, to)).T())
		prior := slices.Clone(variances)
		blas.AddColumnDots(variances, -1, features, features)
		for i, v := range variances {
			variances[i] = max(0, v-roundingFloor*prior[i])
		}
		p.system.Spread(features)
		blas.AddColumnDots(variances, 1, features, features)
	})
	floats.Scale(1/p.mean, q)
	return q
}

func (p *poolDensity) Sample(n int, seed uint64) *mat.Dense {
	rows := make([]int, n)
	for i, u := range points.Take(points.NewIID(1, seed), 0, n).RawMatrix().Data {
		rows[i] = pick(p.cumulative, u)
	}
	return blas.Pick(p.pool, rows)
}

// pick returns the index at which a share u of the cumulative weights is reached.
func pick(cumulative []float64, u float64) int {
	i, _ := slices.BinarySearch(cumulative, u*cumulative[len(cumulative)-1])
	return i
}
