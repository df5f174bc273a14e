package nkq_test

import (
	"errors"
	"math"
	"testing"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/nkq"
)

// walk is E[(E[exp(E[c | a, b]) | a] − a)²] for a Gaussian random walk a, b, c with steps of 0.5.
func walk(t *testing.T) (nkq.DeepProblem, float64) {
	first := func(parents []float64) float64 { return parents[0] }
	joint, err := measure.New(measure.Spec{Variables: []measure.Variable{
		measure.Var("a", measure.Normal(0, 0.5)), measure.Var("b", measure.Normal(measure.Given(first, "a"), 0.5)), measure.Var("c", measure.Normal(measure.Given(first, "b"), 0.5)),
	}})
	if err != nil {
		t.Fatal(err)
	}
	return nkq.DeepProblem{
		Measure: joint,
		Layers: []nkq.Layer{
			{Variables: []string{"a"}, F: nkq.OuterFunc(func(j, theta []float64) float64 { return (j[0] - theta[0]) * (j[0] - theta[0]) })},
			{Variables: []string{"b"}, F: nkq.OuterFunc(func(j, _ []float64) float64 { return math.Exp(j[0] - j[1]) })},
			{Variables: []string{"c"}},
		},
		G: nestquad.VectorFunc(2, func(dst, v []float64) { dst[0], dst[1] = v[2]+math.Sin(v[0]), math.Sin(v[0]) }),
	}, math.Exp(0.75) - 0.5*math.Exp(0.25) + 0.25
}

func TestThreeLayersAreAccurateAndCover(t *testing.T) {
	p, exact := walk(t)
	missed := 0
	for seed := range uint64(20) {
		r, err := nkq.EstimateDeep(t.Context(), p, nkq.Options{Seed: seed})
		if err != nil || math.Abs(r.Estimate-exact) > 5e-3 || r.Interval.HalfWidth() > 0.1 || r.Evaluations != 4096 {
			t.Fatalf("got %+v in %v, %v; want %v", r, r.Interval, err, exact)
		}
		if !r.Interval.Contains(exact) {
			missed++
		}
	}
	if missed > 2 {
		t.Errorf("%d of 20 intervals missed", missed)
	}
}

func TestDeepProblemsAreChecked(t *testing.T) {
	for name, spoil := range map[string]func(layers []nkq.Layer) []nkq.Layer{
		"order":       func(l []nkq.Layer) []nkq.Layer { l[0], l[1] = l[1], l[0]; return l },
		"left out":    func(l []nkq.Layer) []nkq.Layer { l[1].F, l[2].Variables = l[0].F, nil; return l },
		"last F":      func(l []nkq.Layer) []nkq.Layer { return l[:2] },
		"two outputs": func(l []nkq.Layer) []nkq.Layer { l[1].F = nil; return l },
		"budget":      func(l []nkq.Layer) []nkq.Layer { l[1].Nodes = 2000; return l },
		"limit":       func(l []nkq.Layer) []nkq.Layer { l[0].Nodes, l[1].Nodes, l[2].Nodes = 1e6, 1e6, 1e6; return l },
	} {
		p, _ := walk(t)
		p.Layers = spoil(p.Layers)
		if _, err := nkq.EstimateDeep(t.Context(), p, nkq.Options{}); !errors.Is(err, nestquad.ErrBadInput) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
