package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/internal/modelfile"
)

const (
	defaultBudget   = 4096
	toleranceBudget = 1 << 22
)

// modelFlags are the flags of every command that takes a MODEL.
type modelFlags struct {
	set       []string
	limit     countFlag // --budget; 0 if it was not given
	simulator simulatorFlags
}

func (f *modelFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.set, "set", nil, "override a constant of the model, as `name=value` (repeatable)")
	cmd.Flags().Var(&f.limit, "budget", "most evaluations of the model (default 4096; a simulator has no default)")
	f.simulator.register(cmd)
}

// oneModel is the Args of a command that takes just a MODEL.
func oneModel(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return fmt.Errorf("name a model file, as in: %s model.yaml", cmd.CommandPath())
	}
	if len(args) > 1 {
		return fmt.Errorf("%s takes one model file, not %q", cmd.Name(), args)
	}
	return nil
}

// budget is the most evaluations to make. planned is the number that other
// flags fix, such as --inner times --outer, or 0.
func (f *modelFlags) budget(withTolerance bool, planned int) (int, error) {
	switch limit := int(f.limit); {
	case limit > 0 && planned > limit:
		return 0, nestquad.BadInput("the sizes asked for need %d evaluations, but --budget is %d; raise it or leave it out", planned, limit)
	case limit > 0:
		return limit, nil
	case planned > 0:
		return planned, nil
	case f.simulator.named():
		return 0, nestquad.BadInput("with a simulator there is no default budget; say how many runs to spend, as in --budget 1024")
	case withTolerance:
		return toleranceBudget, nil
	}
	return defaultBudget, nil
}

// A model is a model file with the means to evaluate it.
type model struct {
	*modelfile.Model
	G        nestquad.Integrand // the file's expressions or the simulator; never nil
	Progress nestquad.Progress  // for the estimator; never nil
}

// open loads the model at path and opens its simulator, if it has one. The app
// closes that when the command ends.
func (f *modelFlags) open(ctx context.Context, a *app, path string) (model, error) {
	m, err := modelfile.Load(path, splitNames(f.set)...)
	if err != nil {
		return model{}, err
	}
	a.model = m
	switch simulated := f.simulator.named(); {
	case simulated && m.G != nil:
		return model{}, nestquad.BadInput("%s computes its outputs itself, so it takes no simulator; to use one, write \"outputs: [%s]\"", path, strings.Join(m.Outputs, ", "))
	case !simulated && m.G == nil:
		return model{}, nestquad.BadInput("%s only lists its outputs, so a simulator must compute them; add --simulator 'COMMAND', or give each output an expression", path)
	}
	if err := f.simulator.check(); err != nil {
		return model{}, err
	}
	if m.G != nil {
		return model{m, m.G, a.progress()}, nil
	}
	g, err := f.simulator.open(ctx, a, m, int(f.limit))
	return model{m, g, func(int, int) {}}, err // a simulator has a bar of its own
}
