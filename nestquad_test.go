package nestquad_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
)

func TestCounterEnforcesTheBudget(t *testing.T) {
	calls, reported := 0, ""
	counter := nestquad.Counter{
		Integrand: nestquad.Func(func(x []float64) float64 { calls++; return x[0] }),
		Budget:    5,
		Progress:  func(done, budget int) { reported += fmt.Sprint(done, "/", budget, " ") },
	}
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
		counter := nestquad.Counter{Integrand: g, Budget: 2, Names: []string{"a"}}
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
	counter := nestquad.Counter{Budget: 100, Integrand: nestquad.Func(func([]float64) float64 { calls++; cancel(); return 0 })}
	if _, err := counter.Evaluate(ctx, mat.NewDense(100, 1, nil)); !errors.Is(err, context.Canceled) || calls != 1 {
		t.Errorf("got %v after %d calls", err, calls)
	}
}

func TestBadInputKeepsItsCause(t *testing.T) {
	err := fmt.Errorf("loading: %w", nestquad.BadInput("model: %w", fs.ErrNotExist))
	if !errors.Is(err, nestquad.ErrBadInput) || !errors.Is(err, fs.ErrNotExist) || err.Error() != "loading: model: file does not exist" {
		t.Errorf("got %v", err)
	}
}

func TestIntervalsNeverHaveZeroWidth(t *testing.T) {
	for _, estimate := range []float64{0, 1, -1e300, 1e-310} {
		if interval := nestquad.Around(estimate, 0); !(interval[0] < estimate && estimate < interval[1]) || !interval.Contains(estimate) {
			t.Errorf("around %v: %v", estimate, interval)
		}
	}
	for _, half := range []float64{math.NaN(), math.Inf(1)} {
		if none := nestquad.Around(1, half); none != nil || none.Contains(1) || !math.IsInf(none.HalfWidth(), 1) {
			t.Errorf("half-width %v: %v", half, none)
		}
	}
}

func TestStatusIsToleranceOnlyWhenItWasMet(t *testing.T) {
	interval := nestquad.Around(-10, 0.5)
	for _, c := range []struct {
		tolerance nestquad.Tolerance
		interval  *nestquad.Interval
		status    nestquad.Status
		warnings  int
	}{
		{nestquad.Tolerance{}, interval, nestquad.StatusBudget, 0},
		{nestquad.Tolerance{Absolute: 0.5}, interval, nestquad.StatusTolerance, 0},
		{nestquad.Tolerance{Absolute: 0.1, Relative: 0.06}, interval, nestquad.StatusTolerance, 0},
		{nestquad.Tolerance{Absolute: 0.4, Relative: 0.04}, interval, nestquad.StatusBudget, 1},
		{nestquad.Tolerance{Absolute: 1e9}, nil, nestquad.StatusBudget, 1},
	} {
		r := nestquad.Result{Estimate: -10, Interval: c.interval}
		if c.tolerance.Settle(&r); r.Status != c.status || len(r.Warnings) != c.warnings || c.tolerance.Check() != nil {
			t.Errorf("%+v: got %+v", c.tolerance, r)
		}
	}
	for _, bad := range []nestquad.Tolerance{{Absolute: -1}, {Relative: math.NaN()}, {Absolute: math.Inf(1)}} {
		if !errors.Is(bad.Check(), nestquad.ErrBadInput) {
			t.Errorf("%+v is accepted", bad)
		}
	}
}

func TestAWithdrawnIntervalIsNullInJSON(t *testing.T) {
	r := nestquad.Result{Estimate: 2, Interval: nestquad.Around(2, 0)}
	r.WithdrawInterval()
	r.Chose("split", "%d × %d", 4, 8)
	text, err := json.Marshal(r)
	for _, want := range []string{`{"estimate":2,"interval":null,`, `"warnings":["all samples were equal`, `"choices":[{"name":"split","value":"4 × 8"}]`} {
		if err != nil || !strings.Contains(string(text), want) {
			t.Errorf("got %s, %v; want %s", text, err, want)
		}
	}
}

func ExampleCounter() {
	g := nestquad.Func(func(x []float64) float64 { return x[0] * x[1] })
	counter := nestquad.Counter{Integrand: g, Budget: 10}
	values, _ := counter.Evaluate(context.Background(), mat.NewDense(2, 2, []float64{1, 2, 3, 4}))
	fmt.Println(values.RawMatrix().Data, counter.Left())
	// Output: [2 12] 8
}
