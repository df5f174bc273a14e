package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/nestquad/nestquad/gp"
	"github.com/nestquad/nestquad/kernels"
	"github.com/nestquad/nestquad/leverage"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/nkq"
	"github.com/nestquad/nestquad/points"
	"github.com/nestquad/nestquad/quad"
	"github.com/nestquad/nestquad/sur"
	"github.com/nestquad/nestquad/voi"
)

type call = func(context.Context) error

// A feature prepares a call, or a command line whose files go in dir, of a given size.
type feature struct {
	name    string
	sizes   [3]int
	library func(size int) call
	command func(size int, dir string) []string // nil if only the library has it
}

func failure[T any](_ T, err error) error { return err }

var (
	budgets = [3]int{256, 4096, 1 << 16}
	large   = [3]int{4096, 1 << 16, 1 << 20}
	rows    = [3]int{1000, 10000, 100000}
	runs    = [3]int{15, 40, 400}
	cube    = make([]measure.Base, 3)
	kernel  = kernels.Product{Family: kernels.Matern52, Lengthscales: []float64{0.8, 1.1, 2}}
)

var features = []feature{
	nested("auto", budgets, nkq.Options{}),
	nested("value at risk", budgets, nkq.Options{Statistic: nkq.Quantile(0.99)}, "--quantile", "0.99"),
	nested("nkq", large, nkq.Options{Method: nkq.NKQ}, "--method", "nkq"),
	nested("nkq independent", budgets, nkq.Options{Independent: true}, "--independent"),
	nested("mlkq", large, nkq.Options{Method: nkq.MLKQ}, "--method", "mlkq"),
	nested("nqmc", large, nkq.Options{Method: nkq.NQMC}, "--method", "nqmc"),
	nested("mlmc", large, nkq.Options{Method: nkq.MLMC}, "--method", "mlmc"),
	{"single integral", budgets, func(n int) call {
		m := load("shortfall")
		return func(ctx context.Context) error {
			return failure(quad.Integrate(ctx, m.Measure, m.G, quad.Options{Budget: n, Seed: 1}))
		}
	}, withBudget("run", "shortfall")},
	{"control variate", budgets, func(n int) call {
		m := load("shortfall")
		return func(ctx context.Context) error {
			return failure(quad.ControlVariate(ctx, m.Measure, m.G, quad.ControlOptions{Budget: n}))
		}
	}, nil},
	{"reweighting", [3]int{100, 1000, 10000}, func(n int) call {
		m := load("mast")
		x, y := simulate(m, n)
		return func(ctx context.Context) error {
			return failure(quad.Reweight(ctx, m.Measure, x, y, quad.DataOptions{Seed: 1}))
		}
	}, func(n int, dir string) []string {
		m := load("mast")
		x, y := simulate(m, n)
		return []string{"integrate", "--model", path("mast"), "--samples", save(dir, slices.Concat(m.Measure.Names(), m.Outputs), x, y), "--of", "usage"}
	}},
	{"stein", rows, func(n int) call {
		draws, scores, values := posterior(n)
		return func(ctx context.Context) error {
			return failure(quad.Stein(ctx, draws, scores, values, quad.SteinOptions{}))
		}
	}, func(n int, dir string) []string {
		draws, scores, values := posterior(n)
		return []string{"integrate", "--samples", save(dir, []string{"a", "b", "c", "h"}, draws, values), "--scores", save(dir, []string{"a", "b", "c"}, scores), "--of", "h"}
	}},
	{"node selection", [3]int{16, 128, 1280}, func(n int) call {
		candidates := points.Take(points.NewSobol(len(cube), 1), 0, 8192)
		return func(ctx context.Context) error {
			return failure(quad.Select(ctx, quad.Greedy(kernels.Embed(kernel, cube), candidates), n))
		}
	}, nil},
	weights(gp.Dense, [3]int{64, 512, 5120}),
	weights(gp.Nystrom, rows),
	weights(gp.Features, rows),
	weights(gp.Sparse, rows),
	{"leverage scores", rows, func(n int) call {
		x := points.Take(points.NewIID(len(cube), 1), 0, n)
		return func(ctx context.Context) error { return failure(leverage.Scores(ctx, kernel, x, 1e-6, 1)) }
	}, nil},
	{"evppi from a model", budgets, func(n int) call {
		return valueOfInformation(n, func(ctx context.Context, a *voi.Analysis) error { return failure(a.EVPPI(ctx, "attack", "waning")) })
	}, withBudget("evppi", "vaccine", "--of", "attack,waning")},
	{"evsi", budgets, func(n int) call {
		data := must(load("vaccine").StudyData(80))
		return valueOfInformation(n, func(ctx context.Context, a *voi.Analysis) error { return failure(a.EVSI(ctx, data...)) })
	}, withBudget("evsi", "vaccine", "--size", "80")},
	{"evppi from tables", rows, func(n int) call {
		m := load("vaccine")
		x, y := simulate(m, n)
		return func(ctx context.Context) error {
			a, err := voi.FromTable(ctx, voi.Table{Names: m.Measure.Names(), Parameters: x, Outcomes: y}, m.Decision())
			if err != nil {
				return err
			}
			return failure(a.EVPPI(ctx, "attack", "waning"))
		}
	}, func(n int, dir string) []string {
		m := load("vaccine")
		x, y := simulate(m, n)
		return []string{"evppi", "--params", save(dir, m.Measure.Names(), x), "--nb", save(dir, m.Outputs, y), "--of", "attack,waning"}
	}},
	optimum("ei", runs, sur.ExpectedImprovement{}),
	optimum("kg", runs, sur.KnowledgeGradient{}),
	optimum("iago", runs, sur.IAGO{}),
	optimum("lookahead", runs, sur.LookAhead{Method: nkq.NKQ}),
	{"failure", runs, func(n int) call {
		m := load("mast")
		return func(ctx context.Context) error {
			return failure(sur.Failure(ctx, m.Measure, m.G, sur.ProbabilityVariance{Level: 0.8}, sur.Options{Budget: n, Seed: 1, Exact: true}))
		}
	}, withBudget("failure", "mast", "--above", "0.8")},
}

func nested(name string, sizes [3]int, o nkq.Options, flags ...string) feature {
	return feature{name, sizes, func(n int) call {
		m := load("reservoir")
		problem := must(m.Problem(m.G))
		o.Budget, o.Seed = n, 1
		return func(ctx context.Context) error { return failure(nkq.Estimate(ctx, problem, o)) }
	}, withBudget("run", "reservoir", flags...)}
}

func weights(method gp.Method, sizes [3]int) feature {
	return feature{fmt.Sprint(method, " weights"), sizes, func(n int) call {
		nodes := points.Take(points.NewSobol(len(cube), 1), 0, n)
		return func(ctx context.Context) error {
			design, err := gp.NewDesign(ctx, nodes, gp.Prior{Kernel: kernel, Nugget: 1e-6 * float64(n)}, gp.Solver{Method: method})
			if err != nil {
				return err
			}
			return failure(design.Rule(ctx, cube))
		}
	}, nil}
}

func valueOfInformation(budget int, value func(context.Context, *voi.Analysis) error) call {
	m := load("vaccine")
	return func(ctx context.Context) error {
		a, err := voi.FromModel(ctx, m.Uncertain(m.G), m.Decision(), voi.Options{Budget: budget, Seed: 1})
		if err != nil {
			return err
		}
		return value(ctx, a)
	}
}

func optimum(criterion string, sizes [3]int, h sur.Optimizer) feature {
	return feature{"optimize " + criterion, sizes, func(n int) call {
		m := load("recipe")
		return func(ctx context.Context) error {
			return failure(sur.Optimize(ctx, m.Measure, m.G, h, sur.Options{Budget: n, Seed: 1, Exact: true}))
		}
	}, withBudget("optimize", "recipe", "--criterion", criterion)}
}
