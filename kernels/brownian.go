package kernels

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/measure"
)

// Brownian is the product over axes of Offset + (|x| + |y| − |x − y|)/2, which
// is Offset + min(x, y) for positive points. With no offset it is the covariance
// of the Brownian sheet, and in one dimension its rule is the trapezoidal one.
type Brownian struct {
	Offset float64 // the variance at the origin
}

func (Brownian) String() string { return "brownian" }

// Sections implements Kernel.
func (k Brownian) Sections(y *mat.Dense) Sections {
	byAxis := mat.DenseCopyOf(y.T())
	return func(dst, x *mat.Dense, from int) {
		for i := range dst.RawMatrix().Rows {
			out := dst.RawRowView(i)
			for j := range out {
				out[j] = 1
			}
			for axis, u := range x.RawRowView(i) {
				for j, v := range byAxis.RawRowView(axis)[from:][:len(out)] {
					out[j] *= k.Offset + (math.Abs(u)+math.Abs(v)-math.Abs(u-v))/2
				}
			}
		}
	}
}

// Diagonal implements Kernel.
func (k Brownian) Diagonal(dst []float64, x *mat.Dense) {
	for i := range dst {
		dst[i] = 1
		for _, u := range x.RawRowView(i) {
			dst[i] *= k.Offset + math.Abs(u)
		}
	}
}

// AxisMean implements Separable.
func (k Brownian) AxisMean(_ int, base measure.Base, x float64) float64 {
	if base == measure.StandardNormal { // ∫₀^|x| P(y > t) dt
		return k.Offset + math.Abs(x)*base.ToUnit(-math.Abs(x)) - math.Expm1(-x*x/2)/(math.Sqrt2*math.SqrtPi)
	}
	x = min(max(x, 0), 1)
	return k.Offset + x - x*x/2
}

// AxisIntegral implements Separable.
func (k Brownian) AxisIntegral(_ int, base measure.Base) float64 {
	if base == measure.StandardNormal {
		return k.Offset + (math.Sqrt2-1)/math.SqrtPi
	}
	return k.Offset + 1./3
}

// Restrict implements Separable.
func (k Brownian) Restrict([]int) Separable { return k }
