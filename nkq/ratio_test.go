package nkq_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/internal/modelfile"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/nkq"
)

func TestAutoCopesWithLikelihoodsRatiosAndGates(t *testing.T) {
	for name, c := range map[string]struct {
		exact, limit float64 // the first from bench/accuracy/exact
		seed         uint64
		choice       string
	}{
		"likelihoods/posterior-mean": {1 / 1.49, 1e-5, 1, "times output 2"},
		"likelihoods/count-gain":     {0.52900958, 2e-3, 3, "and logarithms"},
		"likelihoods/cubic-gain":     {1.85876527, 2e-3, 2, "logarithm"},
		"likelihoods/window-mean":    {0.69100501, 0.02, 1, "pooled"},
		"tuning/series":              {1 - 2*math.Exp(-0.45)/math.Pow(1.05, 6) + math.Exp(-0.9)/math.Pow(1.1, 6), 1e-3, 1, "a jump to 1"},
	} {
		t.Run(name, func(t *testing.T) {
			model, err := modelfile.Load("../bench/accuracy/" + name + ".yaml")
			if err != nil {
				t.Fatal(err)
			}
			r := estimate(t, nkq.Problem{Measure: model.Measure, G: model.G, F: model.F}, nkq.Options{Budget: 1024, Seed: c.seed})
			if !(math.Abs(r.Estimate-c.exact) < c.limit) || !r.Interval.Contains(c.exact) || !strings.Contains(fmt.Sprint(r.Choices), c.choice) {
				t.Errorf("%v in %v, want %v; chose %v", r.Estimate, r.Interval, c.exact, r.Choices)
			}
		})
	}
}

func TestAnInfiniteMeanGetsNoInterval(t *testing.T) {
	for name, c := range map[string]struct {
		nkq.Problem
		infinite bool
	}{
		"inner":       {nkq.Problem{Measure: jointOf(standard, measure.Student(0.8, 0, 1)), G: nestquad.Func(func(v []float64) float64 { return v[0] + math.Abs(v[1]) })}, true},
		"outer":       {nkq.Problem{Measure: jointOf(unit, standard), G: nestquad.Func(func(v []float64) float64 { return v[0] * (1 + v[1]/10) }), F: outerOf(func(j float64) float64 { return 1 / j })}, true},
		"only skewed": {nkq.Problem{Measure: jointOf(standard, measure.LogNormal(0, 2.5)), G: nestquad.Func(func(v []float64) float64 { return v[0] + v[1] })}, false},
	} {
		if r := estimate(t, c.Problem, nkq.Options{Budget: 512}); (r.Interval == nil) != c.infinite || strings.Contains(fmt.Sprint(r.Warnings), "infinite") != c.infinite {
			t.Errorf("%s: %+v", name, r.Result)
		}
	}
}

func TestNoiseAboutAConstantJIsInTheInterval(t *testing.T) {
	p := known{nkq.Problem{Measure: jointOf(standard, standard), G: nestquad.Func(func(v []float64) float64 { return 3.3 + noise(v[1]) }), F: outerOf(square)}, 3.3 * 3.3}
	if _, covered := study(t, p, nkq.Options{Budget: 256}, 8); covered < 7 {
		t.Errorf("%d of 8 covered", covered)
	}
}

func TestAVariablesUnitsDoNotMatter(t *testing.T) {
	var first nkq.Result
	for i, unit := range []float64{1, 1e-12, 1e12} {
		g := nestquad.Func(func(v []float64) float64 { return math.Sqrt(v[0]/unit) * math.Sin(v[1]/unit) })
		r := estimate(t, nkq.Problem{Measure: jointOf(measure.Gamma(3, 1/unit), measure.Normal(unit, unit)), G: g, F: outerOf(square)}, nkq.Options{Budget: 256})
		if i == 0 {
			first = r
		}
		if exact := 3 * square(math.Sin(1)) / math.E; !r.Interval.Contains(exact) || math.Abs(r.Estimate-first.Estimate) > first.Interval.HalfWidth()/4 {
			t.Errorf("in units of %g: %v in %v, want %v", unit, r.Estimate, r.Interval, first.Estimate)
		}
	}
}

func TestManyOutputs(t *testing.T) {
	const outputs = 40
	g := nestquad.VectorFunc(outputs, func(dst, v []float64) {
		for k := range dst {
			dst[k] = float64(k%2)*v[0] + math.Sin(float64(k)+v[1])*v[1]*math.Exp(-float64(k)) - 100*float64(k/2)
		}
		dst[0], dst[1] = v[1], v[0]+math.Abs(v[1])*v[1]
	})
	f := nkq.OuterFunc(func(j, _ []float64) float64 { return slices.Max(j) })
	r := estimate(t, nkq.Problem{Measure: jointOf(standard, standard), G: g, F: f}, nkq.Options{Budget: 256})
	if exact := 1 / math.Sqrt(2*math.Pi); math.Abs(r.Estimate-exact) > 1e-3 || !r.Interval.Contains(exact) {
		t.Errorf("%v in %v", r.Estimate, r.Interval)
	}
}
