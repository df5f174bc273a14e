package quad_test

import (
	"math"
	"testing"

	"github.com/nestquad/nestquad/gp"
	"github.com/nestquad/nestquad/kernels"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/points"
	"github.com/nestquad/nestquad/quad"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestReductionIsTheFallInVarianceAfterAppending(t *testing.T) {
	bases := []measure.Base{measure.UnitUniform, measure.StandardNormal}
	all := measure.FromUnit(points.Take(points.NewSobol(2, 1), 0, 20), bases)
	k := kernels.Product{Family: kernels.Matern32, Lengthscales: []float64{0.4, 1.3}}
	for name, prior := range map[string]gp.Prior{
		"zero mean": {Kernel: k, ZeroMean: true},
		"constant":  {Kernel: k},
		"noisy":     {Kernel: k, Nugget: 0.05, Trend: gp.TotalDegree(bases, 1)},
	} {
		for i := range 20 { // the first 12 repeat a node
			design := must(gp.NewDesign(t.Context(), measure.FromUnit(points.Take(points.NewSobol(2, 1), 0, 12), bases), prior, gp.Solver{}))
			reduction := must(quad.NewReduction(t.Context(), design, bases))
			got := reduction.At(all, nil)[i]
			if err := design.Append(t.Context(), all.RawRowView(i), 1); err != nil {
				t.Fatal(err)
			}
			if want := reduction.Variance - must(design.Rule(t.Context(), bases)).Variance; !(math.Abs(got-want) < 1e-10) {
				t.Errorf("%s, point %d: gain %g, want %g", name, i, got, want)
			}
		}
	}
}
