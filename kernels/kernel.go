// Package kernels provides positive definite kernels, their Gram matrices and
// their means under the base measures. Points are the rows of a matrix.
package kernels

import (
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/measure"
)

// A Kernel is a positive definite function k(x, y). It is safe for concurrent use.
type Kernel interface {
	// Sections prepares the functions k(·, y_j), one for each row of y.
	Sections(y *mat.Dense) Sections
	// Diagonal sets dst[i] to k(x_i, x_i).
	Diagonal(dst []float64, x *mat.Dense)
}

// Sections sets dst[i, j] to k(x_i, y_(from+j)) for all of dst, in the calling
// goroutine. It is safe for concurrent use.
type Sections func(dst, x *mat.Dense, from int)

// A Separable kernel is a product of one kernel for each axis, so any of its
// axes can be integrated out.
type Separable interface {
	Kernel
	// AxisMean is ∫ k(x, y) base(dy) for the kernel of one axis.
	AxisMean(axis int, base measure.Base, x float64) float64
	// AxisIntegral is ∬ k(x, y) base(dx) base(dy) for the kernel of one axis.
	AxisIntegral(axis int, base measure.Base) float64
	// Restrict returns the product over the listed axes, in that order.
	Restrict(axes []int) Separable
}

// Means returns the kernel mean z_i = ∫ k(x_i, y) π(dy), where π has the axes bases.
func Means(k Separable, x *mat.Dense, bases []measure.Base) []float64 {
	z := make([]float64, x.RawMatrix().Rows)
	blas.Tiles(len(z), 1+4096/len(bases), func(from, to int) {
		for i := from; i < to; i++ {
			z[i] = 1
			for axis, v := range x.RawRowView(i) {
				z[i] *= k.AxisMean(axis, bases[axis], v)
			}
		}
	})
	return z
}

// Integral returns the double integral ∬ k dπ dπ, where π has the axes bases.
func Integral(k Separable, bases []measure.Base) float64 {
	product := 1.0
	for axis, base := range bases {
		product *= k.AxisIntegral(axis, base)
	}
	return product
}

// tileRows is how many rows of a matrix with the given width make one task:
// enough entries to pay for waking a core.
func tileRows(width int) int { return max(16, (1<<15)/width) }

// Gram sets the upper triangle of dst to k(x_i, x_j). It may also write below the diagonal.
func Gram(dst *mat.SymDense, k Kernel, x *mat.Dense) {
	raw, sections := dst.RawSymmetric(), k.Sections(x)
	var full mat.Dense
	full.SetRawMatrix(blas64.General{Rows: raw.N, Cols: raw.N, Stride: raw.Stride, Data: raw.Data})
	blas.Tiles(raw.N, tileRows(raw.N), func(from, to int) {
		const band = 32 // rows that share a first column
		for i := from; i < to; i += band {
			end := min(to, i+band)
			sections(blas.Block(&full, i, i, end-i, raw.N-i), blas.Rows(x, i, end), i)
		}
	})
}

// Cross returns the matrix k(x_i, y_j).
func Cross(k Kernel, x, y *mat.Dense) *mat.Dense {
	return CrossTo(mat.NewDense(x.RawMatrix().Rows, y.RawMatrix().Rows, nil), k, x, y)
}

// CrossTo is Cross in dst, which it returns.
func CrossTo(dst *mat.Dense, k Kernel, x, y *mat.Dense) *mat.Dense {
	rows, cols := dst.Dims()
	sections := k.Sections(y)
	blas.Tiles(rows, tileRows(cols), func(from, to int) {
		sections(blas.Rows(dst, from, to), blas.Rows(x, from, to), 0)
	})
	return dst
}

// axisProduct returns the Sections of a product kernel, given a function that
// multiplies out[j] by the kernel of one axis between x and y[j].
func axisProduct(y *mat.Dense, multiply func(axis int, out []float64, x float64, y []float64)) Sections {
	byAxis := mat.DenseCopyOf(y.T())
	return func(dst, x *mat.Dense, from int) {
		for i := range dst.RawMatrix().Rows {
			out := dst.RawRowView(i)
			fill(out, 1)
			for axis, v := range x.RawRowView(i) {
				multiply(axis, out, v, byAxis.RawRowView(axis)[from:][:len(out)])
			}
		}
	}
}

func fill(dst []float64, value float64) {
	for i := range dst {
		dst[i] = value
	}
}
