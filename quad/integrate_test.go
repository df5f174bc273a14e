package quad_test

import (
	"context"
	"errors"
	"math"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/gp"
	"github.com/nestquad/nestquad/internal/genz"
	"github.com/nestquad/nestquad/kernels"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/quad"
)

func integrate(t *testing.T, joint *measure.Joint, g nestquad.Integrand, o quad.Options) nestquad.Result {
	return must(quad.Integrate(t.Context(), joint, g, o))[0]
}

func TestIntegrateOnEveryGenzFamily(t *testing.T) {
	missed := 0
	for _, family := range genz.Families {
		for seed := range uint64(3) {
			g, exact := family.Draw(2, seed)
			r, limit := integrate(t, genz.Cube(2), g, quad.Options{Budget: 128, Seed: seed}), 0.05
			if family.Smooth {
				limit = 1e-4
			}
			if math.Abs(r.Estimate-exact) > limit*max(1, exact) || r.Evaluations != 128 || r.Status != nestquad.StatusBudget {
				t.Errorf("%s: got %+v, want %v", family.Name, r, exact)
			}
			if !r.Interval.Contains(exact) {
				missed++
			}
		}
	}
	if missed > 2 {
		t.Errorf("%d of 18 intervals missed", missed)
	}
}

func TestIntegrateVectorsUnderConditionalAndDiscreteVariables(t *testing.T) {
	joint := jointOf(measure.Var("rate", measure.Gamma(3, 2)), measure.Var("count", measure.Poisson(measure.Given(func(p []float64) float64 { return p[0] }, "rate"))), measure.Var("size", measure.LogNormal(0, 0.5)))
	g := nestquad.VectorFunc(3, func(dst, v []float64) { dst[0], dst[1], dst[2] = v[1]*v[2], v[0]*v[0], 7 })
	results := must(quad.Integrate(t.Context(), joint, g, quad.Options{Budget: 256}))
	for k, exact := range []float64{1.5 * math.Exp(0.125), 3} {
		if r := results[k]; !r.Interval.Contains(exact) || r.Interval.HalfWidth() > 2e-3 {
			t.Errorf("output %d: got %v, want %v", k, r.Interval, exact)
		}
	}
	if r := results[2]; r.Estimate != 7 || r.Interval != nil || r.Warnings == nil {
		t.Errorf("a constant got %+v", r)
	}
}

func TestFKeepsTheCorrelationOfItsArguments(t *testing.T) {
	g := nestquad.VectorFunc(2, func(dst, x []float64) {
		dst[0] = 1000 * math.Abs(x[0]-x[1])
		dst[1] = dst[0] + wave(x)
	})
	o := quad.Options{Budget: 128, F: func(j []float64) float64 { return math.Exp(j[1] - j[0]) }}
	if r := integrate(t, genz.Cube(2), g, o); !r.Interval.Contains(math.Exp(waveMean)) || r.Interval.HalfWidth() > 1e-3 {
		t.Errorf("got %v, want %v", r.Interval, math.Exp(waveMean))
	}
	o.F = func(j []float64) float64 { return math.Abs(j[0] - 1000./3) }
	if r := integrate(t, genz.Cube(2), g, o); r.Interval[1] < 2*r.Estimate {
		t.Errorf("at a kink, got %v in %v", r.Estimate, r.Interval)
	}
	o.F = func(j []float64) float64 { return math.Log(-j[0]) }
	wantBadInput(t, map[string]error{"undefined f": errorOf(quad.Integrate(t.Context(), genz.Cube(2), g, o))})
}

func TestToleranceStopsEarlyOrSaysThatItWasMissed(t *testing.T) {
	r := integrate(t, genz.Cube(2), wave, quad.Options{Tolerance: nestquad.Tolerance{Relative: 1e-5}})
	if r.Status != nestquad.StatusTolerance || r.Evaluations > 256 || math.Abs(r.Estimate/waveMean-1) > 1e-5 {
		t.Errorf("got %+v", r)
	}
	g, _ := genz.Families[4].Draw(2, 1)
	if r = integrate(t, genz.Cube(2), g, quad.Options{Budget: 300, Tolerance: nestquad.Tolerance{Absolute: 1e-12}}); r.Status != nestquad.StatusBudget || r.Evaluations != 300 || r.Warnings == nil {
		t.Errorf("got %+v", r)
	}
}

func TestALargeBudgetFindsWhatTheFitMissed(t *testing.T) {
	const budget, width = 1 << 19, 1e-5 // the emulator's 2^14 points are unlikely to fall in the sliver
	g := nestquad.Func(func(x []float64) float64 {
		if math.Abs(x[0]-0.4) < width/2 {
			return x[0] + 1/width
		}
		return x[0]
	})
	if r := integrate(t, genz.Cube(1), g, quad.Options{Budget: budget}); !r.Interval.Contains(1.5) || r.Evaluations > budget || r.Evaluations < budget*7/8 {
		t.Errorf("got %+v in %v", r, r.Interval)
	}
}

func TestEvaluationsPastThoseFittedNarrowTheInterval(t *testing.T) {
	// The norm's tip needs a kernel, which reads only part of the points. E‖z‖ = 8√2 / (3√π).
	g := nestquad.Func(func(z []float64) float64 { return floats.Norm(z, 2) })
	var variables []measure.Variable
	for _, name := range []string{"a", "b", "c", "d", "e"} {
		variables = append(variables, measure.Var(name, measure.Normal(0, 1)))
	}
	few, many := integrate(t, jointOf(variables...), g, quad.Options{Budget: 4096}), integrate(t, jointOf(variables...), g, quad.Options{Budget: 1 << 16})
	if !many.Interval.Contains(8*math.Sqrt(2/math.Pi)/3) || many.Interval.HalfWidth() > few.Interval.HalfWidth()/3 {
		t.Errorf("%v, and from 16 times as many %v", few.Interval, many.Interval)
	}
}

func TestAFewRareEventsInTheScramblesWidenTheInterval(t *testing.T) {
	const width = 1e-5 // one or two of the scrambles' points fall in the sliver, and none of the fit's
	g := nestquad.Func(func(x []float64) float64 { return x[0] + math.Floor(1+width/2-math.Abs(x[0]-0.4))/width })
	if r := integrate(t, genz.Cube(1), g, quad.Options{Budget: 150_000, Seed: 1}); !r.Interval.Contains(1.5) {
		t.Errorf("got %+v in %v", r, r.Interval)
	}
}

func TestIntegrateFollowsShiftsAndScalesWhateverTheCores(t *testing.T) {
	o := quad.Options{Budget: 64, Seed: 3}
	for _, c := range [][2]float64{{0, 1e12}, {0, 1e-12}, {1e9, 1}} {
		r := integrate(t, genz.Cube(2), nestquad.Func(func(x []float64) float64 { return c[0] + c[1]*wave(x) }), o)
		if got := (r.Estimate - c[0]) / c[1]; math.Abs(got-waveMean) > 1e-4 {
			t.Errorf("shift and scale %g: got %v, want %v", c, got, waveMean)
		}
	}
	g, _ := genz.Families[1].Draw(3, 1)
	many := integrate(t, genz.Cube(3), g, o)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	if one := integrate(t, genz.Cube(3), g, o); !reflect.DeepEqual(one, many) {
		t.Errorf("%+v on one core, %+v on several", one, many)
	}
}

func TestIntegrateRefusesBadInputAndStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cube, level := genz.Cube(2), []quad.Level{{G: wave, Cost: 1}}
	wantBadInput(t, map[string]error{
		"no measure": errorOf(quad.Integrate(ctx, nil, wave, quad.Options{})),
		"budget":     errorOf(quad.Integrate(ctx, cube, wave, quad.Options{Budget: 3})),
		"tolerance":  errorOf(quad.Integrate(ctx, cube, wave, quad.Options{Tolerance: nestquad.Tolerance{Absolute: -1}})),
		"NaN":        errorOf(quad.Integrate(ctx, cube, nestquad.Func(func(x []float64) float64 { return math.Log(x[0] - 0.5) }), quad.Options{})),
		"moment":     errorOf(quad.ControlVariate(ctx, cube, wave, quad.ControlOptions{Moment: -1})),
		"pilot":      errorOf(quad.Multilevel(ctx, cube, level, quad.MultilevelOptions{Budget: 10})),
		"no levels":  errorOf(quad.Multilevel(ctx, cube, nil, quad.MultilevelOptions{Budget: 100})),
	})
	calls := 0
	g := nestquad.Func(func(x []float64) float64 {
		if calls++; calls == quad.DefaultBudget {
			cancel()
		}
		return math.Abs(x[0] - x[1])
	})
	if _, err := quad.Integrate(ctx, cube, g, quad.Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestMultilevelBeatsTheFinestLevelAlone(t *testing.T) {
	const budget = 8000
	rough, roughMean := genz.Families[4].Draw(3, 1)
	spent := 0.0
	level := func(bias, cost float64) quad.Level {
		return quad.Level{Cost: cost, G: nestquad.Func(func(x []float64) float64 { spent += cost; return rough(x) + bias*wave(x) })}
	}
	levels, exact := []quad.Level{level(0.1, 2), level(0.02, 16), level(0.005, 128)}, roughMean+0.005*waveMean
	r := must(quad.Multilevel(t.Context(), genz.Cube(3), levels, quad.MultilevelOptions{Budget: budget}))
	if r.Cost != spent || spent > budget || !r.Interval.Contains(exact) || r.Terms[0].Evaluations < 8*r.Terms[2].Evaluations {
		t.Errorf("got %+v for %g, want %v", r, spent, exact)
	}
	if alone := integrate(t, genz.Cube(3), levels[2].G, quad.Options{Budget: budget / 128}); r.Interval.HalfWidth() > alone.Interval.HalfWidth()/5 {
		t.Errorf("half-width %g, against %g alone", r.Interval.HalfWidth(), alone.Interval.HalfWidth())
	}
	loose := must(quad.Multilevel(t.Context(), genz.Cube(3), levels, quad.MultilevelOptions{Budget: 1e9, Tolerance: nestquad.Tolerance{Absolute: 0.01}}))
	if loose.Status != nestquad.StatusTolerance || loose.Cost > budget {
		t.Errorf("got %+v", loose)
	}
}

func TestARareEventThatWasNeverSeenWithdrawsTheInterval(t *testing.T) {
	ctx, joint := t.Context(), jointOf(measure.Var("cost", measure.Normal(0, 1)), measure.Var("flood", measure.Bernoulli(1e-7)))
	g := nestquad.Func(func(v []float64) float64 { return v[0] + 1e7*v[1] })
	x := blas.Column(sobol(64, 1, 1).RawMatrix().Data).Grow(0, 1).(*mat.Dense)
	likelier := jointOf(measure.Var("cost", measure.Uniform(0, 1)), measure.Var("flood", measure.Bernoulli(1e-3)))
	for name, r := range map[string]nestquad.Result{
		"integrate":  integrate(t, joint, g, quad.Options{Budget: 64}),
		"tolerance":  integrate(t, joint, g, quad.Options{Budget: 300, Tolerance: nestquad.Tolerance{Absolute: 1}}),
		"control":    must(quad.ControlVariate(ctx, joint, g, quad.ControlOptions{Budget: 64}))[0].Result,
		"multilevel": must(quad.Multilevel(ctx, joint, []quad.Level{{G: g, Cost: 1}}, quad.MultilevelOptions{Budget: 64})).Result,
		"reweight":   must(quad.Reweight(ctx, likelier, x, valuesAt(x, g), quad.DataOptions{}))[0].Result,
	} {
		if r.Interval != nil || r.Status == nestquad.StatusTolerance || !strings.Contains(strings.Join(r.Warnings, ""), "flood") {
			t.Errorf("%s: got %+v in %v", name, r, r.Interval)
		}
	}
}

func TestJobsPastTheMemoryLimitAreRefusedBeforeGIsRun(t *testing.T) {
	ctx, cube := t.Context(), genz.Cube(1000)
	g := nestquad.Func(func([]float64) float64 { panic("g was run") })
	wantBadInput(t, map[string]error{
		"integrate": errorOf(quad.Integrate(ctx, cube, g, quad.Options{Solver: gp.Solver{MaxMemory: 1e7}})),
		"control":   errorOf(quad.ControlVariate(ctx, cube, g, quad.ControlOptions{Budget: 1 << 22})),
		"greedy":    errorOf(quad.Select(ctx, quad.Greedy(onCube(kernels.Gaussian, 1), sobol(1<<16, 1, 1)), 1<<16)),
	})
	// Where a smaller fit would do, the rest goes to scrambles.
	r := integrate(t, genz.Cube(2), wave, quad.Options{Budget: 4096, Solver: gp.Solver{MaxMemory: 1.5e6}})
	if !r.Interval.Contains(waveMean) || r.Evaluations < 3500 {
		t.Errorf("got %+v in %v", r, r.Interval)
	}
}
