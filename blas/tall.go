package blas

import (
	gonum "gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"
)

// solveLeaf is the width below which SolveRight calls Dtrsm (BenchmarkSolveRight).
const solveLeaf = 32

// SolveRight overwrites b with b·U⁻¹, in the calling goroutine. It halves U
// until nearly all the work is in Dgemm, which both back ends do far faster.
func SolveRight(u blas64.Triangular, b *mat.Dense) {
	if u.N <= solveLeaf {
		blas64.Trsm(gonum.Right, gonum.NoTrans, 1, u, b.RawMatrix())
		return
	}
	rows, half := b.RawMatrix().Rows, (u.N/2+solveLeaf-1)/solveLeaf*solveLeaf
	left, right := Block(b, 0, 0, rows, half), Block(b, 0, half, rows, u.N-half)
	SolveRight(subTriangle(u, 0, half), left)
	corner := blas64.General{Rows: half, Cols: u.N - half, Stride: u.Stride, Data: u.Data[half:]}
	blas64.Gemm(gonum.NoTrans, gonum.NoTrans, -1, left.RawMatrix(), corner, 1, right.RawMatrix())
	SolveRight(subTriangle(u, half, u.N), right)
}

func subTriangle(u blas64.Triangular, from, to int) blas64.Triangular {
	u.N, u.Data = to-from, u.Data[from*u.Stride+from:]
	return u
}

// AddGram adds aᵀ·a to the upper triangle of dst, in parallel.
func AddGram(dst, a *mat.Dense) {
	rows, cols := a.Dims()
	Tiles(cols, tile, func(from, to int) {
		panel := Block(a, 0, from, rows, to-from).RawMatrix()
		blas64.Syrk(gonum.Trans, 1, panel, 1, Upper(Block(dst, from, from, to-from, to-from)))
		if to < cols {
			blas64.Gemm(gonum.Trans, gonum.NoTrans, 1, panel, Block(a, 0, to, rows, cols-to).RawMatrix(), 1, Block(dst, from, to, to-from, cols-to).RawMatrix())
		}
	})
}

// Upper views the upper triangle of a square matrix as a symmetric matrix.
func Upper(m *mat.Dense) blas64.Symmetric {
	raw := m.RawMatrix()
	return blas64.Symmetric{Uplo: gonum.Upper, N: raw.Rows, Stride: raw.Stride, Data: raw.Data}
}

// AddColumnDots adds to dst[j] alpha times the dot product of column j of a with that of b.
func AddColumnDots(dst []float64, alpha float64, a, b *mat.Dense) {
	for i := range a.RawMatrix().Rows {
		other := b.RawRowView(i)
		for j, v := range a.RawRowView(i) {
			dst[j] += alpha * v * other[j]
		}
	}
}
