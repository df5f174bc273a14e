package counter

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/measure"
)

func only(d measure.Distribution) *measure.Joint {
	joint, _ := measure.New(measure.Spec{Variables: []measure.Variable{measure.Var("a", d)}})
	return joint
}

func TestCounterEnforcesTheBudget(t *testing.T) {
	calls, reported := 0, ""
	counter := New(nestquad.Func(func(x []float64) float64 { calls++; return x[0] }), only(measure.Uniform(0, 1)), 5,
		func(done, budget int) { reported += fmt.Sprint(done, "/", budget, " ") })
	for _, batch := range []struct {
		rows int
		fits bool
	}{{3, true}, {3, false}, {2, true}, {1, false}} {
		if _, err := counter.Evaluate(t.Context(), mat.NewDense(batch.rows, 1, nil)); (err == nil) != batch.fits {
			t.Errorf("%+v: got %v", batch, err)
		}
	}
	if calls != 5 || counter.Used() != 5 || counter.Left() != 0 || reported != "3/5 5/5 " {
		t.Errorf("%d calls, %d counted, progress %s", calls, counter.Used(), reported)
	}
}

func TestCounterShowsTheInputsOfANonFiniteOutput(t *testing.T) {
	g := nestquad.VectorFunc(2, func(dst, x []float64) { dst[0], dst[1] = 1, math.Log(x[0]) })
	for x, want := range map[float64]string{-1: "output 2 of g is NaN at a = -1, x2 = 7", 0: "output 2 of g is -Inf at a = 0, x2 = 7"} {
		counter := New(g, only(measure.Uniform(0, 1)), 2, nil)
		_, err := counter.Evaluate(t.Context(), mat.NewDense(2, 2, []float64{1, 1, x, 7}))
		if fault := new(nestquad.NonFiniteError); !errors.As(err, &fault) || !errors.Is(err, nestquad.ErrBadInput) || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestCancellingStopsWithinABatch(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	calls := 0
	counter := New(nestquad.Func(func([]float64) float64 { calls++; cancel(); return 0 }), only(measure.Uniform(0, 1)), 100, nil)
	if _, err := counter.Evaluate(ctx, mat.NewDense(100, 1, nil)); !errors.Is(err, context.Canceled) || calls != 1 {
		t.Errorf("got %v after %d calls", err, calls)
	}
}

func ExampleCounter_Qualify() {
	runs := New(nestquad.Func(func(x []float64) float64 { return 1e6*x[0] + x[1] }), only(measure.Bernoulli(1e-4)), 10, nil)
	_, _ = runs.Evaluate(context.Background(), mat.NewDense(2, 2, []float64{0, 0.3, 0, 0.7}))
	result := nestquad.Result{Estimate: 0.5, Interval: nestquad.Around(0.5, 0.01)}
	runs.Qualify(&result)
	fmt.Println(runs.Left(), result.Interval, result.Warnings)
	// Output: 8 <nil> [a was 0 in every evaluation, which says nothing about its rarer values: no interval is given]
}
