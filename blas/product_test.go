package blas_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	gonum "gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	goblas "gonum.org/v1/gonum/blas/gonum"
	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"
)

func waves(n int, phase float64) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = math.Sin(phase * float64(i*i+1))
	}
	return values
}

// Every entry is compared, so writing outside the result fails too.
func TestTheBackendMatchesGonumsOwnRoutines(t *testing.T) {
	const stride = 310
	a, b, c := waves(stride*stride, 1), waves(stride*stride, 2), waves(stride*stride, 3)
	u := slices.Clone(a)
	for i := range stride {
		u[i*stride+i] = stride
	}
	size, transpose := rapid.OneOf(rapid.IntRange(1, 12), rapid.IntRange(40, 70), rapid.IntRange(190, 300)), rapid.SampledFrom([]gonum.Transpose{gonum.NoTrans, gonum.Trans})
	rapid.Check(t, func(t *rapid.T) {
		m, n, k, tA, tB := size.Draw(t, "m"), size.Draw(t, "n"), size.Draw(t, "k"), transpose.Draw(t, "tA"), transpose.Draw(t, "tB")
		beta, side := rapid.SampledFrom([]float64{0, 1, -0.5}).Draw(t, "beta"), rapid.SampledFrom([]gonum.Side{gonum.Left, gonum.Right}).Draw(t, "side")
		for name, routine := range map[string]func(gonum.Float64, []float64){
			"Dgemm": func(i gonum.Float64, c []float64) {
				i.Dgemm(tA, tB, m, n, k, 1.5, a, stride, b, stride, beta, c, stride)
			},
			"Dsyrk": func(i gonum.Float64, c []float64) { i.Dsyrk(gonum.Upper, tA, n, k, -1, a, stride, beta, c, stride) },
			"Dtrsm": func(i gonum.Float64, c []float64) {
				i.Dtrsm(side, gonum.Upper, tA, gonum.NonUnit, m, n, 1, u, stride, c, stride)
			},
		} {
			got, want := slices.Clone(c), slices.Clone(c)
			routine(blas64.Implementation(), got)
			if routine(goblas.Implementation{}, want); !floats.EqualApprox(got, want, 1e-12) {
				t.Errorf("%s differs", name)
			}
		}
	})
}

func BenchmarkProduct(b *testing.B) {
	for _, s := range [][3]int{{6, 6, 6}, {16, 16, 16}, {64, 17, 1024}, {256, 1024, 256}, {40, 200, 4096}} {
		m, n, k := s[0], s[1], s[2]
		x, y, z := waves(m*k, 1), waves(k*n, 2), make([]float64, m*n)
		for name, impl := range map[string]gonum.Float64{"ours": blas64.Implementation(), "gonum": goblas.Implementation{}} {
			b.Run(fmt.Sprint(name, s), func(b *testing.B) {
				for b.Loop() {
					impl.Dgemm(gonum.NoTrans, gonum.NoTrans, m, n, k, 1, x, k, y, n, 0, z, n)
				}
				b.ReportMetric(2*float64(m*n*k*b.N)/float64(b.Elapsed().Nanoseconds()), "Gflop/s")
			})
		}
	}
}
