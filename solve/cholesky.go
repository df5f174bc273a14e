package solve

import (
	"context"
	"math"
	"slices"

	gonum "gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/blas"
)

// Cholesky is the dense System K + diag(d) = UᵀU. It takes n³/3 operations and
// one n × n matrix. The zero value is empty; Factor reuses its storage.
type Cholesky struct {
	u      blas64.Triangular
	jitter float64
	ctx    context.Context // nil except in a view from WithContext
}

const (
	epsilon = 0x1p-52
	// largestJitter, relative to the diagonal, is far more than rounding can need.
	largestJitter = 1e-4
	// probeTolerance is the error allowed in the worst-determined direction.
	// Smooth data have almost no part along it.
	probeTolerance = 0.25
)

// Factor factors K + diag(d), where assemble writes the upper triangle of K.
//
// A factorisation can succeed and still be useless, so it is tried on a system
// whose solution is known. If that fails, as it does for repeated or crowded
// nodes, K is assembled again and jitter is added to its diagonal.
func (c *Cholesky) Factor(ctx context.Context, assemble func(k *mat.SymDense), d []float64) error {
	n := len(d)
	c.reserve(n, n)
	var k mat.SymDense
	k.SetRawSymmetric(blas64.Symmetric{Uplo: gonum.Upper, N: n, Stride: c.u.Stride, Data: c.u.Data})
	known, image := make([]float64, n), make([]float64, n)
	for i := range known {
		_, fraction := math.Modf(float64(i*i+1) * math.Phi)
		known[i] = 2*fraction - 1
	}
	for c.jitter = 0; ; {
		assemble(&k)
		scale := 0.0
		for i := range n {
			scale = max(scale, k.At(i, i))
			k.SetSym(i, i, k.At(i, i)+d[i]+c.jitter)
		}
		blas64.Symv(1, k.RawSymmetric(), blas64.Vector{N: n, Inc: 1, Data: known}, 0, blas64.Vector{N: n, Inc: 1, Data: image})
		if floats.HasNaN(image) {
			return ErrIndefinite
		}
		if blas.Cholesky(ctx, k.RawSymmetric()) {
			c.solve(blas.Column(image))
			if floats.Distance(image, known, math.Inf(1)) < probeTolerance && !floats.HasNaN(image) {
				return nil
			}
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		c.jitter = max(10*c.jitter, 8*float64(n)*epsilon*scale, 4*slices.Min(d))
		if !(c.jitter > 0 && c.jitter <= largestJitter*scale) {
			return ErrIndefinite
		}
	}
}

// reserve makes u an n × n triangle with room to grow to the given side.
func (c *Cholesky) reserve(n, side int) {
	// Strides near a multiple of 4 KB would map a column onto one cache set.
	stride := (side+7)/8*8 | 8
	if cap(c.u.Data) < stride*stride {
		c.u.Data = blas.NewLarge(stride, stride).RawMatrix().Data
	}
	c.u = blas64.Triangular{Uplo: gonum.Upper, Diag: gonum.NonUnit, N: n, Stride: stride, Data: c.u.Data[:stride*stride]}
}

// WithContext implements Interruptible. Only InverseDiagonal is long enough to need it.
func (c *Cholesky) WithContext(ctx context.Context) System {
	view := *c
	view.ctx = ctx
	return &view
}

// Len implements System.
func (c *Cholesky) Len() int { return c.u.N }

// Jitter implements System.
func (c *Cholesky) Jitter() float64 { return c.jitter }

// Solve implements System. It never fails.
func (c *Cholesky) Solve(b *mat.Dense) error {
	c.solve(b)
	return nil
}

func (c *Cholesky) solve(b *mat.Dense) {
	c.Whiten(b)
	c.SolveUpper(b)
}

// Whiten overwrites b with U⁻ᵀb, so that a column's squared norm is bᵀ(K + diag(d))⁻¹b.
func (c *Cholesky) Whiten(b *mat.Dense) { blas.SolveTriangular(gonum.Trans, c.u, b) }

// SolveUpper overwrites b with U⁻¹b. After Whiten, it completes a solve.
func (c *Cholesky) SolveUpper(b *mat.Dense) { blas.SolveTriangular(gonum.NoTrans, c.u, b) }

// RowWhitener returns what does Whiten for the rows of a matrix, with up to three digits fewer.
func (c *Cholesky) RowWhitener() blas.RightSolver { return blas.NewRightSolver(c.u, 1e3) }

// LogDet implements LogDeterminant.
func (c *Cholesky) LogDet() float64 {
	sum := 0.0
	for i := range c.u.N {
		sum += 2 * math.Log(c.u.Data[i*c.u.Stride+i])
	}
	return sum
}

// InverseDiagonal implements InverseDiagonal. Entry i is the squared norm of
// row i of U⁻¹, which is found a few rows at a time.
func (c *Cholesky) InverseDiagonal() []float64 {
	n := c.u.N
	diagonal := make([]float64, n)
	blas.Tiles(n, 192, func(from, to int) {
		if c.ctx != nil && c.ctx.Err() != nil {
			return
		}
		trailing := c.u
		trailing.N, trailing.Data = n-from, c.u.Data[from*c.u.Stride+from:]
		rows := mat.NewDense(to-from, n-from, nil)
		for i := range to - from {
			rows.Set(i, i, 1)
		}
		blas64.Trsm(gonum.Right, gonum.NoTrans, 1, trailing, rows.RawMatrix())
		for i := range to - from {
			diagonal[from+i] = floats.Dot(rows.RawRowView(i), rows.RawRowView(i))
		}
	})
	return diagonal
}

// Invert returns the inverse, in the factor's own storage. c is empty afterwards.
func (c *Cholesky) Invert() blas64.Symmetric {
	inverse, _ := lapack64.Potri(c.u) // it fails only on a zero pivot, which Factor refuses
	c.u.N = 0
	return inverse
}

// Append adds an unknown in O(n²), whose entries against the others are row and
// whose own entry, d included, is corner. A node that repeats an earlier one gets
// just enough on its diagonal to stay above rounding.
func (c *Cholesky) Append(row []float64, corner float64) error {
	n := c.u.N
	column := slices.Clone(row[:n])
	if n > 0 {
		c.Whiten(blas.Column(column))
	}
	pivot := corner + c.jitter - floats.Dot(column, column)
	if !(pivot > -largestJitter*corner) || math.IsInf(pivot, 0) {
		return ErrIndefinite
	}
	if old := c.u; n == old.Stride {
		c.u.Data = nil
		c.reserve(n, n+n/2+16)
		for i := range n {
			copy(c.u.Data[i*c.u.Stride:], old.Data[i*old.Stride:][:n])
		}
	}
	c.u.N++
	for i, v := range column {
		c.u.Data[i*c.u.Stride+n] = v
	}
	c.u.Data[n*c.u.Stride+n] = math.Sqrt(max(math.Abs(pivot), 8*float64(n+1)*epsilon*corner))
	return nil
}
