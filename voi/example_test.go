package voi_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/voi"
)

// A drug cures with an uncertain chance. What are more data on it worth?
func Example() {
	ctx := context.Background()
	variables, err := measure.New(measure.Spec{Variables: []measure.Variable{
		measure.Var("cure", measure.Beta(6, 4)),
		measure.Var("price", measure.Normal(550, 40)),
	}})
	if err != nil {
		log.Fatal(err)
	}
	model := voi.Model{Measure: variables, G: nestquad.VectorFunc(2, func(benefits, x []float64) {
		benefits[0], benefits[1] = 0, 1000*x[0]-x[1]
	})}
	analysis, err := voi.FromModel(ctx, model, voi.NetBenefits("wait", "treat"), voi.Options{Budget: 128})
	if err != nil {
		log.Fatal(err)
	}
	partial, err := analysis.EVPPI(ctx, "cure")
	if err != nil {
		log.Fatal(err)
	}
	trial, err := analysis.EVSI(ctx, measure.Var("cured", measure.Binomial(20, measure.Value("cure"))))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("best today: %s; EVPPI %.0f; EVSI %.0f\n", partial.Best, partial.Estimate, trial.Estimate)
	// Output: best today: treat; EVPPI 39; EVSI 29
}

// When should a drug's concentration be measured, to learn most about its volume
// of distribution and its rate of decay?
func ExampleInformationGain() {
	variables, err := measure.New(measure.Spec{Variables: []measure.Variable{
		measure.Var("volume", measure.LogNormal(0, 0.2)),
		measure.Var("decay", measure.LogNormal(-1, 0.5)),
	}})
	if err != nil {
		log.Fatal(err)
	}
	hours := []float64{0.1, 3, 20}
	model := voi.Model{Measure: variables, G: nestquad.VectorFunc(len(hours), func(concentrations, x []float64) {
		for k, hour := range hours {
			concentrations[k] = math.Exp(-x[1]*hour) / x[0]
		}
	})}
	early, middle, late := voi.NormalReading(0, 0.05), voi.NormalReading(1, 0.05), voi.NormalReading(2, 0.05)
	gains, err := voi.InformationGain(context.Background(), model, []voi.Design{{early, middle}, {early, late}}, voi.Options{Budget: 128})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("early and middle: %.1f nats; early and late: %.1f nats\n", gains[0].Estimate, gains[1].Estimate)
	// Output: early and middle: 2.6 nats; early and late: 1.5 nats
}
