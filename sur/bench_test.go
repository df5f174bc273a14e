package sur_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/gp"
	"github.com/nestquad/nestquad/kernels"
	"github.com/nestquad/nestquad/points"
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

// BenchmarkStep times expected improvement from raw data, at 4,096 candidates in six dimensions.
func BenchmarkStep(b *testing.B) {
	prior := gp.Prior{Kernel: kernels.Product{Family: kernels.Gaussian, Lengthscales: slices.Repeat([]float64{0.3}, 6)}}
	candidates, h := points.Take(points.NewSobol(6, 2), 0, 4096), sur.ExpectedImprovement{}
	for _, n := range []int{100, 300} {
		x := points.Take(points.NewSobol(6, 1), 0, n)
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				loop := must(sur.NewLoop(unitBox(6), h, sur.Options{Exact: true, Prior: &prior}))
				if err := loop.Tell(x, mat.Col(nil, 0, x)); err != nil {
					b.Fatal(err)
				}
				sur.Gains(h, must(loop.Belief(b.Context())).At(x), candidates)
			}
		})
	}
}
