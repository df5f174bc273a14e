//go:build !cgo || purego

package blas

import (
	gonum "gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	goblas "gonum.org/v1/gonum/blas/gonum"
	"gonum.org/v1/gonum/floats"
)

func init() { blas64.Use(rowwiseBLAS{}) }

// Backend names the linear-algebra library in use.
func Backend() string { return "pure Go (gonum)" }

// rowwiseBLAS is gonum's BLAS with its matrix products built on its Dgemv, which
// runs nearly three times as fast as its Dgemm on a block that the cache holds
// (BenchmarkProduct). LAPACK's blocked routines gain through it.
type rowwiseBLAS struct{ goblas.Implementation }

// The right factor is taken in blocks of 256 KB.
const blockTerms, blockCols = 128, 256

// small reports whether gonum's own routine is as fast on a product of these sides.
func small(m, n, k int) bool { return min(m, n, k) < 4 || m*n*k < 1<<13 }

func (i rowwiseBLAS) Dgemm(tA, tB gonum.Transpose, m, n, k int, alpha float64, a []float64, lda int, b []float64, ldb int, beta float64, c []float64, ldc int) {
	if small(m, n, k) {
		i.Implementation.Dgemm(tA, tB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
		return
	}
	i.product(blas64.General{Rows: m, Cols: n, Stride: ldc, Data: c}, 0, beta, alpha, operand{a, lda, tA != gonum.NoTrans}, operand{b, ldb, tB != gonum.NoTrans}, k)
}

func (i rowwiseBLAS) Dsyrk(ul gonum.Uplo, t gonum.Transpose, n, k int, alpha float64, a []float64, lda int, beta float64, c []float64, ldc int) {
	if small(n, n, k) || ul != gonum.Upper {
		i.Implementation.Dsyrk(ul, t, n, k, alpha, a, lda, beta, c, ldc)
		return
	}
	i.product(blas64.General{Rows: n, Cols: n, Stride: ldc, Data: c}, 1, beta, alpha, operand{a, lda, t != gonum.NoTrans}, operand{a, lda, t == gonum.NoTrans}, k)
}

func (i rowwiseBLAS) Dtrsm(s gonum.Side, ul gonum.Uplo, t gonum.Transpose, d gonum.Diag, m, n int, alpha float64, a []float64, lda int, b []float64, ldb int) {
	if small(m, n, max(m, n)) || side(s, m, n) <= smallestHalf || ul != gonum.Upper || d != gonum.NonUnit || alpha != 1 {
		i.Implementation.Dtrsm(s, ul, t, d, m, n, alpha, a, lda, b, ldb)
		return
	}
	solveByHalves(s, t, a, lda, blas64.General{Rows: m, Cols: n, Stride: ldb, Data: b})
}

// An operand is a matrix, or its transpose.
type operand struct {
	data       []float64
	stride     int
	transposed bool
}

// copyBlock sets dst to the rows × cols block whose corner is at (i, j).
func (o operand) copyBlock(dst []float64, i, j, rows, cols int) {
	if !o.transposed {
		for r := range rows {
			copy(dst[r*cols:][:cols], o.data[(i+r)*o.stride+j:])
		}
		return
	}
	for c := range cols {
		for r, v := range o.data[(j+c)*o.stride+i:][:rows] {
			dst[r*cols+c] = v
		}
	}
}

// product sets c to beta·c + alpha·a·b, where a has depth columns. Row r starts
// at column slant·r, so a slant of 1 gives the upper triangle.
func (i rowwiseBLAS) product(c blas64.General, slant int, beta, alpha float64, a, b operand, depth int) {
	for r := 0; beta != 1 && r < c.Rows; r++ {
		if row := c.Data[r*c.Stride:][slant*r : c.Cols]; beta == 0 {
			clear(row) // even a NaN
		} else {
			floats.Scale(beta, row)
		}
	}
	const leftRows = 8 // a cache line of a transposed a
	var left [leftRows * blockTerms]float64
	scratch := Borrow(blockTerms, blockCols)
	defer Return(scratch)
	right := scratch.RawMatrix().Data
	for first := 0; first < depth; first += blockTerms {
		terms := min(blockTerms, depth-first)
		for from := 0; from < c.Cols; from += blockCols {
			to := min(from+blockCols, c.Cols)
			if stored := (operand{b.data, b.stride, false}); b.transposed {
				stored.copyBlock(right, from, first, to-from, terms)
			} else {
				stored.copyBlock(right, first, from, terms, to-from)
			}
			for r := 0; r < c.Rows && slant*r < to; r++ {
				if r%leftRows == 0 {
					a.copyBlock(left[:], r, first, min(leftRows, c.Rows-r), terms)
				}
				start := max(from, slant*r)
				x, y := left[r%leftRows*terms:], c.Data[r*c.Stride+start:]
				if b.transposed {
					i.Dgemv(gonum.NoTrans, to-start, terms, alpha, right[(start-from)*terms:], terms, x, 1, 1, y, 1)
				} else {
					i.Dgemv(gonum.Trans, terms, to-start, alpha, right[start-from:], to-from, x, 1, 1, y, 1)
				}
			}
		}
	}
}
