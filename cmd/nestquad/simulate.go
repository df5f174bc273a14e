package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/internal/modelfile"
)

// simulatorFlags say where g is evaluated.
type simulatorFlags struct{}

func (*simulatorFlags) register(*cobra.Command) {}

// named reports whether the command line names a simulator.
func (*simulatorFlags) named() bool { return false }

// open returns the Integrand of m, which is m.G unless a simulator is named,
// and a cleanup that may be nil. Rows take their seeds from a.seed.
func (*simulatorFlags) open(_ context.Context, _ *app, m *modelfile.Model) (nestquad.Integrand, func() error, error) {
	return m.G, nil, nil
}
