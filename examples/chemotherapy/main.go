// Command chemotherapy estimates, from the model written in Go, what
// simulator.yaml does from Python: the gain over standard care that is expected
// if the drug's effect on side effects, L, were known. The exact value is 361.310.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/nestquad/nestquad/examples/chemotherapy/model"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/nkq"
)

func main() {
	inputs, err := measure.New(measure.Spec{Variables: model.Variables(), Outer: []string{"L"}})
	if err != nil {
		log.Fatal(err)
	}
	gain := nkq.OuterFunc(func(expected, _ []float64) float64 {
		cost, effect := expected[2]-expected[0], expected[3]-expected[1]
		return max(0, model.WillingnessToPay*effect-cost)
	})
	problem := nkq.Problem{Measure: inputs, G: model.Outcomes(), F: gain}
	result, err := nkq.Estimate(context.Background(), problem, nkq.Options{Budget: 1024, Seed: 1})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("£%.2f ± %.2f a patient, from %d runs of the model\n", result.Estimate, result.Interval.HalfWidth(), result.Evaluations)
}
