package sur_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/sur"
)

func ExampleOptimize() {
	box, _ := sur.Box([]float64{-2, -2}, []float64{2, 2})
	g := nestquad.Func(func(x []float64) float64 { return math.Cosh(x[0]-1) + math.Cosh(x[1]+0.5) })
	best, err := sur.Optimize(context.Background(), box, g, sur.ExpectedImprovement{}, sur.Options{Budget: 25})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f at %.1f\n", best.Estimate, best.X)
	// Output: 2.000 at [1.0 -0.5]
}

func ExampleFailure() {
	variables, _ := measure.New(measure.Spec{Variables: []measure.Variable{
		measure.Var("load", measure.Normal(10, 1.5)), measure.Var("strength", measure.Normal(20, 2)),
	}})
	g := nestquad.Func(func(v []float64) float64 { return v[0] - v[1] })
	p, err := sur.Failure(context.Background(), variables, g, sur.ProbabilityVariance{Level: 0}, sur.Options{Budget: 20})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.1e\n", p.Estimate)
	// Output: 3.2e-05
}

// meanVariance is a functional that the package does not have: ∫ var ξ.
type meanVariance struct{}

func (meanVariance) Uncertainty(f *sur.Field) float64 { return floats.Dot(f.Weights, f.Variance) }

// A new functional needs only its definition. Ask and Tell leave the evaluations to the caller.
func ExampleLoop() {
	ctx := context.Background()
	box, _ := sur.Box([]float64{0}, []float64{6})
	loop, err := sur.NewLoop(box, meanVariance{}, sur.Options{Initial: 4, Exact: true})
	if err != nil {
		log.Fatal(err)
	}
	for range 7 {
		x, err := loop.Ask(ctx, 2)
		if err != nil {
			log.Fatal(err)
		}
		if err := loop.Tell(x, []float64{math.Sin(x.At(0, 0)), math.Sin(x.At(1, 0))}); err != nil {
			log.Fatal(err)
		}
	}
	trace := loop.Trace()
	fmt.Println(len(trace), trace[4].Uncertainty < trace[0].Uncertainty/100)
	// Output: 5 true
}
