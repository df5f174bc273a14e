package nkq_test

import (
	"context"
	"fmt"
	"math"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/nkq"
)

// The Hellinger distance between a model's predictions, N(θ, 1), and the truth,
// N(θ + θ², 1), averaged over the covariate θ. The inner expectation is
// Bhattacharyya's coefficient E[√(q/p)], and the distance is √(1 − that).
func Example_conditionalDivergence() {
	joint, err := measure.New(measure.Spec{Outer: []string{"theta"}, Variables: []measure.Variable{
		measure.Var("theta", measure.Uniform(0.5, 1.5)),
		measure.Var("x", measure.Normal(measure.Given(func(p []float64) float64 { return p[0] }, "theta"), 1)),
	}})
	if err != nil {
		panic(err)
	}
	result, err := nkq.Estimate(context.Background(), nkq.Problem{
		Measure: joint,
		G: nestquad.Func(func(v []float64) float64 {
			model, truth := v[1]-v[0], v[1]-v[0]-v[0]*v[0]
			return math.Exp((model*model - truth*truth) / 4)
		}),
		F: nkq.OuterFunc(func(j, _ []float64) float64 { return math.Sqrt(1 - j[0]) }),
	}, nkq.Options{Budget: 512})
	if err != nil {
		panic(err)
	}
	exact := 0.0
	for i := range 1000 {
		exact += math.Sqrt(-math.Expm1(-math.Pow(0.5005+float64(i)/1000, 4)/8)) / 1000
	}
	fmt.Printf("%.3f, exactly %.3f\n", result.Estimate, exact)
	// Output: 0.358, exactly 0.358
}

// Bayesian distributionally robust optimisation (Shapiro, Zhou and Lin 2023) of
// a stock level. Demand is exponential, with a gamma posterior for its rate. For
// each rate, the worst expected cost within a Kullback–Leibler ball of radius ε is
// the least over λ of λε + λ·log E[exp(cost/λ)], so g has an output for each λ.
func Example_robustOptimisation() {
	const radius = 0.05
	lambdas := []float64{1, 2, 4, 8, 16}
	joint, err := measure.New(measure.Spec{Outer: []string{"rate"}, Variables: []measure.Variable{
		measure.Var("rate", measure.Gamma(40, 80)),
		measure.Var("demand", measure.Exponential(measure.Given(func(p []float64) float64 { return p[0] }, "rate"))),
	}})
	if err != nil {
		panic(err)
	}
	worstCase := nkq.OuterFunc(func(j, _ []float64) float64 {
		least := math.Inf(1)
		for k, lambda := range lambdas {
			least = min(least, lambda*(radius+math.Log(j[k])))
		}
		return least
	})
	for _, stock := range []float64{0.5, 1.5, 3} {
		g := nestquad.VectorFunc(len(lambdas), func(dst, v []float64) {
			for k, lambda := range lambdas {
				dst[k] = math.Exp((stock - 3*min(stock, v[1])) / lambda) // buy at 1, sell at 3
			}
		})
		result, err := nkq.Estimate(context.Background(), nkq.Problem{Measure: joint, G: g, F: worstCase}, nkq.Options{Inner: 128, Outer: 16})
		if err != nil {
			panic(err)
		}
		fmt.Printf("stock %.1f: worst-case cost %.1f\n", stock, result.Estimate)
	}
	// Output:
	// stock 0.5: worst-case cost -0.7
	// stock 1.5: worst-case cost -1.1
	// stock 3.0: worst-case cost -0.7
}
