package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/gp"
	"github.com/nestquad/nestquad/internal/modelfile"
	"github.com/nestquad/nestquad/internal/report"
	"github.com/nestquad/nestquad/internal/table"
	"github.com/nestquad/nestquad/quad"
)

type integrateFlags struct {
	samples, scores, model, weights string
	of                              []string
	biased                          bool
	memory                          memoryFlag
}

func newIntegrateCommand(a *app) *cobra.Command {
	var f integrateFlags
	cmd := &cobra.Command{
		Use:   "integrate --samples FILE --of COLUMN [--scores FILE | --model MODEL]",
		Short: "Estimate means from samples that you already have",
		Long: `Estimate the means of columns of a table by reweighting its rows.

With --scores, the rows are MCMC draws and FILE holds the gradient of the log
density at each. With --model, they are runs at any values of the model's
variables, and the mean is under the model's distributions. With neither, nothing
is known of the distribution, so the weights are equal; the interval allows for
autocorrelation.`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 || f.samples == "" {
				return errors.New("name the table with --samples FILE, and give no other arguments")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) error { return f.run(cmd.Context(), a) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.samples, "samples", "", "CSV `file` with a row for each sample")
	flags.StringArrayVar(&f.of, "of", nil, "`columns` to integrate, as a,b (repeatable; default all)")
	flags.StringVar(&f.scores, "scores", "", "CSV `file` of the gradient of the log density, with a column for each variable")
	flags.StringVar(&f.model, "model", "", "model `file` whose variables are columns of the samples")
	flags.BoolVar(&f.biased, "biased", false, "the draws need not follow the density, so trust the scores without a check")
	flags.StringVar(&f.weights, "weights", "", "write each row's weights to this new CSV `file`")
	f.memory.register(cmd)
	cmd.MarkFlagsMutuallyExclusive("scores", "model")
	return cmd
}

func (f *integrateFlags) run(ctx context.Context, a *app) error {
	if f.biased && f.scores == "" {
		return nestquad.BadInput("--biased needs --scores")
	}
	if _, err := os.Lstat(f.weights); err == nil {
		return nestquad.BadInput("%s exists; give --weights a new name", f.weights)
	} else if f.weights != "" {
		if err := report.CheckPath(f.weights); err != nil {
			return err
		}
	}
	samples, err := a.readTable(f.samples, table.Options{Lenient: true})
	if err != nil {
		return err
	}
	names := splitNames(f.of)
	if f.of == nil {
		names = withoutDiagnostics(samples.Names)
	}
	if len(names) == 0 {
		return nestquad.BadInput("--of must name a column of %s", samples.Source)
	}
	values, err := samples.Select(names...)
	if err != nil {
		return err
	}
	results, err := f.reweight(ctx, a, samples, values)
	if err != nil {
		return err
	}
	plain := make([]nestquad.Result, len(results))
	for k, r := range results {
		plain[k], plain[k].Seed = r.Result, a.seed
	}
	if err := a.printIntegrals(names, plain); err != nil || f.weights == "" {
		return err
	}
	return writeWeights(f.weights, names, results)
}

func (f *integrateFlags) reweight(ctx context.Context, a *app, samples *table.Table, values *mat.Dense) ([]quad.Reweighting, error) {
	solver := gp.Solver{MaxMemory: int64(f.memory)}
	results := make([]quad.Reweighting, values.RawMatrix().Cols)
	switch {
	case f.scores != "":
		draws, scores, err := readScores(a, samples, f.scores)
		if err != nil {
			return nil, err
		}
		if results, err = quad.Stein(ctx, draws, scores, values, quad.SteinOptions{Biased: f.biased, Solver: solver}); err != nil {
			return nil, fmt.Errorf("%s: %w", f.scores, err)
		}
	case f.model != "":
		m, err := modelfile.Load(f.model)
		if err != nil {
			return nil, err
		}
		a.model = m
		x, err := samples.Select(m.Measure.Names()...)
		if err != nil {
			return nil, err
		}
		posteriors, err := quad.Reweight(ctx, m.Measure, x, values, quad.DataOptions{Solver: solver, Seed: a.seed})
		if err != nil {
			return nil, err
		}
		for k, p := range posteriors {
			results[k] = quad.Reweighting{Result: p.Result, Weights: p.Weights}
		}
	default:
		for k := range results {
			mean, err := quad.Mean(mat.Col(nil, k, values))
			if err != nil {
				return nil, err
			}
			results[k] = quad.Reweighting{Result: mean, Weights: slices.Repeat([]float64{1 / float64(samples.Rows())}, samples.Rows())}
		}
	}
	return results, nil
}

// withoutDiagnostics leaves out the sampler's own columns, which Stan ends with two underscores.
func withoutDiagnostics(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return strings.HasSuffix(name, "__") })
}

// readScores reads the scores at path, and finds the column of the samples that each belongs to.
func readScores(a *app, samples *table.Table, path string) (draws, scores *mat.Dense, err error) {
	t, err := a.readTable(path, table.Options{Lenient: true})
	if err != nil {
		return nil, nil, err
	}
	if err := table.SameRows(samples, t); err != nil {
		return nil, nil, err
	}
	names := withoutDiagnostics(t.Names)
	var variables, unmatched []string
	for _, name := range names {
		switch variable, ok := variableOf(samples, name); {
		case !ok:
			unmatched = append(unmatched, name)
		case slices.Contains(variables, variable):
			return nil, nil, nestquad.BadInput("%s has more than one column for the variable %q; keep only its gradient", path, variable)
		default:
			variables = append(variables, variable)
		}
	}
	if all := withoutDiagnostics(samples.Names); variables == nil && len(all) == len(names) && len(all) > 0 {
		variables = all
		a.caution(fmt.Sprintf("no column of %s is named after one of %s, so they are paired in order", path, samples.Source))
	} else if unmatched != nil || variables == nil {
		return nil, nil, nestquad.BadInput("%s: name each column after its variable in %s, as in beta or grad_beta; these match none: %.40q",
			path, samples.Source, unmatched[:min(len(unmatched), 5)])
	}
	if draws, err = samples.Select(variables...); err != nil {
		return nil, nil, err
	}
	scores, err = t.Select(names...)
	return draws, scores, err
}

// variableOf finds the column that name, or name less a prefix such as "grad_", stands for.
func variableOf(samples *table.Table, name string) (string, bool) {
	for {
		if samples.Has(name) {
			j, _ := samples.Index(name)
			return samples.Names[j], true
		}
		cut := strings.IndexAny(name, "_. ")
		if cut < 0 {
			return "", false
		}
		name = name[cut+1:]
	}
}

func writeWeights(path string, names []string, results []quad.Reweighting) error {
	weights := mat.NewDense(len(results[0].Weights), len(results), nil)
	for k, r := range results {
		weights.SetCol(k, r.Weights)
	}
	var text bytes.Buffer
	w := table.NewWriter(&text, names...)
	w.Matrix(weights)
	_ = w.Flush() // a buffer takes everything
	return writeNew(path, text.Bytes())
}
