package main

import (
	"context"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/internal/modelfile"
	"github.com/nestquad/nestquad/simulator"
)

// A request is cheap to repeat, and a server may need some seconds to come back.
const defaultRetries, defaultServerRetries = 2, 4

// simulatorFlags say where g is evaluated.
type simulatorFlags struct {
	flags *pflag.FlagSet

	command, journal string
	jobs, chunk      countFlag
	retries          int
	timeout          time.Duration

	slurm                bool
	partition, timeLimit string
	slurmOptions         []string

	server simulator.UMBridge

	byHand bool // these two belong to ask
	sheet  string
}

func (f *simulatorFlags) register(cmd *cobra.Command) {
	f.flags = cmd.Flags()
	f.flags.StringVar(&f.command, "simulator", "", "shell `command` that computes the outputs: CSV on stdin, CSV on stdout")
	f.flags.StringVar(&f.journal, "journal", "", "`file` that keeps the simulator's results, and is resumed if it exists (default: a new file)")
	f.flags.Var(&f.jobs, "jobs", "simulator processes, tasks or requests at a time (default 1; 16 with --slurm)")
	f.flags.Var(&f.chunk, "chunk", "rows for each start of the simulator (default: adapts to its speed)")
	f.flags.IntVar(&f.retries, "retries", defaultRetries, "further tries for a row on which the simulator fails; "+strconv.Itoa(defaultServerRetries)+" with --umbridge")
	f.flags.DurationVar(&f.timeout, "timeout", 0, "limit on one start of the simulator or one request, such as 90s or 2h")
	f.flags.BoolVar(&f.slurm, "slurm", false, "run the simulator as Slurm job arrays")
	f.flags.StringVar(&f.partition, "slurm-partition", "", "sbatch's --partition")
	f.flags.StringVar(&f.timeLimit, "slurm-time", "", "sbatch's --time, for each task")
	f.flags.StringArrayVar(&f.slurmOptions, "slurm-option", nil, "another `option` for sbatch, as in --slurm-option=--mem=4G (repeatable)")
	f.flags.StringVar(&f.server.URL, "umbridge", "", "`URL` of a UM-Bridge server that computes the outputs")
	f.flags.StringVar(&f.server.Model, "umbridge-model", "", "`name` of the model on that server (default: its only one)")
	f.flags.BoolVar(&f.byHand, byHandFlag, false, "")
	f.flags.StringVar(&f.sheet, sheetFlag, "", "")
	f.flags.Lookup(byHandFlag).Hidden, f.flags.Lookup(sheetFlag).Hidden = true, true
}

// named reports whether the command line names a simulator.
func (f *simulatorFlags) named() bool { return f.command != "" || f.server.URL != "" || f.byHand }

// check refuses flags that would have no effect.
func (f *simulatorFlags) check() error {
	for _, rule := range []struct {
		flags   []string
		allowed bool
		reason  string
	}{
		{[]string{"simulator", "umbridge"}, !f.byHand, "cannot be used with ask, where you compute the outputs"},
		{[]string{"umbridge"}, f.command == "", "and --simulator each name a simulator; choose one"},
		{[]string{"umbridge-model"}, f.server.URL != "", "needs --umbridge URL"},
		{[]string{"slurm", "chunk"}, f.command != "", "needs --simulator 'COMMAND'"},
		{[]string{"slurm-partition", "slurm-time", "slurm-option"}, f.slurm, "needs --slurm"},
		{[]string{"journal", "retries", "timeout"}, f.named(), "needs a simulator; this model computes its outputs itself"},
		{[]string{sheetFlag}, f.byHand, "belongs to nestquad ask"},
	} {
		for _, name := range rule.flags {
			if f.flags.Changed(name) && !rule.allowed {
				return nestquad.BadInput("--%s %s", name, rule.reason)
			}
		}
	}
	if f.byHand && f.journal == "" {
		return nestquad.BadInput("ask needs --journal FILE, which keeps the results between batches")
	}
	return nil
}

func (f *simulatorFlags) route(a *app) simulator.Route {
	switch {
	case f.byHand:
		return simulator.ByHand{Sheet: a.openSheet(f.sheet)}
	case f.server.URL != "":
		return f.server
	case !f.slurm:
		return simulator.Command(f.command)
	}
	slurm := simulator.Slurm{Command: simulator.Command(f.command), Options: f.slurmOptions}
	if f.partition != "" {
		slurm.Options = append(slurm.Options, "--partition="+f.partition)
	}
	if f.timeLimit != "" {
		slurm.Options = append(slurm.Options, "--time="+f.timeLimit)
	}
	return slurm
}

// open returns m's simulator, which the app closes. budget is 0 if other flags fix it.
func (f *simulatorFlags) open(ctx context.Context, a *app, m *modelfile.Model, budget int) (nestquad.Integrand, error) {
	w := &watcher{app: a, journal: f.journal, byHand: f.byHand, budget: budget}
	if err := w.reserveJournal(m.Path); err != nil {
		return nil, err
	}
	a.onExit(w.dropUnusedJournal)
	config := simulator.Config{
		Model: m.Simulated(), Route: f.route(a), Seed: a.seed, Journal: w.journal,
		Jobs: int(f.jobs), Retries: f.retries, Timeout: f.timeout, Chunk: int(f.chunk), Progress: w.update, Notify: a.note,
	}
	if f.server.URL != "" && !f.flags.Changed("retries") {
		config.Retries = defaultServerRetries
	}
	g, err := simulator.Open(ctx, config)
	if err != nil {
		return nil, err
	}
	stop := w.watch(g)
	a.onExit(func() error { stop(); return g.Close() })
	return g, nil
}
