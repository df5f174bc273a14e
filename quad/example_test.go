package quad_test

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/kernels"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/points"
	"github.com/nestquad/nestquad/quad"
)

func Example() {
	joint, err := measure.New(measure.Spec{Variables: []measure.Variable{
		measure.Var("rate", measure.Uniform(1, 2)),
		measure.Var("shock", measure.Normal(0, 0.3)),
	}})
	if err != nil {
		panic(err)
	}
	g := nestquad.Func(func(v []float64) float64 { return math.Cos(v[0] + v[1]) })
	results, err := quad.Integrate(context.Background(), joint, g, quad.Options{Budget: 128})
	if err != nil {
		panic(err)
	}
	fmt.Printf("%.5f, exactly %.5f\n", results[0].Estimate, (math.Sin(2)-math.Sin(1))*math.Exp(-0.045))
	// Output: 0.06484, exactly 0.06484
}

// Frank–Wolfe Bayesian quadrature under a correlated normal.
func ExampleFrankWolfe() {
	ctx := context.Background()
	e, err := kernels.EmbedNormals(kernels.Product{Family: kernels.Gaussian, Lengthscales: []float64{1.5, 1.5}},
		kernels.Normal{Mean: []float64{0, 0}, Covariance: mat.NewSymDense(2, []float64{1, 0.6, 0.6, 1})})
	if err != nil {
		panic(err)
	}
	candidates := measure.FromUnit(points.Take(points.NewSobol(2, 1), 0, 4096), []measure.Base{measure.StandardNormal, measure.StandardNormal})
	selected, err := quad.Select(ctx, quad.FrankWolfe(e, candidates), 60)
	if err != nil {
		panic(err)
	}
	rule, err := quad.NewRule(ctx, selected.Nodes, e, quad.RuleOptions{})
	if err != nil {
		panic(err)
	}
	sum := 0.0
	for i, w := range rule.Weights {
		sum += w * math.Cos(rule.Nodes.At(i, 0)-rule.Nodes.At(i, 1))
	}
	fmt.Printf("%.2f, exactly %.2f\n", sum, math.Exp(-0.4))
	// Output: 0.67, exactly 0.67
}
