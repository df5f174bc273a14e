package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/nkq"
	"github.com/nestquad/nestquad/sur"
)

func optimizeStudy() {
	fmt.Fprintln(table, "function\tevaluations\tcriterion\tmedian regret\tupper quartile\tseconds")
	for k, o := range []objective{branin, hartmann, camel, goldsteinPrice, rosenbrock} {
		for _, h := range []sur.Optimizer{sur.ExpectedImprovement{}, sur.KnowledgeGradient{}, sur.IAGO{}, sur.LookAhead{}} {
			if !wanted(o.name, h) || k > 1 && h != (sur.ExpectedImprovement{}) {
				continue
			}
			regrets, start := make([]float64, *seeds), time.Now()
			for s := range regrets {
				best := must(sur.Optimize(context.Background(), o.box, nestquad.Func(o.f), h, sur.Options{Budget: o.budget, Exact: true, Seed: *first + uint64(s)}))
				regrets[s] = best.Estimate - o.minimum
			}
			fmt.Fprintf(table, "%s\t%d\t%v\t%.2g\t%.2g\t%.2f\n", o.name, o.budget, h, median(regrets), quantile(0.75, regrets), time.Since(start).Seconds()/float64(*seeds))
		}
	}
}

// noiseStudy scores the true value at the recommended point. Both criteria see the same starts and noise.
func noiseStudy() {
	fmt.Fprintln(table, "function\tnoise sd\tevaluations\tcriterion\tmedian regret\tmean regret\tcovered")
	for _, c := range []struct {
		objective
		sd     float64
		budget int
	}{{branin, 5, 60}, {camel, 0.5, 60}, {ackley, 2, 60}, {hartmann, 0.2, 100}} {
		for _, h := range []sur.Optimizer{sur.ExpectedImprovement{}, sur.KnowledgeGradient{}} {
			if !wanted(c.name, h) {
				continue
			}
			regrets, covered := make([]float64, *seeds), 0
			for s := range regrets {
				random := rand.New(rand.NewPCG(uint64(s), 7))
				g := nestquad.Func(func(x []float64) float64 { return c.f(x) + c.sd*random.NormFloat64() })
				best := must(sur.Optimize(context.Background(), c.box, g, h, sur.Options{Budget: c.budget, Seed: *first + uint64(s)}))
				if regrets[s] = c.f(best.X) - c.minimum; best.Interval.Contains(c.f(best.X)) {
					covered++
				}
			}
			mean, sd := stat.MeanStdDev(regrets, nil)
			fmt.Fprintf(table, "%s\t%g\t%d\t%v\t%.2g\t%.2g ± %.2g\t%d/%d\n", c.name, c.sd, c.budget, h, median(regrets), mean, sd/math.Sqrt(float64(*seeds)), covered, *seeds)
		}
	}
}

// regretStudy gives each method the same number of nodes.
func regretStudy() {
	const marks = 3
	fmt.Fprintln(table, "function\tmethod\tevaluations: median regret, seconds\t\t")
	for _, o := range []objective{ackley, dropWave, cosine8} {
		for _, method := range []nkq.Method{nkq.Auto, nkq.NKQ, nkq.NQMC, nkq.NMC, nkq.MLMC} {
			var h sur.Optimizer = sur.LookAhead{Method: method}
			name := method.String()
			if method == nkq.Auto {
				h, name = sur.ExpectedImprovement{}, "one step"
			}
			if !wanted(o.name, name) {
				continue
			}
			var regrets, seconds [marks][]float64
			count := func(mark int) int { return o.budget * (mark + 2) / (marks + 1) }
			for s := range *seeds {
				var times []float64
				start := time.Now()
				g := nestquad.Func(func(x []float64) float64 {
					times = append(times, time.Since(start).Seconds())
					return o.f(x)
				})
				best := must(sur.Optimize(context.Background(), o.box, g, h, sur.Options{Budget: o.budget, Batch: 2, Exact: true, Seed: *first + uint64(s)}))
				for k := range marks {
					regrets[k], seconds[k] = append(regrets[k], floats.Min(best.Values[:count(k)])-o.minimum), append(seconds[k], times[count(k)-1])
				}
			}
			fmt.Fprintf(table, "%s\t%s", o.name, name)
			for k := range marks {
				fmt.Fprintf(table, "\t%d: %.2g, %.2f s", count(k), median(regrets[k]), median(seconds[k]))
			}
			fmt.Fprintln(table)
		}
	}
}
