package main

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/internal/report"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/nkq"
	"github.com/nestquad/nestquad/sur"
)

type optimizeFlags struct {
	designFlags
	criterion, method string
	maximize          bool
}

func newOptimizeCommand(a *app) *cobra.Command {
	var f optimizeFlags
	cmd := &cobra.Command{
		Use:     "optimize MODEL --budget B",
		Aliases: []string{"optimise"},
		Short:   "Minimise a model's output over the box of its uniform variables",
		Long: `Optimize searches the box of the model's uniform variables. Any other variables are
drawn afresh for each evaluation, so the objective is the output's mean over them.`,
		Example: `  nestquad optimize examples/design/branin.yaml --budget 40 --plot branin.svg
  nestquad optimize examples/design/newsvendor.yaml --budget 80 --maximize`,
		Args: oneModel,
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, a, args[0]) },
	}
	f.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.criterion, "criterion", "", "ei, kg, iago or lookahead (default: ei if the output is known to have no noise, else kg)")
	flags.StringVar(&f.method, "method", "nkq", "how lookahead integrates: nkq, nmc, nqmc or mlmc")
	flags.BoolVar(&f.maximize, "maximize", false, "seek the largest value")
	flags.BoolVar(&f.maximize, "maximise", false, "")
	flags.Lookup("maximise").Hidden = true
	return cmd
}

// optimizer returns the criterion that was named, or nil for the default.
func (f *optimizeFlags) optimizer(cmd *cobra.Command) (sur.Optimizer, error) {
	name := strings.ToLower(f.criterion)
	if cmd.Flags().Changed("method") && name != "lookahead" {
		return nil, nestquad.BadInput("--method needs --criterion lookahead")
	}
	switch name {
	case "":
		return nil, nil
	case "ei":
		return sur.ExpectedImprovement{Maximize: f.maximize}, nil
	case "kg":
		return sur.KnowledgeGradient{Maximize: f.maximize}, nil
	case "iago":
		return sur.IAGO{Maximize: f.maximize}, nil
	case "lookahead":
		method, err := nkq.ParseMethod(f.method)
		return sur.LookAhead{Maximize: f.maximize, Method: method}, err
	}
	return nil, nestquad.BadInput("unknown criterion %q; the criteria are ei, kg, iago and lookahead", f.criterion)
}

func (f *optimizeFlags) run(cmd *cobra.Command, a *app, path string) error {
	h, err := f.optimizer(cmd)
	if err != nil {
		return err
	}
	m, options, err := f.open(cmd, a, path)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(m.Measure.Infos(), func(v measure.Info) bool { return v.Law != "uniform" }) {
		options.Exact = false
	}
	if h == nil && options.Exact {
		h = sur.ExpectedImprovement{Maximize: f.maximize}
	} else if h == nil {
		h = sur.KnowledgeGradient{Maximize: f.maximize}
	}
	best, err := sur.Optimize(cmd.Context(), m.Measure, m.G, h, options)
	if err != nil {
		return err
	}
	place := make([]string, len(best.X))
	for i, v := range best.X {
		// A narrow range far from zero needs more digits.
		tried, digits := mat.Col(nil, i, best.Points), 7
		if span := floats.Max(tried) - floats.Min(tried); span > 0 && math.Abs(v) > span {
			digits += int(math.Log10(math.Abs(v) / span))
		}
		place[i] = fmt.Sprintf("%s = %s", best.Names[i], report.Significant(v, min(digits, 17)))
	}
	if err := a.printResult(best.Result, &best, nestquad.Choice{Name: "at", Value: strings.Join(place, ", ")}); err != nil {
		return err
	}
	return f.draw(designPicture{model: m, study: best.Study, optimum: &best})
}
