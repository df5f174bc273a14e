package main

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/internal/table"
	"github.com/nestquad/nestquad/voi"
)

// tableFlags name the files of a finished probabilistic sensitivity analysis.
type tableFlags struct{ params, nb, costs, effects string }

func (t *tableFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&t.params, "params", "", "`file` of parameters, with a row for each simulation")
	cmd.Flags().StringVar(&t.nb, "nb", "", "`file` of net benefits, with a column for each option or one incremental column")
	cmd.Flags().StringVar(&t.costs, "costs", "", "`file` of costs, laid out as for --nb")
	cmd.Flags().StringVar(&t.effects, "effects", "", "`file` of effects, laid out as for --nb")
}

func (t *tableFlags) given() bool { return *t != tableFlags{} }

// paths returns the parameters' file and then the outcomes'.
func (t *tableFlags) paths(cmd *cobra.Command, q *inquiry) (paths []string, err error) {
	var forModels cobra.Command
	new(modelFlags).register(&forModels)
	new(memoryFlag).register(&forModels)
	forModels.Flags().VisitAll(func(flag *pflag.Flag) {
		if cmd.Flags().Changed(flag.Name) {
			err = nestquad.BadInput("--%s applies to a MODEL, not to tables", flag.Name)
		}
	})
	switch q.source = t.params; {
	case err != nil:
		return nil, err
	case t.params != "" && t.nb == "" && t.costs != "" && t.effects != "":
		return []string{t.params, t.costs, t.effects}, q.price()
	case t.params == "" || t.nb == "" || t.costs != "" || t.effects != "":
		return nil, nestquad.BadInput("give --params FILE with either --nb FILE, or --costs FILE --effects FILE --wtp W")
	case q.wtps != nil:
		return nil, nestquad.BadInput("net benefits already hold a willingness to pay; to choose another, give --costs and --effects in place of --nb")
	}
	return []string{t.params, t.nb}, nil
}

func (t *tableFlags) analyse(cmd *cobra.Command, a *app, q *inquiry) error {
	paths, err := t.paths(cmd, q)
	if err != nil {
		return err
	}
	tables := make([]*table.Table, len(paths))
	for i, path := range paths {
		if tables[i], err = a.readTable(path, table.Options{}); err != nil {
			return err
		}
	}
	if err := table.SameRows(tables...); err != nil {
		return err
	}
	parameters := tables[0]
	for _, group := range q.groups {
		for k, name := range group {
			column, err := parameters.Index(name)
			if err != nil {
				return err
			}
			group[k] = parameters.Names[column]
		}
	}
	outcomes, decision := tables[1].Data, voi.NetBenefits(tables[1].Names...)
	if len(tables) == 3 {
		options, err := pairOptions(tables[1], tables[2])
		if err != nil {
			return err
		}
		outcomes, decision = new(mat.Dense), voi.CostEffectiveness(options, q.grid[0], q.grid[1:]...)
		outcomes.Augment(tables[1].Data, tables[2].Data)
	}
	q.analysis, err = voi.FromTable(cmd.Context(), voi.Table{Names: parameters.Names, Parameters: parameters.Data, Outcomes: outcomes}, decision)
	return err
}

// pairOptions matches costs to effects by name, or by what is left of the names
// without the words that a whole file shares, as in cost_old and qaly_old. Failing
// that it matches them by position.
func pairOptions(costs, effects *table.Table) ([]voi.Option, error) {
	count := len(costs.Names)
	if len(effects.Names) != count {
		return nil, nestquad.BadInput("%s has %d columns %.60q but %s has %d %.60q; each needs one for each option",
			costs.Source, count, costs.Names, effects.Source, len(effects.Names), effects.Names)
	}
	names, others := distinguishing(costs.Names), distinguishing(effects.Names)
	options, places := make([]voi.Option, count), make([]int, count)
	for k, name := range names {
		places[k] = slices.IndexFunc(others, func(other string) bool { return strings.EqualFold(name, other) })
	}
	sorted := slices.Sorted(slices.Values(places))
	byName := sorted[0] == 0 && len(slices.Compact(sorted)) == count
	for k, name := range names {
		switch place := places[k]; {
		case !byName && place >= 0 && place != k:
			return nil, nestquad.BadInput("%s has the options %.60q but %s has %.60q; give them the same names, or the same order",
				costs.Source, costs.Names, effects.Source, effects.Names)
		case !byName:
			places[k], name = k, costs.Names[k]
		case strings.EqualFold(costs.Names[k], effects.Names[place]):
			name = costs.Names[k]
		case name == "":
			name = "intervention"
		case unicode.IsDigit(rune(name[0])):
			name = "option " + name
		}
		options[k] = voi.Option{Name: name, Cost: k, Effect: count + places[k]}
	}
	return options, nil
}

// distinguishing returns each name without the words and numbers that all of them hold.
func distinguishing(names []string) []string {
	word := regexp.MustCompile(`\pL+|\pN+`)
	words, rests := make([][]string, len(names)), make([]string, len(names))
	for k, name := range names {
		words[k] = word.FindAllString(name, -1)
	}
	for k := range names {
		rests[k] = strings.Join(slices.DeleteFunc(slices.Clone(words[k]), func(w string) bool {
			return !slices.ContainsFunc(words, func(other []string) bool { return !slices.Contains(other, w) })
		}), " ")
	}
	return rests
}
