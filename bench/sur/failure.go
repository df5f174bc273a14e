package main

import (
	"context"
	"fmt"
	"math"
	"time"

	"gonum.org/v1/gonum/floats"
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
				p := must(sur.Failure(context.Background(), must(measure.New(spec)), nestquad.Func(c.f), h, sur.Options{Budget: c.budget, Exact: true, Seed: uint64(s + 1)}))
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
