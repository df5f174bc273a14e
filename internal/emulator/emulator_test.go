package emulator

import (
	"context"
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/nestquad/nestquad/gp"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/points"
)

var normals = []measure.Base{measure.StandardNormal, measure.StandardNormal, measure.StandardNormal}

func sampleOf(n int, seed uint64, g func(x []float64) float64) Sample {
	s := Sample{Bases: normals, Base: points.Take(points.NewSobol(len(normals), seed), 0, n), Y: mat.NewDense(n, 1, nil)}
	s.Weights = SpreadFor(len(normals)).Apply(s.Base, normals)
	for i := range n {
		s.Y.Set(i, 0, g(s.Base.RawRowView(i)))
	}
	return s
}

func TestSpreadWeightsRestoreTheMeasure(t *testing.T) {
	for _, spread := range []Spread{{}, {Strength: 1}, {Strength: 0.4, Free: true}} {
		for base, fourthMoment := range map[measure.Base]float64{measure.UnitUniform: 0.2, measure.StandardNormal: 3} {
			x := points.Take(points.NewSobol(1, 1), 0, 1<<16)
			weights, powers := spread.Apply(x, []measure.Base{base}), x.RawMatrix().Data
			if !spread.Free && floats.Max(powers) > 5.6 {
				t.Errorf("%+v reaches %v", spread, floats.Max(powers))
			}
			floats.Mul(powers, powers)
			floats.Mul(powers, powers)
			if got := floats.Dot(powers, weights) / (1 << 16); math.Abs(got/fourthMoment-1) > 2e-3 {
				t.Errorf("%+v on the %v: fourth moment %v", spread, base, got)
			}
		}
	}
}

func TestFitFindsTheStructureAndKnowsItsError(t *testing.T) {
	for name, c := range map[string]struct {
		g     func(x []float64) float64
		limit float64 // on the root mean square error at fresh points
	}{
		"polynomial": {func(x []float64) float64 { return x[0]*x[1]*x[2] + x[0] }, 1e-10},
		"log-linear": {func(x []float64) float64 { return math.Exp(2*x[0] - x[1]*x[1]) }, 1e-8},
		"kink":       {func(x []float64) float64 { return math.Abs(x[0]+2*x[1]-0.3) + x[2] }, 1e-6},
		"peak":       {func(x []float64) float64 { return x[2] + 5*math.Exp(-20*(x[0]-x[1])*(x[0]-x[1])) }, 1e-6},
		"jump":       {func(x []float64) float64 { return x[2] + math.Copysign(0.5, x[0]+x[1]-1) }, 0.1},
		"smooth":     {func(x []float64) float64 { return math.Sin(x[0]+x[1]) / (2 + math.Cos(x[2])) }, 0.02},
	} {
		s, fresh := sampleOf(512, 1, c.g), sampleOf(4096, 2, c.g)
		e, err := Fit(t.Context(), s, Survey(gp.Solver{}), nil, 1)
		if err != nil {
			t.Fatal(err)
		}
		errs := e.At(fresh.Base, nil)
		errs.Sub(errs, fresh.Y)
		actual, claimed := stat.PopStdDev(errs.RawMatrix().Data, fresh.Weights), stat.PopStdDev(e.HeldOut.RawMatrix().Data, s.Weights)
		if !(actual < c.limit) || actual > 3*claimed+1e-8 {
			t.Errorf("%s by %v: error %.2g, held-out %.2g", name, e.Describe(), actual, claimed)
		}
	}
}

func Example() {
	s := sampleOf(64, 1, func(x []float64) float64 { return x[0] * x[1] * x[1] })
	e, _ := Fit(context.Background(), s, Survey(gp.Solver{}), nil, 1)
	fmt.Printf("%.6f\n", e.At(mat.NewDense(1, 3, []float64{2, 3, 0}), nil).At(0, 0))
	// Output: 18.000000
}
