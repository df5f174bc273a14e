package main

import (
	"github.com/spf13/cobra"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/internal/report"
	"github.com/nestquad/nestquad/nkq"
)

type runFlags struct {
	model               modelFlags
	kernel              kernelFlags
	method              string
	inner, outer        countFlag
	tolerance           nestquad.Tolerance
	quantile, shortfall float64
	plot                string
}

func newRunCommand(a *app) *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run MODEL",
		Short: "Estimate a model's nested expectation",
		Example: `  nestquad run examples/option-shock.yaml
  nestquad run examples/basket.yaml --tol 0.001
  nestquad run examples/power-1.yaml --method nkq --inner 32 --outer 32`,
		Args: oneModel,
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, a, args[0]) },
	}
	f.model.register(cmd)
	f.kernel.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.method, "method", "auto", "auto, nkq, mlkq, nmc, nqmc or mlmc")
	flags.Var(&f.inner, "inner", "inner nodes for each outer one")
	flags.Var(&f.outer, "outer", "outer nodes")
	flags.Float64Var(&f.tolerance.Absolute, "tol", 0, "stop when the interval's half-width is this small")
	flags.Float64Var(&f.tolerance.Relative, "rel-tol", 0, "stop when the half-width is this share of the estimate")
	flags.Float64Var(&f.quantile, "quantile", 0, "estimate this quantile of f(J), the value at risk, in place of its mean")
	flags.Float64Var(&f.shortfall, "shortfall", 0, "estimate the expected shortfall of f(J) above this level")
	flags.StringVar(&f.plot, "plot", "", "draw the fitted J to this .svg or .png `file`")
	cmd.MarkFlagsMutuallyExclusive("quantile", "shortfall")
	return cmd
}

func (f *runFlags) options(cmd *cobra.Command, a *app) (o nkq.Options, err error) {
	if o, err = f.kernel.options(cmd); err != nil {
		return o, err
	}
	if o.Method, err = nkq.ParseMethod(f.method); err != nil {
		return o, err
	}
	o.Inner, o.Outer, o.Tolerance, o.Seed = int(f.inner), int(f.outer), f.tolerance, a.seed
	switch changed := cmd.Flags().Changed; {
	case changed("tol") && f.tolerance.Absolute == 0 || changed("rel-tol") && f.tolerance.Relative == 0:
		return o, nestquad.BadInput("a tolerance of 0 can never be met; give a positive one, or a --budget to spend in full")
	case changed("quantile"):
		o.Statistic = nkq.Quantile(f.quantile)
	case changed("shortfall"):
		o.Statistic = nkq.Shortfall(f.shortfall)
	}
	o.Budget, err = f.model.budget(o.Tolerance.IsSet(), min(o.Inner, 2*nkq.MaxNodes)*min(o.Outer, 2*nkq.MaxNodes))
	return o, err
}

func (f *runFlags) run(cmd *cobra.Command, a *app, path string) error {
	o, err := f.options(cmd, a)
	if err != nil {
		return err
	}
	if err := f.checkPlot(o); err != nil {
		return err
	}
	m, err := f.model.open(cmd.Context(), a, path)
	if err != nil {
		return err
	}
	o.Progress = m.Progress
	if m.Measure.OuterDim() == 0 {
		if f.plot != "" {
			return nestquad.BadInput("--plot draws J against the outer variables, and %s has none", path)
		}
		return runSingle(cmd.Context(), a, m, o)
	}
	problem, err := m.Problem(m.G)
	if err != nil {
		return err
	}
	result, err := nkq.Estimate(cmd.Context(), problem, o)
	if err != nil {
		return err
	}
	if f.plot != "" && result.J == nil {
		result.Warn("no J was fitted, so %s was not drawn", f.plot)
	}
	if err := a.printResult(result.Result, &result.Result); err != nil || f.plot == "" || result.J == nil {
		return err
	}
	return plotSurface(f.plot, m, result.J)
}

func (f *runFlags) checkPlot(o nkq.Options) error {
	switch {
	case f.plot == "":
		return nil
	case o.Stage2 == nkq.Paper || o.Method == nkq.NMC || o.Method == nkq.NQMC || o.Method == nkq.MLMC:
		return nestquad.BadInput("--plot draws the fitted J; use auto, or nkq or mlkq with the smooth second stage")
	}
	return report.CheckPlotPath(f.plot)
}
