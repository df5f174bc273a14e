package kernels

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/measure"
)

// Wendland is a product over axes of Wendland's piecewise polynomials, with
// k(x, x) = 1. It is zero once the distance along any axis reaches that axis's
// support, so its Gram matrices are sparse. An axis whose support is +Inf is ignored.
type Wendland struct {
	// Smoothness is from 0 to 3. The kernel has twice that many derivatives, and
	// spans the same space as Matérn's with ν = Smoothness + ½.
	Smoothness int
	Supports   []float64
}

// Wendland returns the Wendland kernel with k's smoothness, or the most there is,
// and the same area under each axis's kernel.
func (k Product) Wendland() Wendland {
	w := Wendland{int(min(k.Family, Matern72)), make([]float64, len(k.Lengthscales))}
	area := [...]float64{2, 4, 16. / 3, 32. / 5, math.SqrtPi}[k.Family]
	for axis, lengthscale := range k.Lengthscales {
		w.Supports[axis] = area / k.Family.rate(lengthscale) / [...]float64{1, 4. / 5, 2. / 3, 32. / 55}[w.Smoothness]
	}
	return w
}

func (k Wendland) String() string {
	return fmt.Sprintf("Wendland of smoothness %d, supports %.3g", k.Smoothness, k.Supports)
}

// profile is the kernel of one axis at r times its support (Wendland 1995).
func (k Wendland) profile(r float64) float64 {
	if r >= 1 {
		return 0
	}
	s := 1 - r
	square := s * s
	switch k.Smoothness {
	case 0:
		return s
	case 1:
		return s * square * (1 + 3*r)
	case 2:
		return s * square * square * (1 + r*(5+8*r))
	case 3:
		return s * square * square * square * (1 + r*(7+r*(19+21*r)))
	}
	panic("kernels: a Wendland kernel's smoothness must be from 0 to 3")
}

// Sections implements Kernel.
func (k Wendland) Sections(y *mat.Dense) Sections {
	return axisProduct(y, func(axis int, out []float64, x float64, y []float64) {
		rate := 1 / k.Supports[axis]
		for j, v := range y {
			out[j] *= k.profile(math.Abs(x-v) * rate)
		}
	})
}

// Diagonal implements Kernel.
func (Wendland) Diagonal(dst []float64, _ *mat.Dense) { fill(dst, 1) }

// Restrict implements Separable.
func (k Wendland) Restrict(axes []int) Separable {
	return Wendland{k.Smoothness, Product{Lengthscales: k.Supports}.Restrict(axes).(Product).Lengthscales}
}

// AxisMean implements Separable.
func (k Wendland) AxisMean(axis int, base measure.Base, x float64) float64 {
	support := k.Supports[axis]
	if math.IsInf(support, 1) {
		return 1
	}
	lo, hi, density := 0.0, 1.0, func(float64) float64 { return 1 }
	if base == measure.StandardNormal {
		// The mass beyond this is below 1e-18 of the density at x, or 1e-300.
		hi = min(38, math.Hypot(x, 9.2))
		lo, density = -hi, func(y float64) float64 { return math.Exp(-y*y/2) / (math.Sqrt2 * math.SqrtPi) }
	}
	// Integrating over the distance from x keeps the digits of a short support.
	side := func(sign, near, far float64) float64 {
		return byPanels(max(0, near), min(support, far), func(r float64) float64 { return k.profile(r/support) * density(x+sign*r) })
	}
	return side(1, lo-x, hi-x) + side(-1, x-hi, x-lo)
}

// AxisIntegral implements Separable.
func (k Wendland) AxisIntegral(axis int, base measure.Base) float64 {
	support := k.Supports[axis]
	if base == measure.StandardNormal { // x − y is N(0, 2)
		return Wendland{k.Smoothness, []float64{support / math.Sqrt2}}.AxisMean(0, base, 0)
	}
	// |x − y| has density 2(1 − r).
	return byPanels(0, min(1, support), func(r float64) float64 { return 2 * (1 - r) * k.profile(r/support) })
}

var panelNodes, panelWeights = func() (nodes, weights [14]float64) {
	quad.Legendre{}.FixedLocations(nodes[:], weights[:], 0, 1)
	return nodes, weights
}()

// byPanels integrates f by Gauss–Legendre rules on panels no wider than 1: exactly
// for the kernel's polynomials, and to rounding for those times a normal density.
func byPanels(from, to float64, f func(float64) float64) (sum float64) {
	if !(to > from) {
		return 0
	}
	panels := math.Ceil(to - from)
	width := (to - from) / panels
	for p := range int(panels) {
		for i, node := range panelNodes {
			sum += panelWeights[i] * f(from+(float64(p)+node)*width)
		}
	}
	return sum * width
}
