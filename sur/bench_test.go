package sur_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/sur"
)

// BenchmarkRun times whole designs of 60 evaluations in four dimensions.
func BenchmarkRun(b *testing.B) {
	g := nestquad.Func(func(x []float64) float64 { return wells(x) + math.Sin(5*x[2])*x[3] })
	for _, h := range []sur.Functional{
		sur.ExpectedImprovement{}, sur.KnowledgeGradient{}, sur.IAGO{}, sur.LookAhead{},
		sur.ProbabilityVariance{Level: -1}, sur.Misclassification{Level: -1}, sur.IntegralVariance{}, sur.LargestVariance{},
	} {
		b.Run(fmt.Sprintf("%T", h), func(b *testing.B) {
			for b.Loop() {
				if err := must(sur.NewLoop(unitBox(4), h, sur.Options{Budget: 60, Exact: true})).Run(b.Context(), g); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
