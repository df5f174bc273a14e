package blas

import (
	"math"
	"testing"

	gonum "gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"
)

func tallProblem(rows, cols int) (blas64.Triangular, *mat.Dense) {
	u, b := mat.NewTriDense(cols, mat.Upper, nil), mat.NewDense(rows, cols, nil)
	for i := range cols {
		for j := i; j < cols; j++ {
			u.SetTri(i, j, math.Cos(float64(i*(j-i)))/float64(1+j-i))
		}
	}
	b.Apply(func(i, j int, _ float64) float64 { return math.Sin(float64(i*j + 1)) }, b)
	return u.RawTriangular(), b
}

func TestRightSolverAndAddGramMatchThePlainRoutines(t *testing.T) {
	for _, cols := range []int{1, 8, 33, 100, 530} {
		for _, rows := range []int{1, 37} {
			u, b := tallProblem(rows, cols)
			want, gram := mat.DenseCopyOf(b), mat.NewDense(cols, cols, nil)
			var wantGram mat.SymDense
			wantGram.SymOuterK(1, b.T())
			if AddGram(gram, b); !mat.EqualApprox(mat.NewSymDense(cols, gram.RawMatrix().Data), &wantGram, 1e-12) {
				t.Errorf("%d × %d: the Gram matrices differ", rows, cols)
			}
			blas64.Trsm(gonum.Right, gonum.NoTrans, 1, u, want.RawMatrix())
			if NewRightSolver(u, float64(rows*rows)).Solve(b); !mat.EqualApprox(b, want, 1e-10) {
				t.Errorf("%d × %d: the solutions differ", rows, cols)
			}
		}
	}
}

func BenchmarkRightSolver(b *testing.B) {
	u, rows := tallProblem(256, 512)
	work, solver := mat.DenseCopyOf(rows), NewRightSolver(u, math.Inf(1))
	for name, solve := range map[string]func(){
		"RightSolver": func() { solver.Solve(work) },
		"Dtrsm":       func() { blas64.Trsm(gonum.Right, gonum.NoTrans, 1, u, work.RawMatrix()) },
		"Dtrmm":       func() { blas64.Trmm(gonum.Right, gonum.NoTrans, 1, u, work.RawMatrix()) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				work.Copy(rows)
				solve()
			}
		})
	}
}
