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

func ExampleFunc() {
	g := nestquad.Func(func(x []float64) float64 { return x[0] * x[1] })
	values := mat.NewDense(2, g.Outputs(), nil)
	err := g.Evaluate(context.Background(), values, mat.NewDense(2, 2, []float64{1, 2, 3, 4}))
	fmt.Println(values.RawMatrix().Data, err)
	// Output: [2 12] <nil>
}
