//go:build cgo && !purego

package blas

/*
#cgo pkg-config: openblas
#cgo linux LDFLAGS: -llapacke
#include <stddef.h>

void openblas_set_num_threads(int);
char *openblas_get_config(void);
void dpotrf_(const char *uplo, const int *n, double *a, const int *lda, int *info, size_t);
void dpotri_(const char *uplo, const int *n, double *a, const int *lda, int *info, size_t);

static int factor(char uplo, int n, double *a, int lda) {
	int info;
	dpotrf_(&uplo, &n, a, &lda, &info, 1);
	return info;
}

static int invert(char uplo, int n, double *a, int lda) {
	int info;
	dpotri_(&uplo, &n, a, &lda, &info, 1);
	return info;
}
*/
import "C"

import (
	"runtime"

	gonum "gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"
	netblas "gonum.org/v1/netlib/blas/netlib"
	netlapack "gonum.org/v1/netlib/lapack/netlib"
)

func init() {
	C.openblas_set_num_threads(1)
	blas64.Use(boundedBLAS{})
	lapack64.Use(directLAPACK{})
}

// Backend names the linear-algebra library in use, with its CPU kernel.
func Backend() string { return C.GoString(C.openblas_get_config()) + ", through netlib" }

// calls bounds the long calls in flight. Go gives each blocked cgo call a thread
// of its own, and OpenBLAS has a fixed number of work buffers.
var calls = make(chan struct{}, min(runtime.NumCPU(), 64))

func enter() { calls <- struct{}{} }
func leave() { <-calls }

type boundedBLAS struct{ netblas.Implementation }

func (i boundedBLAS) Dgemm(tA, tB gonum.Transpose, m, n, k int, alpha float64, a []float64, lda int, b []float64, ldb int, beta float64, c []float64, ldc int) {
	enter()
	defer leave()
	i.Implementation.Dgemm(tA, tB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
}

func (i boundedBLAS) Dsyrk(ul gonum.Uplo, t gonum.Transpose, n, k int, alpha float64, a []float64, lda int, beta float64, c []float64, ldc int) {
	enter()
	defer leave()
	i.Implementation.Dsyrk(ul, t, n, k, alpha, a, lda, beta, c, ldc)
}

func (i boundedBLAS) Dtrsm(s gonum.Side, ul gonum.Uplo, tA gonum.Transpose, d gonum.Diag, m, n int, alpha float64, a []float64, lda int, b []float64, ldb int) {
	enter()
	defer leave()
	i.Implementation.Dtrsm(s, ul, tA, d, m, n, alpha, a, lda, b, ldb)
}

func (i boundedBLAS) Dtrmm(s gonum.Side, ul gonum.Uplo, tA gonum.Transpose, d gonum.Diag, m, n int, alpha float64, a []float64, lda int, b []float64, ldb int) {
	enter()
	defer leave()
	i.Implementation.Dtrmm(s, ul, tA, d, m, n, alpha, a, lda, b, ldb)
}

// directLAPACK spares the Cholesky routines netlib's transposed copies: a
// row-major upper triangle is a column-major lower one. See BenchmarkCholesky.
type directLAPACK struct{ netlapack.Implementation }

func (directLAPACK) Dpotrf(ul gonum.Uplo, n int, a []float64, lda int) bool {
	enter()
	defer leave()
	return n == 0 || C.factor(otherTriangle(ul), C.int(n), square(a, n, lda), C.int(lda)) == 0
}

func (directLAPACK) Dpotri(ul gonum.Uplo, n int, a []float64, lda int) bool {
	enter()
	defer leave()
	return n == 0 || C.invert(otherTriangle(ul), C.int(n), square(a, n, lda), C.int(lda)) == 0
}

func otherTriangle(ul gonum.Uplo) C.char {
	if ul == gonum.Upper {
		return 'L'
	}
	return 'U'
}

// square hands an n × n matrix to C, after Go has checked its bounds.
func square(a []float64, n, lda int) *C.double {
	_ = a[(n-1)*lda+n-1]
	return (*C.double)(&a[0])
}
