package nkq_test

import (
	"context"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/nkq"
)

func TestSteinInnerStageOnMetropolisDraws(t *testing.T) {
	joint, err := measure.New(measure.Spec{Variables: []measure.Variable{measure.Var("shape", measure.Uniform(3, 6))}})
	if err != nil {
		t.Fatal(err)
	}
	p := nkq.SteinProblem{
		Outer: joint,
		// exp(x) is gamma with the given shape.
		Sample: func(_ context.Context, theta []float64, n int, seed uint64) (draws, scores *mat.Dense, _ error) {
			rng, x := rand.New(rand.NewPCG(seed, 1)), math.Log(theta[0])
			draws, scores = mat.NewDense(n, 1, nil), mat.NewDense(n, 1, nil)
			for i := range n {
				if y := x + rng.NormFloat64(); math.Log(rng.Float64()) < theta[0]*(y-x)-math.Exp(y)+math.Exp(x) {
					x = y
				}
				draws.Set(i, 0, x)
				scores.Set(i, 0, theta[0]-math.Exp(x))
			}
			return draws, scores, nil
		},
		G: nestquad.Func(func(v []float64) float64 { return math.Exp(2 * v[1]) }), // its mean is shape·(shape + 1)
		F: nkq.OuterFunc(func(j, _ []float64) float64 { return 1 / j[0] }),
	}
	exact, missed := math.Log(8./7)/3, 0
	for seed := range uint64(8) {
		r, err := nkq.EstimateStein(t.Context(), p, nkq.Options{Inner: 256, Outer: 10, Seed: seed})
		if err != nil || math.Abs(r.Estimate/exact-1) > 1e-3 || r.Evaluations != 2560 { // plain means err by 3%
			t.Fatalf("got %+v, %v; want %v", r.Result, err, exact)
		}
		if !r.Interval.Contains(exact) {
			missed++
		}
	}
	if missed > 1 {
		t.Errorf("%d of 8 intervals missed", missed)
	}
}
