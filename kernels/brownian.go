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
	return axisProduct(y, func(_ int, out []float64, x float64, y []float64) {
		for j, v := range y {
			out[j] *= k.Offset + (math.Abs(x)+math.Abs(v)-math.Abs(x-v))/2
		}
	})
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
