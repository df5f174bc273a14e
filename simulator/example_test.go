package simulator_test

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/simulator"
)

// Any program that turns CSV into CSV is an integrand. Give g to an estimator,
// and set Journal to be able to resume.
func Example() {
	ctx := context.Background()
	g, err := simulator.Open(ctx, simulator.Config{
		Model: simulator.Model{Variables: []string{"width", "height"}, Outputs: []string{"area"}},
		Route: simulator.Command(`awk -F, '{ print (NR == 1 ? "area" : $1 * $2) }'`),
		Jobs:  2,
	})
	if err != nil {
		log.Fatal(err)
	}
	areas := mat.NewDense(3, 1, nil)
	err = g.Evaluate(ctx, areas, mat.NewDense(3, 2, []float64{1, 2, 3, 4, 5, 6}))
	fmt.Println(areas.RawMatrix().Data, err, g.Close())
	// Output: [2 12 30] <nil> <nil>
}
