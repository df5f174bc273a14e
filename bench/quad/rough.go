package main

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/nestquad/nestquad/internal/genz"
	"github.com/nestquad/nestquad/measure"
)

// rough measures Integrate on jumps and kinks of the kinds that decision models have.
func rough() {
	above := distuv.UnitNormal.Survival
	runKinds([]kind{
		{"franchise", repeated(3, measure.LogNormal(0, 0.5)), // a loss is paid in full past a threshold
			func(x, _ []float64, c float64) float64 { return x[0] * x[1] * x[2] * step(x[0]*x[1]-2*c) },
			func(_ []float64, c float64) float64 {
				return math.Exp(0.375) * above((math.Log(2*c)-0.5)/math.Sqrt(0.5))
			}},
		{"series system", repeated(4, measure.Exponential(1)),
			func(x, _ []float64, c float64) float64 { return step(c/2 - floats.Min(x)) },
			func(_ []float64, c float64) float64 { return -math.Expm1(-2 * c) }},
		{"rare overload", normal(6),
			func(x, a []float64, c float64) float64 { return step(floats.Dot(a, x) - 1 - c) },
			func(_ []float64, c float64) float64 { return above(1 + c) }},
		{"corridor", normal(3),
			func(x, a []float64, c float64) float64 { return (2 + x[0]) * step(c-math.Abs(floats.Dot(a, x))) },
			func(_ []float64, c float64) float64 { return 2 - 4*above(c) }},
		{"late penalty", repeated(3, measure.Gamma(2, 1)), // a jump between two smooth parts
			func(x, _ []float64, c float64) float64 { return math.Sqrt(floats.Sum(x)) + step(floats.Sum(x)-10*c) },
			func(_ []float64, c float64) float64 {
				return math.Gamma(6.5)/120 + distuv.Gamma{Alpha: 6, Beta: 1}.Survival(10*c)
			}},
		{"two regimes", normal(4),
			func(x, a []float64, c float64) float64 {
				return math.Cos(x[1]) + math.Exp(x[0]/2)*step(floats.Dot(a, x)-c)
			},
			func(a []float64, c float64) float64 { return math.Exp(-0.5) + math.Exp(0.125)*above(c-a[0]/2) }},
		{"tariff bands", genz.Cube(2),
			func(x, _ []float64, c float64) float64 { return math.Floor(3*x[0]+c) * math.Exp(x[1]) },
			func(_ []float64, c float64) float64 { return (1 + c) * (math.E - 1) }},
		{"insured layer", normal(5),
			func(x, a []float64, c float64) float64 { return min(max(floats.Dot(a, x)-c, 0), 1) },
			func(_ []float64, c float64) float64 { return normalExcess(c) - normalExcess(c+1) }},
		{"better of two", normal(3),
			func(x, a []float64, c float64) float64 { return max(x[0]*x[0]+c, x[0]*x[0]+floats.Dot(a, x)) },
			func(_ []float64, c float64) float64 { return 1 + c + normalExcess(c) }},
	})
}

// normalExcess is E max(Z − c, 0).
func normalExcess(c float64) float64 {
	return distuv.UnitNormal.Prob(c) - c*distuv.UnitNormal.Survival(c)
}
