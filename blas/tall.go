package blas

import (
	"math"
	"slices"

	gonum "gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A RightSolver applies U⁻¹ from the right to many blocks of rows. Dtrsm runs at
// half the speed of a product (BenchmarkRightSolver), so wherever rounding allows
// it multiplies by the inverse of a diagonal block of U instead. It is safe for
// concurrent use.
type RightSolver struct {
	u        blas64.Triangular
	inverted bool          // u holds the inverse
	halves   []RightSolver // if u is split
}

// NewRightSolver prepares the upper triangle u, which it keeps. An inverse is
// used only if it magnifies rounding by no more than the factor allowed.
func NewRightSolver(u blas64.Triangular, allowed float64) RightSolver {
	const longestInverted, longestSubstituted = 512, 32
	if u.N <= longestInverted && allowed > float64(u.N) {
		if inverse, magnification := invert(u); magnification <= allowed {
			return RightSolver{u: inverse, inverted: true}
		}
	}
	if u.N <= longestSubstituted {
		return RightSolver{u: u}
	}
	first, second := u, u
	first.N = (u.N/2 + longestSubstituted - 1) / longestSubstituted * longestSubstituted
	second.N, second.Data = u.N-first.N, u.Data[first.N*u.Stride+first.N:]
	return RightSolver{u: u, halves: []RightSolver{NewRightSolver(first, allowed), NewRightSolver(second, allowed)}}
}

// invert returns U⁻¹ and the largest column sum of |U⁻¹|·|U|.
func invert(u blas64.Triangular) (inverse blas64.Triangular, magnification float64) {
	inverse = u
	inverse.Stride = (u.N+7)/8*8 | 8
	inverse.Data = make([]float64, u.N*inverse.Stride)
	for i := range u.N {
		inverse.Data[i*inverse.Stride+i] = 1
	}
	Tiles(u.N, 64, func(from, to int) {
		leading := u
		leading.N = to
		blas64.Trsm(gonum.Left, gonum.NoTrans, 1, leading, blas64.General{Rows: to, Cols: to - from, Stride: inverse.Stride, Data: inverse.Data[from:]})
	})
	sums := slices.Repeat([]float64{1}, u.N)
	for _, t := range []blas64.Triangular{inverse, u} {
		next := make([]float64, u.N)
		for i, sum := range sums {
			for j := i; j < u.N; j++ {
				next[j] += sum * math.Abs(t.Data[i*t.Stride+j])
			}
		}
		sums = next
	}
	return inverse, slices.Max(sums)
}

// Solve overwrites b with b·U⁻¹, in the calling goroutine.
func (s RightSolver) Solve(b *mat.Dense) {
	switch {
	case s.inverted:
		blas64.Trmm(gonum.Right, gonum.NoTrans, 1, s.u, b.RawMatrix())
	case s.halves == nil:
		blas64.Trsm(gonum.Right, gonum.NoTrans, 1, s.u, b.RawMatrix())
	default:
		rows, half := b.RawMatrix().Rows, s.halves[0].u.N
		left, right := Block(b, 0, 0, rows, half), Block(b, 0, half, rows, s.u.N-half)
		s.halves[0].Solve(left)
		corner := blas64.General{Rows: half, Cols: s.u.N - half, Stride: s.u.Stride, Data: s.u.Data[half:]}
		blas64.Gemm(gonum.NoTrans, gonum.NoTrans, -1, left.RawMatrix(), corner, 1, right.RawMatrix())
		s.halves[1].Solve(right)
	}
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
		row := a.RawRowView(i)
		other, dst := b.RawRowView(i)[:len(row)], dst[:len(row)]
		for j, v := range row {
			dst[j] += alpha * v * other[j]
		}
	}
}

// RowDots returns the dot product of each row of a with that of b.
func RowDots(a, b *mat.Dense) []float64 {
	dots := make([]float64, a.RawMatrix().Rows)
	for i := range dots {
		dots[i] = floats.Dot(a.RawRowView(i), b.RawRowView(i))
	}
	return dots
}
