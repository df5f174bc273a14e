package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/stat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/gp"
	"github.com/nestquad/nestquad/internal/report"
	"github.com/nestquad/nestquad/nkq"
	"github.com/nestquad/nestquad/points"
)

type compareFlags struct {
	model   modelFlags
	kernel  kernelFlags
	methods []string
	repeats countFlag
	exact   float64
	equal   bool
	plot    string
}

func newCompareCommand(a *app) *cobra.Command {
	f := compareFlags{repeats: 10}
	cmd := &cobra.Command{
		Use:   "compare MODEL",
		Short: "Measure each method's error against its cost",
		Long: `Compare runs each method at budgets of 64, 256, 1024, … evaluations, and fits the
exponent r in cost ∝ error^−r. --budget is the largest of them. With a simulator it
is instead the total that the whole comparison may spend.`,
		Example: `  nestquad compare examples/option-shock.yaml --exact 3.0736514097 --plot errors.png`,
		Args:    oneModel,
		RunE:    func(cmd *cobra.Command, args []string) error { return f.run(cmd, a, args[0]) },
	}
	f.model.register(cmd)
	f.kernel.register(cmd)
	flags := cmd.Flags()
	flags.StringSliceVar(&f.methods, "methods", []string{"nmc", "nqmc", "mlmc", "nkq", "mlkq", "auto"}, "the methods to compare")
	flags.Var(&f.repeats, "repeats", "runs of each method at each budget")
	flags.Float64Var(&f.exact, "exact", 0, "the true value (default: from a much larger run)")
	flags.BoolVar(&f.equal, "equal-split", false, "give nmc, nqmc and nkq as many inner nodes as outer ones (default with --stage2 paper)")
	flags.StringVar(&f.plot, "plot", "", "draw error against evaluations and seconds to this .svg or .png `file`")
	return cmd
}

// A comparison is one method's runs at one budget. Result is the first of them.
type comparison struct {
	nestquad.Result
	Budget    int      `json:"budget"`
	Repeats   int      `json:"repeats"`
	Reference float64  `json:"reference"`
	Error     float64  `json:"rmse"`
	Covered   float64  `json:"covered"`
	Seconds   float64  `json:"seconds"`       // for one run, on average
	Exponent  *float64 `json:"cost_exponent"` // of the method, over all budgets
}

const (
	smallestCompared = 64
	mostRepeats      = 10000
	// referenceFactor is how much larger the run is that stands in for the exact value.
	referenceFactor = 16
)

// cost is the evaluations in all the runs up to the largest budget.
func (f *compareFlags) cost(largest int) int {
	return len(f.methods) * int(f.repeats) * (4*largest - smallestCompared) / 3
}

// plan returns each method's options, and the budgets.
func (f *compareFlags) plan(cmd *cobra.Command) (methods []nkq.Options, budgets []int, err error) {
	steered, err := f.kernel.options(cmd)
	if err != nil {
		return nil, nil, err
	}
	if !cmd.Flags().Changed("equal-split") {
		f.equal = steered.Stage2 == nkq.Paper
	}
	for _, name := range f.methods {
		o := nkq.Options{Solver: steered.Solver}
		method, err := nkq.ParseMethod(name)
		if err != nil {
			return nil, nil, err
		}
		if method == nkq.NKQ || method == nkq.MLKQ {
			o = steered
			o.Independent = o.Independent && method == nkq.NKQ
		}
		o.Method = method
		methods = append(methods, o)
	}
	if len(methods) == 0 || math.IsNaN(f.exact) || math.IsInf(f.exact, 0) {
		return nil, nil, nestquad.BadInput("--exact must be a finite number, and --methods must name at least one method")
	}
	limit, err := f.model.budget(false, 0)
	if err != nil {
		return nil, nil, err
	}
	if limit > nkq.MaxNodes || f.repeats > mostRepeats {
		return nil, nil, nestquad.BadInput("compare takes a --budget of at most %d, and at most %d --repeats", nkq.MaxNodes, mostRepeats)
	}
	cost := func(budget int) int {
		switch {
		case !f.model.simulator.named():
			return budget
		case cmd.Flags().Changed("exact"):
			return f.cost(budget)
		}
		return f.cost(budget) + referenceFactor*budget
	}
	for budget := smallestCompared; cost(budget) <= limit; budget *= 4 {
		budgets = append(budgets, budget)
	}
	switch {
	case len(budgets) < 2:
		return nil, nil, nestquad.BadInput("a comparison needs two budgets, and so a --budget of at least %d", cost(4*smallestCompared))
	case f.plot != "":
		err = report.CheckPlotPath(f.plot)
	}
	return methods, budgets, err
}

func (f *compareFlags) run(cmd *cobra.Command, a *app, path string) error {
	methods, budgets, err := f.plan(cmd)
	if err != nil {
		return err
	}
	ctx := cmd.Context()
	m, err := f.model.open(ctx, a, path)
	if err != nil {
		return err
	}
	if m.Measure.OuterDim() == 0 {
		return nestquad.BadInput("%s has no outer variables, and compare is for nested expectations; add \"outer: [name]\"", path)
	}
	problem, err := m.Problem(m.G)
	if err != nil {
		return err
	}
	if !cmd.Flags().Changed("exact") {
		reference, err := nkq.Estimate(ctx, problem, nkq.Options{
			Budget: min(referenceFactor*budgets[len(budgets)-1], nkq.MaxNodes), Seed: points.Split(a.seed),
			Solver: gp.Solver{MaxMemory: int64(f.kernel.memory)}, Progress: m.Progress,
		})
		if err != nil {
			return err
		}
		value, span := report.Estimate(reference.Estimate, reference.Interval)
		a.caution(fmt.Sprintf("without --exact, errors are measured against %s (interval: %s), from auto with %d evaluations; errors smaller than that interval mean nothing", value, span, reference.Evaluations))
		f.exact = reference.Estimate
	}
	var curves [][]comparison
	spent := 0
	for _, o := range methods {
		var curve []comparison
		for _, budget := range budgets {
			c, err := f.measure(ctx, problem, o, budget, a.seed)
			spent += int(f.repeats) * budget
			if m.Progress(spent, f.cost(budgets[len(budgets)-1])); errors.Is(err, nkq.ErrUndefined) {
				a.caution(fmt.Sprintf("%v at %d evaluations is left out: %v", o.Method, budget, err))
				continue
			} else if err != nil {
				return err
			}
			curve = append(curve, c)
		}
		if curve != nil {
			curves = append(curves, withExponent(curve))
		}
	}
	if curves == nil {
		return nestquad.BadInput("no method could estimate %s; check that f is defined at the inner expectations", path)
	}
	if err := printComparison(a, curves); err != nil || f.plot == "" {
		return err
	}
	return plotComparison(f.plot, curves)
}

func (f *compareFlags) measure(ctx context.Context, problem nkq.Problem, o nkq.Options, budget int, seed uint64) (comparison, error) {
	o.Budget = budget
	if f.equal && (o.Method == nkq.NMC || o.Method == nkq.NQMC || o.Method == nkq.NKQ) {
		o.Inner = int(math.Sqrt(float64(budget)))
	}
	c := comparison{Budget: budget, Repeats: int(f.repeats), Reference: f.exact}
	start, covered := time.Now(), 0
	for repeat := range c.Repeats {
		o.Seed = seed + uint64(repeat)
		result, err := nkq.Estimate(ctx, problem, o)
		if err != nil {
			return c, err
		}
		if repeat == 0 {
			c.Result = result.Result
		}
		if result.Interval.Contains(f.exact) {
			covered++
		}
		c.Error = math.Hypot(c.Error, (result.Estimate-f.exact)/math.Sqrt(float64(c.Repeats)))
	}
	c.Covered, c.Seconds = float64(covered)/float64(c.Repeats), time.Since(start).Seconds()/float64(c.Repeats)
	return c, nil
}

// withExponent fits log error against log cost. An error that does not fall has no exponent.
func withExponent(curve []comparison) []comparison {
	var costs, errs []float64
	for _, c := range curve {
		costs, errs = append(costs, math.Log(float64(c.Budget))), append(errs, math.Log(c.Error))
	}
	if _, slope := stat.LinearRegression(costs, errs, nil, false); slope < 0 {
		for i := range curve {
			curve[i].Exponent = new(-1 / slope)
		}
	}
	return curve
}
