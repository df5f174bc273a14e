package model_test

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/examples/chemotherapy/model"
)

// The R package voi 1.0.3 gives the same costs and effects at this point.
func ExampleOutcomes() {
	point := mat.NewDense(1, 13, []float64{0.47, -0.6, 0.8, 0.2, 0.21, 0.03, 0.0475, 830, 2400, 1710, 0.98, 0.7, 0.3})
	outcomes := mat.NewDense(1, 4, nil)
	if err := model.Outcomes().Evaluate(context.Background(), outcomes, point); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.12g\n", outcomes.RawRowView(0))
	// Output: [1613.53437802 11.8763410873 3448.87277379 11.9733419293]
}
