//go:build cgo && !purego

package native

/*
#cgo CFLAGS: -O3
#cgo linux LDFLAGS: -lm
#cgo noescape nq_product
#cgo nocallback nq_product
#cgo noescape nq_log_slopes
#cgo nocallback nq_log_slopes
#cgo noescape nq_exp
#cgo nocallback nq_exp
#cgo noescape nq_cos_sin
#cgo nocallback nq_cos_sin

void nq_product(const double *c, int gaussian, long rows, long cols, long dim,
	const double *x, const double *y, long ystride, double *matrix, long stride);
void nq_log_slopes(double *dst, const double *c, int gaussian, long rows, long cols, long dim,
	const double *x, const double *y, long ystride, const double *matrix, long stride);
void nq_exp(double *x, long n);
void nq_cos_sin(double *cosine, double *sine, const double *amplitudes, long n);
*/
import "C"

func product(shape Shape, p Pairs) {
	c := shape.Polynomial()
	C.nq_product(doubles(c[:]), isGaussian(shape), C.long(p.Rows), C.long(p.Cols), C.long(p.Dim),
		doubles(p.X), doubles(p.Y), C.long(p.YStride), doubles(p.Matrix), C.long(p.Stride))
}

func logSlopes(dst []float64, shape Shape, p Pairs) {
	c := shape.Polynomial()
	C.nq_log_slopes(doubles(dst), doubles(c[:]), isGaussian(shape), C.long(p.Rows), C.long(p.Cols), C.long(p.Dim),
		doubles(p.X), doubles(p.Y), C.long(p.YStride), doubles(p.Matrix), C.long(p.Stride))
}

func exp(x []float64) { C.nq_exp(doubles(x), C.long(len(x))) }

func cosSin(cos, sin, amplitudes []float64) {
	C.nq_cos_sin(doubles(cos), doubles(sin), doubles(amplitudes), C.long(len(cos)))
}

func doubles(x []float64) *C.double { return (*C.double)(&x[0]) }

func isGaussian(shape Shape) C.int {
	if shape == Gaussian {
		return 1
	}
	return 0
}
