package blas_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"

	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/blas"
)

// dominant returns a random symmetric matrix that its diagonal makes positive definite.
func dominant(n int) *mat.SymDense {
	random, a := rand.New(rand.NewPCG(1, 2)), mat.NewSymDense(n, nil)
	for i := range n {
		for j := i; j < n; j++ {
			a.SetSym(i, j, random.Float64())
		}
		a.SetSym(i, i, float64(n))
	}
	return a
}

func TestTiledCholeskyMatchesLAPACKOnAnyNumberOfCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, n := range []int{1, 33, 257, 700} {
		want := dominant(n)
		lapack64.Potrf(want.RawSymmetric())
		var first []float64
		for _, cores := range []int{1, 4} {
			runtime.GOMAXPROCS(cores)
			got := dominant(n)
			if !blas.Cholesky(t.Context(), got.RawSymmetric()) || !mat.EqualApprox(got, want, 1e-12) {
				t.Fatalf("n = %d on %d cores: the factor is wrong", n, cores)
			}
			if first == nil {
				first = got.RawSymmetric().Data
			} else if !slices.Equal(first, got.RawSymmetric().Data) {
				t.Errorf("n = %d: the bits depend on the number of cores", n)
			}
		}
	}
}

func TestCholeskyRefusesNaNAndNegativePivots(t *testing.T) {
	for _, v := range []float64{math.NaN(), -1} {
		for _, i := range []int{0, 299} {
			a := dominant(300)
			if a.SetSym(i, i, v); blas.Cholesky(t.Context(), a.RawSymmetric()) {
				t.Errorf("accepted %v at row %d", v, i)
			}
		}
	}
}

func TestParallelNestsAndPassesPanicsOn(t *testing.T) {
	var sum atomic.Int64
	blas.Parallel(20, func(i int) { blas.Parallel(20, func(j int) { sum.Add(int64(20*i + j)) }) })
	if sum.Load() != 399*400/2 {
		t.Errorf("the tasks summed to %d", sum.Load())
	}
	defer func() {
		if got := recover(); got != "fault" {
			t.Errorf("recovered %v", got)
		}
	}()
	blas.Parallel(100, func(i int) {
		if runtime.Gosched(); i == 50 {
			panic("fault")
		}
	})
}

func BenchmarkCholesky(b *testing.B) {
	for _, n := range []int{256, 512, 1024, 2048, 4096} {
		a, work := dominant(n), mat.NewSymDense(n, nil)
		for name, factor := range map[string]func(){
			"tiled":  func() { blas.Cholesky(b.Context(), work.RawSymmetric()) },
			"dpotrf": func() { lapack64.Potrf(work.RawSymmetric()) },
		} {
			b.Run(fmt.Sprintf("%s/n=%d", name, n), func(b *testing.B) {
				for b.Loop() {
					b.StopTimer()
					work.CopySym(a)
					b.StartTimer()
					factor()
				}
			})
		}
	}
}

func ExampleTiles() {
	squares := make([]int, 5)
	blas.Tiles(len(squares), 2, func(from, to int) {
		for i := from; i < to; i++ {
			squares[i] = i * i
		}
	})
	fmt.Println(squares)
	// Output: [0 1 4 9 16]
}
