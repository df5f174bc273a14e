// Package genz provides Genz's (1984) six families of test integrands on the
// unit cube, with random parameters and exact integrals.
package genz

import (
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/measure"
)

// A Family is a kind of integrand.
type Family struct {
	Name       string
	Smooth     bool
	Difficulty float64 // the sum of the rates a

	value    func(a, u, x []float64) float64
	integral func(a, u []float64) float64
}

// product makes a family of the product over axes of factor, whose integral is mean.
func product(name string, smooth bool, difficulty float64, factor func(a, u, x float64) float64, mean func(a, u float64) float64) Family {
	over := func(dim int, term func(i int) float64) float64 {
		p := 1.0
		for i := range dim {
			p *= term(i)
		}
		return p
	}
	return Family{
		name, smooth, difficulty,
		func(a, u, x []float64) float64 {
			return over(len(a), func(i int) float64 { return factor(a[i], u[i], x[i]) })
		},
		func(a, u []float64) float64 { return over(len(a), func(i int) float64 { return mean(a[i], u[i]) }) },
	}
}

// Families lists the six.
var Families = []Family{
	{
		"oscillatory", true, 9,
		func(a, u, x []float64) float64 { return math.Cos(2*math.Pi*u[0] + floats.Dot(a, x)) },
		func(a, u []float64) float64 {
			p := cmplx.Rect(1, 2*math.Pi*u[0])
			for _, rate := range a {
				p *= cmplx.Rect(2*math.Sin(rate/2)/rate, rate/2)
			}
			return real(p)
		},
	},
	product("product peak", true, 7.25,
		func(a, u, x float64) float64 { return 1 / (1/(a*a) + (x-u)*(x-u)) },
		func(a, u float64) float64 { return a * (math.Atan(a*(1-u)) + math.Atan(a*u)) }),
	{"corner peak", true, 1.85, func(a, _, x []float64) float64 { return math.Pow(1+floats.Dot(a, x), -float64(len(a)+1)) }, cornerPeakIntegral},
	product("gaussian", true, 7.03,
		func(a, u, x float64) float64 { return math.Exp(-a * a * (x - u) * (x - u)) },
		func(a, u float64) float64 { return math.SqrtPi / (2 * a) * (math.Erf(a*(1-u)) + math.Erf(a*u)) }),
	product("continuous", false, 20.4,
		func(a, u, x float64) float64 { return math.Exp(-a * math.Abs(x-u)) },
		func(a, u float64) float64 { return -(math.Expm1(-a*u) + math.Expm1(-a*(1-u))) / a }),
	{
		"discontinuous", false, 4.3,
		func(a, u, x []float64) float64 {
			if x[0] > u[0] || len(x) > 1 && x[1] > u[1] {
				return 0
			}
			return math.Exp(floats.Dot(a, x))
		},
		func(a, u []float64) float64 {
			p := 1.0
			for i, rate := range a {
				if i < 2 {
					p *= math.Expm1(rate*u[i]) / rate
				} else {
					p *= math.Expm1(rate) / rate
				}
			}
			return p
		},
	},
}

// cornerPeakIntegral writes s^−(d+1) as ∫ t^d·exp(−ts) dt / d!, which separates
// the axes. The usual sum over the corners cancels badly.
func cornerPeakIntegral(a, _ []float64) (sum float64) {
	for start := 0.0; start < 100; start++ {
		sum += quad.Fixed(func(t float64) float64 {
			p := math.Exp(-t)
			for i, rate := range a {
				p *= -math.Expm1(-t*rate) / (rate * float64(i+1))
			}
			return p
		}, start, start+1, 16, nil, 0)
	}
	return sum
}

// Draw returns the member of f that seed picks, and its integral.
func (f Family) Draw(dim int, seed uint64) (nestquad.Func, float64) {
	rng, a, u := rand.New(rand.NewPCG(seed, uint64(dim))), make([]float64, dim), make([]float64, dim)
	for i := range dim {
		a[i], u[i] = rng.Float64(), rng.Float64()
	}
	floats.Scale(f.Difficulty/floats.Sum(a), a)
	return func(x []float64) float64 { return f.value(a, u, x) }, f.integral(a, u)
}

// Cube returns the uniform measure on the unit cube.
func Cube(dim int) *measure.Joint {
	var spec measure.Spec
	for i := range dim {
		spec.Variables = append(spec.Variables, measure.Var(fmt.Sprint("x", i+1), measure.Uniform(measure.Const(0), measure.Const(1))))
	}
	joint, err := measure.New(spec)
	if err != nil {
		panic(err)
	}
	return joint
}
