package measure_test

import (
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/points"
)

// A count whose rate is itself uncertain.
func Example() {
	rate := measure.Given(func(parents []float64) float64 { return parents[0] }, "rate")
	joint, err := measure.New(measure.Spec{
		Variables: []measure.Variable{
			measure.Var("rate", measure.Gamma(4, 2)),
			measure.Var("count", measure.Poisson(rate)),
		},
		Outer: []string{"rate"},
	})
	if err != nil {
		log.Fatal(err)
	}
	bases := joint.Bases()
	base := measure.FromUnit(points.Take(points.NewSobol(len(bases), 1), 0, 4096), bases)
	draws, err := joint.Map(base)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%v, mean count %.2f\n", bases, stat.Mean(mat.Col(nil, 1, draws), nil))
	// Output: [normal uniform], mean count 2.00
}
