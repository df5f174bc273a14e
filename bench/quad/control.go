package main

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/nestquad/nestquad/internal/genz"
	"github.com/nestquad/nestquad/quad"
)

// memorise is a bad regressor: it predicts five plus thrice the value at the
// training point that is nearest along the first axis.
func memorise(_ context.Context, x, y *mat.Dense) (func(*mat.Dense) *mat.Dense, error) {
	axis := mat.Col(nil, 0, x)
	return func(at *mat.Dense) *mat.Dense {
		predicted := mat.NewDense(at.RawMatrix().Rows, 1, nil)
		predicted.Apply(func(i, _ int, _ float64) float64 { return 5 + 3*y.At(floats.NearestIdx(axis, at.At(i, 0)), 0) }, predicted)
		return predicted
	}, nil
}

// control measures the control variate on an oscillatory integrand in three dimensions.
func control() {
	g, exact := genz.Families[0].Draw(3, 1)
	errorsAt := func(o quad.ControlOptions, runs int) (errs []float64, coverage string) {
		covered := 0
		for o.Seed = range uint64(runs) {
			r := must(quad.ControlVariate(context.Background(), genz.Cube(3), g, o))[0]
			if errs = append(errs, r.Estimate-exact); r.Interval.Contains(exact) {
				covered++
			}
		}
		return errs, percent(covered, runs)
	}
	var logBudgets, logErrors []float64
	for budget := 64; budget <= 1024; budget *= 2 {
		errs, coverage := errorsAt(quad.ControlOptions{Budget: budget}, *runs)
		rmse := floats.Norm(errs, 2) / math.Sqrt(float64(len(errs)))
		logBudgets, logErrors = append(logBudgets, math.Log(float64(budget))), append(logErrors, math.Log(rmse))
		fmt.Printf("n=%-5d root mean square error %.2g, coverage %s\n", budget, rmse, coverage)
	}
	_, rate := stat.LinearRegression(logBudgets, logErrors, nil, false)
	fmt.Printf("the error falls as n^%.1f\n", rate)
	errs, coverage := errorsAt(quad.ControlOptions{Budget: 64, Regressor: memorise}, 200**runs)
	mean, sd := stat.MeanStdDev(errs, nil)
	fmt.Printf("bad regressor, n=64, %d runs: mean error %.2g ± %.2g (one standard error), coverage %s\n", len(errs), mean, sd/math.Sqrt(float64(len(errs))), coverage)
}
