package kernels

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/measure"
)

// PeriodicSobolev is the kernel of functions of period 1 with Order square-
// integrable derivatives along each axis. It is the product over axes of
//
//	1 + 2 Σ_(m≥1) cos(2πm(x − y))/m^(2s) = 1 + (−1)^(s−1) (2π)^(2s)/(2s)! · B_2s({x − y}),
//
// where s is the order and B is Bernoulli's polynomial. It suits any dimension.
type PeriodicSobolev struct {
	Order int // from 1 to MaxSobolevOrder
}

// MaxSobolevOrder is the highest order of a PeriodicSobolev kernel.
const MaxSobolevOrder = 6

func (k PeriodicSobolev) String() string { return fmt.Sprintf("periodic Sobolev of order %d", k.Order) }

// sobolevPolynomials[s−1] is the kernel of one axis as a polynomial in
// ({x − y} − ½)², lowest power first. It is Taylor's series about ½, where the
// sums over m are values of Dirichlet's eta function.
var sobolevPolynomials = func() (table [MaxSobolevOrder][MaxSobolevOrder + 1]float64) {
	const p = math.Pi * math.Pi
	eta := [...]float64{ // η(0), η(2), η(4), …
		0.5, p / 12, 7 * p * p / 720, 31 * p * p * p / 30240, 127 * p * p * p * p / 1209600,
		73 * p * p * p * p * p / 6842880, 1414477 * p * p * p * p * p * p / 1307674368000,
	}
	for s := 1; s <= MaxSobolevOrder; s++ {
		term := -2.0
		for j := range s + 1 {
			table[s-1][j] = term * eta[s-j]
			term *= -4 * p / float64((2*j+1)*(2*j+2))
		}
		table[s-1][0]++
	}
	return table
}()

func (k PeriodicSobolev) polynomial() *[MaxSobolevOrder + 1]float64 {
	if k.Order < 1 || k.Order > MaxSobolevOrder {
		panic(fmt.Sprintf("kernels: a periodic Sobolev kernel's order must be from 1 to %d, not %d", MaxSobolevOrder, k.Order))
	}
	return &sobolevPolynomials[k.Order-1]
}

// Sections implements Kernel.
func (k PeriodicSobolev) Sections(y *mat.Dense) Sections {
	var wrapped mat.Dense
	wrapped.Apply(func(_, _ int, v float64) float64 { return v - math.Floor(v) }, y)
	c := k.polynomial()
	return axisProduct(&wrapped, func(_ int, out []float64, x float64, y []float64) {
		x, out = x-math.Floor(x), out[:len(y)]
		for j, v := range y {
			t := math.Abs(x-v) - 0.5
			u, high := t*t, 0.0
			if k.Order > 3 {
				high = u * (c[4] + u*(c[5]+u*c[6]))
			}
			out[j] *= c[0] + u*(c[1]+u*(c[2]+u*(c[3]+high)))
		}
	})
}

// Diagonal implements Kernel.
func (k PeriodicSobolev) Diagonal(dst []float64, x *mat.Dense) {
	origin := mat.NewDense(1, x.RawMatrix().Cols, nil)
	fill(dst, Cross(k, origin, origin).At(0, 0))
}

// normalDamping is E cos(2πY) for a standard normal Y. The next frequency's is 5e-35.
var normalDamping = math.Exp(-2 * math.Pi * math.Pi)

// AxisMean implements Separable.
func (PeriodicSobolev) AxisMean(_ int, base measure.Base, x float64) float64 {
	if base == measure.StandardNormal {
		return 1 + 2*normalDamping*math.Cos(2*math.Pi*x)
	}
	return 1
}

// AxisIntegral implements Separable. Under a normal it is 1 + 1e-17, which rounds to 1.
func (PeriodicSobolev) AxisIntegral(int, measure.Base) float64 { return 1 }

// Restrict implements Separable.
func (k PeriodicSobolev) Restrict([]int) Separable { return k }
