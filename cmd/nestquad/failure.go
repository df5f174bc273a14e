package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/sur"
)

type failureFlags struct {
	designFlags
	criterion string
	level     float64
}

func newFailureCommand(a *app) *cobra.Command {
	var f failureFlags
	cmd := &cobra.Command{
		Use:     "failure MODEL --above LEVEL --budget B",
		Short:   "Estimate the probability that a model's output passes a level",
		Example: "  nestquad failure examples/design/four-branches.yaml --above 0 --budget 60 --plot branches.svg",
		Args:    oneModel,
		RunE:    func(cmd *cobra.Command, args []string) error { return f.run(cmd, a, args[0]) },
	}
	f.register(cmd)
	flags := cmd.Flags()
	flags.Lookup("batch").Usage = "points to choose and evaluate at a time (default 1)"
	flags.StringVar(&f.criterion, "criterion", "variance", "variance, for the probability, or misclassification, for the set of failures")
	flags.Float64Var(&f.level, "above", 0, "failure is an output above this `level`")
	flags.Float64Var(&f.level, "below", 0, "failure is an output at or below this `level`")
	cmd.MarkFlagsMutuallyExclusive("above", "below")
	return cmd
}

func (f *failureFlags) run(cmd *cobra.Command, a *app, path string) error {
	below, relation := cmd.Flags().Changed("below"), ">"
	if below {
		relation = "≤"
	} else if !cmd.Flags().Changed("above") {
		return nestquad.BadInput("say what counts as failure, with --above LEVEL or --below LEVEL")
	}
	h, ok := map[string]sur.Excursion{
		"variance":          sur.ProbabilityVariance{Level: f.level, Below: below},
		"misclassification": sur.Misclassification{Level: f.level, Below: below},
	}[strings.ToLower(f.criterion)]
	if !ok {
		return nestquad.BadInput("unknown criterion %q; the criteria are variance and misclassification", f.criterion)
	}
	m, options, err := f.open(cmd, a, path)
	if err != nil {
		return err
	}
	p, err := sur.Failure(cmd.Context(), m.Measure, m.G, h, options)
	if err != nil {
		return err
	}
	if err := a.printResult(p.Result, &p, nestquad.Choice{Name: "event", Value: fmt.Sprintf("%s %s %v", m.Outputs[0], relation, f.level)}); err != nil {
		return err
	}
	return f.draw(designPicture{model: m, study: p.Study, probability: &p})
}
