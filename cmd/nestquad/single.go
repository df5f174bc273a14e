package main

import (
	"context"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/nkq"
)

// runSingle is run for a model without outer variables.
func runSingle(_ context.Context, _ *app, m model, _ nkq.Options) error {
	return nestquad.BadInput("%s has no outer variables", m.Path)
}
