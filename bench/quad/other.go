package main

import (
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/internal/genz"
	"github.com/nestquad/nestquad/measure"
)

func repeated(dim int, d measure.Distribution) *measure.Joint {
	var spec measure.Spec
	for i := range dim {
		spec.Variables = append(spec.Variables, measure.Var(fmt.Sprint("x", i), d))
	}
	return must(measure.New(spec))
}

func step(x float64) float64 { return math.Copysign(0.5, x) + 0.5 }

func normal(dim int) *measure.Joint { return repeated(dim, measure.Normal(0, 1)) }

// A kind is a family of integrands, each with a random unit vector a and a random level c between 0.2 and 0.8.
type kind struct {
	name  string
	joint *measure.Joint
	g     func(x, a []float64, c float64) float64
	exact func(a []float64, c float64) float64
}

// other measures Integrate on kinds of problem that Genz's families leave out.
func other() {
	above := distuv.UnitNormal.Survival
	runKinds([]kind{
		{"cosine of normals", normal(4),
			func(x, a []float64, c float64) float64 { return math.Cos(c + floats.Dot(a, x)) },
			func(_ []float64, c float64) float64 { return math.Cos(c) * math.Exp(-0.5) }},
		{"two lognormals", normal(3),
			func(x, a []float64, c float64) float64 { return math.Exp(floats.Dot(a, x)) - math.Exp(c*x[0])/2 },
			func(_ []float64, c float64) float64 { return math.Exp(0.5) - math.Exp(c*c/2)/2 }},
		{"call option", normal(4),
			func(x, a []float64, c float64) float64 { return max(0, math.Exp(floats.Dot(a, x)/2)-math.Exp(c/2)) },
			func(_ []float64, c float64) float64 { return math.Exp(0.125)*above(c-0.5) - math.Exp(c/2)*above(c) }},
		{"digital option", normal(4),
			func(x, a []float64, c float64) float64 { return math.Exp(x[0]/2) * step(floats.Dot(a, x)-c) },
			func(a []float64, c float64) float64 { return math.Exp(0.125) * above(c-a[0]/2) }},
		{"ball", normal(3),
			func(x, _ []float64, c float64) float64 { return step(6*c - floats.Dot(x, x)) },
			func(_ []float64, c float64) float64 { return distuv.ChiSquared{K: 3}.CDF(6 * c) }},
		{"wavy edge", genz.Cube(2),
			func(x, _ []float64, c float64) float64 { return step(c + 0.15*math.Sin(2*math.Pi*x[0]) - x[1]) },
			func(_ []float64, c float64) float64 { return c }},
		{"step on a slope", genz.Cube(3),
			func(x, a []float64, c float64) float64 { return 2 + floats.Dot(a, x) + step(x[0]-c)*x[1] },
			func(a []float64, c float64) float64 { return 2 + floats.Sum(a)/2 + (1-c)/2 }},
		{"singular edge", genz.Cube(2),
			func(x, _ []float64, c float64) float64 { return math.Pow(x[0], -c/2) + x[1] },
			func(_ []float64, c float64) float64 { return 1/(1-c/2) + 0.5 }},
		{"largest of four", genz.Cube(4),
			func(x, _ []float64, c float64) float64 { return math.Pow(floats.Max(x), 1+c) },
			func(_ []float64, c float64) float64 { return 4 / (5 + c) }},
		{"gamma sum", repeated(3, measure.Gamma(2, 1)),
			func(x, _ []float64, c float64) float64 { return math.Pow(floats.Sum(x), c) },
			func(_ []float64, c float64) float64 { return math.Gamma(6+c) / 120 }},
		{"thirty inputs", genz.Cube(30),
			func(x, _ []float64, c float64) float64 {
				p := 1.0
				for i, v := range x {
					p *= 1 + 4*c*(v*v-1./3)/float64((i+1)*(i+1))
				}
				return p
			},
			func([]float64, float64) float64 { return 1 }},
	})
}

func runKinds(kinds []kind) {
	printHeader()
	var all tally
	for _, budget := range []int{256, 4096} {
		for _, c := range kinds {
			all.merge(runCase(c.name, c.joint, budget, func(seed uint64) (nestquad.Func, float64) {
				rng := rand.New(rand.NewPCG(seed, 0))
				a, level := normals(rng, len(c.joint.Bases()), 1), 0.2+0.6*rng.Float64()
				floats.Scale(1/floats.Norm(a, 2), a)
				return func(x []float64) float64 { return c.g(x, a, level) }, c.exact(a, level)
			}))
		}
	}
	all.print("  ALL")
}
