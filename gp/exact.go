package gp

import (
	"context"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/kernels"
	"github.com/nestquad/nestquad/solve"
)

// A system is K + diag(d) with one unknown for each node.
type system interface {
	solve.System
	solve.InverseDiagonal
}

// exact is the backend that solves with the whole Gram matrix, whatever its form.
type exact struct {
	system system
	basis  sections
	trend  Basis // nil with ZeroMean
	// trendHalves is the trend at the nodes, H, and trendSystem is Hᵀ(K + diag(d))⁻¹H.
	trendHalves halves
	trendSystem solve.Cholesky
}

// halves holds a matrix b so that, for another c, bᵀ(K + diag(d))⁻¹c is b's left
// half transposed times c's right half. Where the system is factored as UᵀU, both
// are the one matrix U⁻ᵀb. Otherwise they are b and its solution.
type halves struct{ left, right *mat.Dense }

// within returns a view of e whose passes stop short once ctx ends.
func (e *exact) within(ctx context.Context) *exact {
	view := *e
	view.system = solve.WithContext(ctx, e.system)
	return &view
}

// split may overwrite b.
func (e *exact) split(b *mat.Dense) halves {
	if w, ok := e.system.(solve.Whitener); ok {
		w.Whiten(b)
		return halves{b, b}
	}
	solved := mat.DenseCopyOf(b)
	// An iterative system proved that it converges when it was made. Should it
	// still fall short, its last iterate is the best answer there is.
	_ = e.system.Solve(solved)
	return halves{b, solved}
}

// finish overwrites the right half of b with (K + diag(d))⁻¹b.
func (e *exact) finish(right *mat.Dense) {
	if w, ok := e.system.(solve.Whitener); ok {
		w.SolveUpper(right)
	}
}

// reset takes a system of prior at nodes, and factors the trend.
func (e *exact) reset(ctx context.Context, s system, prior Prior, nodes *mat.Dense) error {
	e.system, e.basis, e.trend = s, newSections(prior.Kernel, nodes), nil
	if prior.ZeroMean {
		return nil
	}
	e.trend, e.trendHalves = prior.Trend, e.within(ctx).split(evaluate(prior.Trend, nodes))
	if err := ctx.Err(); err != nil {
		return err
	}
	h, terms := e.trendHalves, prior.Trend.Len()
	return e.trendSystem.Factor(ctx, func(k *mat.SymDense) {
		if h.left == h.right {
			k.SymOuterK(1, h.left.T())
			return
		}
		var product mat.Dense
		product.Mul(h.left.T(), h.right)
		k.CopySym(mat.NewSymDense(terms, product.RawMatrix().Data))
	}, make([]float64, terms))
}

func (e *exact) functions() Basis { return e.basis }

func (e *exact) rule(ctx context.Context, means, trendMeans []float64, integral float64) Rule {
	z := e.within(ctx).split(blas.Column(means))
	weights := z.right.RawMatrix().Data
	variance := integral - floats.Dot(means, weights)
	if e.trend != nil {
		gap := e.trendGap(blas.Column(trendMeans), z)
		variance += floats.Dot(trendMeans, trendMeans)
		e.trendSystem.SolveUpper(gap)
		blas.AddProduct(z.right, 1, e.trendHalves.right, gap)
	}
	e.finish(z.right)
	return Rule{weights, variance}
}

// trendGap overwrites trend, the trend's values under some functionals, with
// the whitened part of them that the kernel's weights miss. kernel holds the
// kernel's values under the same functionals.
func (e *exact) trendGap(trend *mat.Dense, kernel halves) *mat.Dense {
	var reproduced mat.Dense
	reproduced.Mul(e.trendHalves.left.T(), kernel.right)
	trend.Sub(trend, &reproduced)
	e.trendSystem.Whiten(trend)
	return trend
}

func (e *exact) project(ctx context.Context, x *mat.Dense) (explained halves, gap *mat.Dense) {
	explained = e.within(ctx).split(kernels.CrossTo(blas.Borrow(e.basis.Len(), x.RawMatrix().Rows), e.basis.kernel, e.basis.centres, x))
	if e.trend != nil {
		gap = e.trendGap(mat.DenseCopyOf(evaluate(e.trend, x).T()), explained)
	}
	return explained, gap
}

func (e *exact) condition(ctx context.Context, y *mat.Dense) fit {
	h, outputs := e.within(ctx).split(y), y.RawMatrix().Cols
	f := fit{kernel: h.right, misfits: make([]float64, outputs)}
	if e.trend != nil {
		f.trend = mat.NewDense(e.trend.Len(), outputs, nil)
		// The second pass recovers what the normal equations lose.
		for range min(e.trend.Len(), 2) {
			var step mat.Dense
			step.Mul(e.trendHalves.left.T(), h.right)
			e.trendSystem.Whiten(&step)
			e.trendSystem.SolveUpper(&step)
			blas.AddProduct(h.right, -1, e.trendHalves.right, &step)
			if h.left != h.right {
				blas.AddProduct(h.left, -1, e.trendHalves.left, &step)
			}
			f.trend.Add(f.trend, &step)
		}
	}
	blas.AddColumnDots(f.misfits, 1, h.left, h.right)
	e.finish(h.right)
	f.precise = func(ctx context.Context) (*mat.Dense, []float64) {
		return mat.DenseCopyOf(h.right), e.within(ctx).precisions()
	}
	return f
}

// precisions returns the diagonal of the precision that is left once the trend has been fitted.
func (e *exact) precisions() []float64 {
	precisions := e.system.InverseDiagonal()
	if e.trend != nil {
		spent := e.trendDirections()
		for i := range precisions {
			row := spent.RawRowView(i)
			precisions[i] = max(precisions[i]-floats.Dot(row, row), 1e-12*precisions[i])
		}
	}
	return precisions
}

// trendDirections returns G such that (K + diag(d))⁻¹ − GGᵀ is the precision
// that is left once the trend has been fitted.
func (e *exact) trendDirections() *mat.Dense {
	transposed := mat.DenseCopyOf(e.trendHalves.right.T())
	e.trendSystem.Whiten(transposed)
	directions := mat.DenseCopyOf(transposed.T())
	e.finish(directions)
	return directions
}
