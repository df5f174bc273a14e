package quad_test

import (
	"math"
	"slices"
	"testing"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/internal/genz"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/quad"
)

func TestJumpsFromAConstantArePlaced(t *testing.T) {
	when := func(condition bool, value, otherwise float64) float64 {
		if condition {
			return value
		}
		return otherwise
	}
	lognormals := jointOf(measure.Var("a", measure.LogNormal(0, 1)), measure.Var("b", measure.LogNormal(0, 1)))
	for name, c := range map[string]struct {
		joint         *measure.Joint
		g             nestquad.Func
		exact, within float64 // scrambled Sobol errs by 0.002 to 0.01
		jumps         bool
	}{
		"thresholds": {genz.Cube(3), func(x []float64) float64 { return when(x[0] > 0.3 && x[2] < 0.6, 1+x[1], -1) }, 0.42*1.5 - 0.58, 1e-3, true},
		"hole":       {genz.Cube(2), func(x []float64) float64 { return when(x[0] > 0.3 && x[1] > 0.3, 0, 2) }, 1.02, 1e-3, true},
		"product":    {lognormals, func(x []float64) float64 { return when(x[0]*x[1] > math.E, 1, 0) }, math.Erfc(0.5) / 2, 1e-3, true},
		"disc":       {genz.Cube(2), func(x []float64) float64 { return when(math.Hypot(x[0]-0.5, x[1]-0.5) < 0.4, 1, 0) }, 0.16 * math.Pi, 3e-3, true},
		"kink":       {genz.Cube(1), func(x []float64) float64 { return max(0, x[0]-0.4) }, 0.18, 1e-5, false},
	} {
		r := integrate(t, c.joint, c.g, quad.Options{Budget: 400, Seed: 1})
		if math.Abs(r.Estimate-c.exact) > min(c.within, 2*r.Interval.HalfWidth()) || r.Evaluations != 400 ||
			slices.ContainsFunc(r.Choices, func(c nestquad.Choice) bool { return c.Name == "jump" }) != c.jumps {
			t.Errorf("%s: got %+v in %v, want %v", name, r, r.Interval, c.exact)
		}
	}
}

func TestAJumpOnASlopeWidensTheInterval(t *testing.T) {
	g, missed := nestquad.Func(func(x []float64) float64 { return x[0] + math.Floor(x[0]+0.37)*x[1] }), 0
	for seed := range uint64(8) {
		if r := integrate(t, genz.Cube(2), g, quad.Options{Budget: 128, Seed: seed}); !r.Interval.Contains(0.685) {
			missed++
		}
	}
	if missed > 1 {
		t.Errorf("%d of 8 intervals missed", missed)
	}
}

func TestAGateIsRefinedRoundByRound(t *testing.T) {
	g := nestquad.Func(func(x []float64) float64 { return math.Floor(x[0]+0.7) * x[1] })
	r := integrate(t, genz.Cube(2), g, quad.Options{Tolerance: nestquad.Tolerance{Absolute: 4e-5}})
	if r.Status != nestquad.StatusTolerance || r.Evaluations != 1024 || !r.Interval.Contains(0.35) {
		t.Errorf("got %+v in %v", r, r.Interval)
	}
}

// The product is −0 at about half of the points, and not zero at hardly any.
func TestARareEventOnZerosOfEitherSign(t *testing.T) {
	normals := jointOf(measure.Var("x", measure.Normal(0, 1)), measure.Var("y", measure.Normal(0, 1)))
	for _, level := range []float64{3.2, 9} {
		g := nestquad.Func(func(v []float64) float64 { return v[0] * min(math.Floor(max(v[1]/level, 0)), 1) })
		for seed := range uint64(6) {
			if r := integrate(t, normals, g, quad.Options{Budget: 256, Seed: seed}); r.Interval != nil && !r.Interval.Contains(0) {
				t.Errorf("above %v, seed %d: %v in %v", level, seed, r.Estimate, r.Interval)
			}
		}
	}
}
