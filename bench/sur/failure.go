package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/sur"
)

// A system fails where f is above level.
type system struct {
	name         string
	dim, budget  int
	law          measure.Distribution
	f            func(x []float64) float64
	level, exact float64
}

var normal = measure.Normal(0, 1)

var systems = []system{
	{"four branches", 2, 60, normal, func(x []float64) float64 {
		u, v := (x[0]+x[1])/math.Sqrt2, (x[0]-x[1])/math.Sqrt2
		return max(math.Abs(u)-3-0.2*v*v, math.Sqrt2*(math.Abs(v)-3))
	}, 0, 4.4573e-3},
	{"sphere", 3, 60, normal, func(x []float64) float64 { return floats.Norm(x, 2) }, 4.5, distuv.ChiSquared{K: 3}.Survival(4.5 * 4.5)},
	{"largest of four", 4, 100, normal, floats.Max, 3, 1 - math.Pow(distuv.UnitNormal.CDF(3), 4)},
	{"load over strength", 2, 30, measure.LogNormal(0, 0.3), func(x []float64) float64 { return x[0] / x[1] }, 8, distuv.UnitNormal.Survival(math.Log(8) / (0.3 * math.Sqrt2))},
	{"sum of ten", 10, 100, measure.Exponential(1), floats.Sum, 22, distuv.Gamma{Alpha: 10, Beta: 1}.Survival(22)},
	{"corner", 3, 40, measure.Uniform(0, 1), floats.Prod, 0.7, distuv.Gamma{Alpha: 3, Beta: 1}.CDF(-math.Log(0.7))},
	{"common", 5, 40, normal, func(x []float64) float64 { return floats.Dot(x, x) }, 9, distuv.ChiSquared{K: 5}.Survival(9)},
	{"parabola", 2, 40, normal, func(x []float64) float64 { return x[1] + square(x[0]-0.1)/2 }, 5, overNormal(func(z float64) float64 { return tail(5 - square(z-0.1)/2) })},
	{"product", 2, 40, normal, floats.Prod, 9, overNormal(func(z float64) float64 { return tail(9 / math.Abs(z)) })},
	{"unequal modes", 3, 60, normal, func(x []float64) float64 { return max(x[0]-3.3, 20*(x[1]-3.5), (-x[2]-3.2)/5) }, 0, 1 - tail(-3.3)*tail(-3.5)*tail(-3.2)},
	{"least of three", 3, 60, normal, floats.Min, 1.5, math.Pow(tail(1.5), 3)},
	{"ripples", 2, 100, normal, func(x []float64) float64 { return x[1] + math.Sin(5*x[0]) }, 3, overNormal(func(z float64) float64 { return tail(3 - math.Sin(5*z)) })},
	{"two islands", 2, 60, measure.Uniform(0, 1), func(x []float64) float64 {
		return max(math.Exp(-(square(x[0]-0.2)+square(x[1]-0.3))/0.02), math.Exp(-(square(x[0]-0.8)+square(x[1]-0.7))/0.01))
	}, 0.5, 0.03 * math.Pi * math.Ln2},
	{"pass or fail", 2, 80, normal, func(x []float64) float64 { return max(0, math.Copysign(1, x[0]+x[1]-3)) }, 0.5, tail(3 / math.Sqrt2)},
	{"jump", 2, 60, normal, func(x []float64) float64 { return x[0] + max(0, math.Copysign(2, x[1]-1)) }, 4, tail(1)*tail(2) + tail(-1)*tail(4)},
	{"counts", 3, 60, measure.Poisson(2), floats.Sum, 13.5, distuv.Poisson{Lambda: 6}.Survival(13)},
	{"two of twenty", 20, 100, normal, func(x []float64) float64 { return x[3] + square(x[11])/4 }, 4, overNormal(func(z float64) float64 { return tail(4 - z*z/4) })},
	{"shortest life", 4, 80, measure.Exponential(1), func(x []float64) float64 { return -floats.Min(x) }, -1e-3, -math.Expm1(-4e-3)},
	{"large level", 3, 40, normal, func(x []float64) float64 { return 1e6 + math.Exp(x[0]+x[1]+x[2]) }, 1e6 + math.Exp(6), tail(6 / math.Sqrt(3))},
	{"noisy", 2, 80, normal, func(x []float64) float64 { return x[0] + square(x[1])/4 + 0.2*chance.NormFloat64() }, 3, overNormal(func(z float64) float64 { return tail(3 - z*z/4) })},
}

var (
	tail   = distuv.UnitNormal.Survival
	chance = rand.New(rand.NewPCG(1, 2))
)

func overNormal(f func(z float64) float64) float64 {
	return quad.Fixed(func(z float64) float64 { return f(z) * distuv.UnitNormal.Prob(z) }, -9, 9, 1000, nil, 0)
}

func failureStudy() {
	fmt.Fprintln(table, "system\tprobability\tevaluations\tcriterion\tmedian error\tmedian half-width\tcovered\tseconds")
	for _, c := range systems {
		var spec measure.Spec
		for i := range c.dim {
			spec.Variables = append(spec.Variables, measure.Var(fmt.Sprint("x", i), c.law))
		}
		for _, h := range []sur.Excursion{sur.ProbabilityVariance{Level: c.level}, sur.Misclassification{Level: c.level}} {
			if !wanted(c.name, h) {
				continue
			}
			var errors, widths []float64
			covered, start := 0, time.Now()
			for s := range *seeds {
				p := must(sur.Failure(context.Background(), must(measure.New(spec)), nestquad.Func(c.f), h, sur.Options{Budget: c.budget, Seed: *first + uint64(s)}))
				errors, widths = append(errors, math.Abs(p.Estimate/c.exact-1)), append(widths, p.Interval.HalfWidth()/c.exact)
				if p.Interval.Contains(c.exact) {
					covered++
				}
			}
			fmt.Fprintf(table, "%s\t%.3g\t%d\t%v\t%.2f%%\t%.2f%%\t%d/%d\t%.2f\n", c.name, c.exact, c.budget, h,
				100*median(errors), 100*median(widths), covered, *seeds, time.Since(start).Seconds()/float64(*seeds))
		}
	}
}
