package main

import (
	"context"
	"reflect"

	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/nkq"
	"github.com/nestquad/nestquad/quad"
)

// runSingle is run for a model without outer variables: f of the outputs'
// integrals or, without an f, each of them.
func runSingle(ctx context.Context, a *app, m model, o nkq.Options) error {
	options := quad.Options{Budget: o.Budget, Tolerance: o.Tolerance, Seed: o.Seed, Solver: o.Solver, Progress: o.Progress}
	o.Progress = nil
	if !reflect.DeepEqual(o, nkq.Options{Budget: o.Budget, Tolerance: o.Tolerance, Seed: o.Seed, Solver: o.Solver}) {
		return nestquad.BadInput("%s has no outer variables, so it is one plain integral, which takes no method, nodes, kernel, quantile or shortfall; "+
			"leave those flags out, or add \"outer\" to the model", m.Path)
	}
	names := m.Outputs
	if m.F != nil {
		names = []string{"f"}
		options.F = func(integrals []float64) float64 {
			var value [1]float64
			m.F.Apply(value[:], mat.NewDense(1, len(integrals), integrals), nil)
			return value[0]
		}
	}
	results, err := quad.Integrate(ctx, m.Measure, m.G, options)
	if err != nil {
		return err
	}
	return a.printIntegrals(names, results)
}
