package blas

import (
	"context"

	gonum "gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"
)

// tile is the side of the blocks that goroutines share, set by BenchmarkCholesky.
const tile = 256

// Cholesky overwrites the upper triangle of a with U, where a = UᵀU. It reports
// false if a is not positive definite or holds a NaN, or if ctx ended first.
func Cholesky(ctx context.Context, a blas64.Symmetric) bool {
	impl, n, ld := blas64.Implementation(), a.N, a.Stride
	at := func(i, j int) []float64 { return a.Data[i*ld+j:] }
	size := tile
	if n > tile && n < 6*tile {
		size = tile / 2
	}
	// panel finishes the block row at k, once all earlier rows have updated it.
	panel := func(k int) bool {
		rows := min(size, n-k)
		if _, ok := lapack64.Potrf(blas64.Symmetric{Uplo: gonum.Upper, N: rows, Stride: ld, Data: at(k, k)}); !ok {
			return false
		}
		for i := k; i < k+rows; i++ {
			if !(at(i, i)[0] > 0) { // Dpotrf lets a NaN through
				return false
			}
		}
		Tiles(n-k-rows, 2*tile, func(from, to int) {
			solveByHalves(gonum.Left, gonum.Trans, at(k, k), ld, blas64.General{Rows: rows, Cols: to - from, Stride: ld, Data: at(k, k+rows+from)})
		})
		return true
	}
	ok := panel(0)
	for k := 0; ok && k+size < n; k += size {
		if ctx.Err() != nil {
			return false
		}
		Tiles(n-k-size, size, func(from, to int) {
			i, end := k+size+from, k+size+to
			impl.Dsyrk(gonum.Upper, gonum.Trans, end-i, size, -1, at(k, i), ld, 1, at(i, i), ld)
			if end < n {
				impl.Dgemm(gonum.Trans, gonum.NoTrans, end-i, n-end, size, -1, at(k, i), ld, at(k, end), ld, 1, at(i, end), ld)
			}
			if from == 0 { // look ahead, while other cores finish the update
				ok = panel(i)
			}
		})
	}
	return ok
}

// SolveTriangular overwrites b with U⁻¹b, or with U⁻ᵀb if t is Trans.
func SolveTriangular(t gonum.Transpose, u blas64.Triangular, b *mat.Dense) {
	rows, cols := b.Dims()
	if cols == 1 { // Dtrsm would pack the whole triangle for one column
		blas64.Trsv(t, u, vector(b))
		return
	}
	Tiles(cols, tile, func(from, to int) {
		solveByHalves(gonum.Left, t, u.Data, u.Stride, Block(b, 0, from, rows, to-from).RawMatrix())
	})
}

// smallestHalf is the side at which halving a triangle stops paying.
const smallestHalf = 48

// side is that of the triangle which multiplies a rows × cols matrix from s.
func side(s gonum.Side, rows, cols int) int {
	if s == gonum.Left {
		return rows
	}
	return cols
}

// solveByHalves leaves most of a solve with an upper triangle to Dgemm, which
// OpenBLAS runs up to 1.4 times as fast as Dtrsm on a few hundred rows.
func solveByHalves(s gonum.Side, t gonum.Transpose, u []float64, stride int, b blas64.General) {
	impl, n := blas64.Implementation(), side(s, b.Rows, b.Cols)
	if n <= smallestHalf {
		impl.Dtrsm(s, gonum.Upper, t, gonum.NonUnit, b.Rows, b.Cols, 1, u, stride, b.Data, b.Stride)
		return
	}
	half := (n/2 + 7) &^ 7
	first, second := b, b
	if s == gonum.Left {
		first.Rows, second.Rows, second.Data = half, n-half, b.Data[half*b.Stride:]
	} else {
		first.Cols, second.Cols, second.Data = half, n-half, b.Data[half:]
	}
	firstU, secondU := u, u[half*stride+half:]
	if (s == gonum.Left) == (t == gonum.NoTrans) {
		first, second, firstU, secondU = second, first, secondU, firstU
	}
	solveByHalves(s, t, firstU, stride, first)
	if s == gonum.Left {
		impl.Dgemm(t, gonum.NoTrans, second.Rows, b.Cols, first.Rows, -1, u[half:], stride, first.Data, b.Stride, 1, second.Data, b.Stride)
	} else {
		impl.Dgemm(gonum.NoTrans, t, b.Rows, second.Cols, first.Cols, -1, first.Data, b.Stride, u[half:], stride, 1, second.Data, b.Stride)
	}
	solveByHalves(s, t, secondU, stride, second)
}
