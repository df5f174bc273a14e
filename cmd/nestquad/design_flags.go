package main

import (
	"github.com/spf13/cobra"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/internal/report"
	"github.com/nestquad/nestquad/sur"
)

// designFlags are the flags that optimize and failure share.
type designFlags struct {
	model          modelFlags
	batch, initial countFlag
	minGain        float64
	deterministic  bool
	plot           string
}

func (f *designFlags) register(cmd *cobra.Command) {
	f.model.register(cmd)
	flags := cmd.Flags()
	flags.Lookup("budget").Usage = "most evaluations of the model (required)"
	flags.Var(&f.batch, "batch", "points to choose and evaluate at a time (default 1; 2 for lookahead)")
	flags.Var(&f.initial, "initial", "points in the space-filling start (default: 6, and 2 for each variable)")
	flags.Float64Var(&f.minGain, "min-gain", 0, "stop once three steps in a row expect the uncertainty to fall by less")
	flags.BoolVar(&f.deterministic, "deterministic", false, "the simulator has no noise, so repeat no point to find out")
	flags.StringVar(&f.plot, "plot", "", "draw the trace and, for one or two variables, the posterior to this .svg or .png `file`")
}

// open checks the flags and opens the model.
func (f *designFlags) open(cmd *cobra.Command, a *app, path string) (m model, o sur.Options, err error) {
	if f.model.limit == 0 {
		return m, o, nestquad.BadInput("%s has no default budget; say how many evaluations to spend, as in --budget 60", cmd.Name())
	}
	if f.plot != "" {
		if err := report.CheckPlotPath(f.plot); err != nil {
			return m, o, err
		}
	}
	if m, err = f.model.open(cmd.Context(), a, path); err != nil {
		return m, o, err
	}
	if len(m.Outputs) != 1 {
		return m, o, nestquad.BadInput("%s has the %d outputs %q; %s needs exactly one", path, len(m.Outputs), m.Outputs, cmd.Name())
	}
	if m.F != nil {
		a.caution(cmd.Name() + " works on the output " + m.Outputs[0] + "; the model's f plays no part")
	}
	if f.model.simulator.jobs > 1 && f.batch == 0 {
		a.note("after the start, few points are chosen at a time; set --batch to keep every job busy")
	}
	o = sur.Options{
		Budget: int(f.model.limit), Batch: int(f.batch), Initial: int(f.initial), MinGain: f.minGain, Seed: a.seed,
		Exact: f.deterministic || !f.model.simulator.named(), Progress: m.Progress,
	}
	return m, o, nil
}

func (f *designFlags) draw(p designPicture) error {
	if f.plot == "" {
		return nil
	}
	charts, err := p.charts()
	if err != nil {
		return err
	}
	return report.Save(f.plot, charts...)
}
