package voi_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/voi"
)

func column(m *mat.Dense, j int) []float64 { return mat.Col(nil, j, m) }

// simulate fills each row's parameters with normal draws, which row may change as
// it returns the outcomes. The parameters are called x0, x1 and so on.
func simulate(n, dim int, seed uint64, row func(x []float64) []float64) voi.Table {
	source := rand.New(rand.NewPCG(seed, 9))
	t := voi.Table{Parameters: mat.NewDense(n, dim, nil)}
	var outcomes []float64
	for i := range n {
		x := t.Parameters.RawRowView(i)
		for j := range x {
			x[j] = source.NormFloat64()
		}
		outcomes = append(outcomes, row(x)...)
	}
	for j := range dim {
		t.Names = append(t.Names, fmt.Sprint("x", j))
	}
	t.Outcomes = mat.NewDense(n, len(outcomes)/n, outcomes)
	return t
}

func incremental(t *testing.T, table voi.Table) *voi.Analysis {
	return must(voi.FromTable(t.Context(), table, voi.NetBenefits("new")))
}

func TestTableIntervalsCover(t *testing.T) {
	const tables = 100
	for _, mean := range []float64{0, 1} {
		wants := map[string]float64{"x0": normalValue(mean, 2), "x1": normalValue(mean, 0.4), "x3": 0}
		covered := map[string]int{}
		for seed := range uint64(tables) {
			a := incremental(t, simulate(300, 4, seed, func(x []float64) []float64 { return []float64{mean + 2*x[0] + 0.4*x[1] + x[2]*x[0]} }))
			for name, want := range wants {
				if must(a.EVPPI(t.Context(), name)).Interval.Contains(want) {
					covered[name]++
				}
			}
		}
		for name := range wants {
			if covered[name] < 90 {
				t.Errorf("at mean %v, %d of %d intervals cover %s", mean, covered[name], tables, name)
			}
		}
	}
}

func TestTableWithThreeOptionsAndAwkwardColumns(t *testing.T) {
	ctx := t.Context()
	table := simulate(20000, 6, 1, func(x []float64) []float64 {
		x[2], x[3], x[4] = 7, 1-2*x[0], math.Floor(1.5+1.5*math.Erf(x[4]/math.Sqrt2))
		level := 1e6 + 1e4*x[5]
		return []float64{level, level + x[0] + x[1] + 3*math.Abs(x[4]-1) - 2, level - x[0]}
	})
	a := must(voi.FromTable(ctx, table, voi.NetBenefits("a", "b", "c")))
	alone := must(a.EVPPI(ctx, "x0"))
	wantValue(t, "x0", alone.Result, math.Sqrt(2/math.Pi), 0.04)
	wantValue(t, "three values", must(a.EVPPI(ctx, "x4")).Result, 2.0/3, 0.04)
	if with := must(a.EVPPI(ctx, "x3", "x0", "x2")); math.Abs(with.Estimate-alone.Estimate) > 1e-9 {
		t.Errorf("constant and collinear columns moved the value from %v to %v", alone.Estimate, with.Estimate)
	}
	for _, name := range []string{"x2", "x5"} {
		if v := must(a.EVPPI(ctx, name)); !v.Noise || v.Estimate > 0.01 || v.Warnings != nil {
			t.Errorf("%s: got %+v, want noise", name, v)
		}
	}
}

func TestTableFindsAJump(t *testing.T) {
	a := incremental(t, simulate(4000, 2, 1, func(x []float64) []float64 { return []float64{math.Copysign(1, math.Sin(3*x[0])) + x[1]} }))
	if v := must(a.EVPPI(t.Context(), "x0")); math.Abs(v.Estimate-0.5) > 0.04 {
		t.Errorf("got %+v, want 0.5", v)
	}
}

// No single term of a long sum looks dependent on it, but controls must not take them all away.
func TestControlsSpareASumOfManyParameters(t *testing.T) {
	a := incremental(t, simulate(600, 61, 1, func(x []float64) []float64 {
		x[0] = 0
		for _, v := range x[1:] {
			x[0] += v / math.Sqrt(60)
		}
		return []float64{x[0]}
	}))
	wantValue(t, "the sum", must(a.EVPPI(t.Context(), "x0")).Result, normalValue(0, 1), 0.1)
}

func TestControlsSpareARareEvent(t *testing.T) {
	row := 0
	a := incremental(t, simulate(1000, 2, 1, func(x []float64) []float64 {
		if row, x[0] = row+1, 0; row%250 == 0 {
			x[0] = 1
		}
		return []float64{2 + x[1] - 102*x[0]}
	}))
	if v := must(a.EVPPI(t.Context(), "x0")); math.Abs(v.Estimate-0.4) > 0.03 || !v.Noise {
		t.Errorf("got %v in %v; want 0.4, which four rows cannot tell from noise", v.Estimate, v.Interval)
	}
}

func TestFewRowsDoNotRuleOutALargeGroup(t *testing.T) {
	table := simulate(20, 19, 1, func(x []float64) []float64 { return []float64{floats.Sum(x)} })
	if v := must(incremental(t, table).EVPPI(t.Context(), table.Names...)); !v.Interval.Contains(normalValue(0, math.Sqrt(19))) {
		t.Errorf("got %v in %v", v.Estimate, v.Interval)
	}
}

func TestMisalignedRowsGetAWarning(t *testing.T) {
	sum := func(x []float64) []float64 { return []float64{x[0] + x[1]} }
	for seed := range uint64(10) {
		table := simulate(500, 30, seed, sum)
		table.Outcomes = simulate(500, 30, seed+100, sum).Outcomes
		if v := must(incremental(t, table).EVPI(t.Context())); !strings.Contains(fmt.Sprint(v.Warnings), "misaligned") {
			t.Errorf("seed %d: got the warnings %q", seed, v.Warnings)
		}
	}
}

func TestBadTables(t *testing.T) {
	ctx := t.Context()
	good := func(n int) voi.Table { return simulate(n, 2, 1, func(x []float64) []float64 { return x[:1] }) }
	for name, spoil := range map[string]func(*voi.Table){
		"empty":    func(t *voi.Table) { *t = voi.Table{} },
		"short":    func(t *voi.Table) { *t = good(5) },
		"unequal":  func(t *voi.Table) { t.Outcomes = good(60).Outcomes },
		"NaN":      func(t *voi.Table) { t.Parameters.Set(3, 1, math.NaN()) },
		"tiny":     func(t *voi.Table) { t.Outcomes.Scale(1e-170, t.Outcomes) },
		"one name": func(t *voi.Table) { t.Names[1] = "x0" },
	} {
		table := good(50)
		spoil(&table)
		_, err := voi.FromTable(ctx, table, voi.NetBenefits("new"))
		wantBadInput(t, name, err)
	}
	a := incremental(t, good(50))
	_, err := a.EVPPI(ctx, "z")
	wantBadInput(t, "unknown name", err)
	_, err = a.EVPPI(ctx)
	wantBadInput(t, "no name", err)
	_, err = a.EVSI(ctx)
	wantBadInput(t, "EVSI", err)
}

func BenchmarkTableGroupOfSix(b *testing.B) {
	table := simulate(10000, 14, 1, func(x []float64) []float64 {
		return []float64{math.Tanh(x[0]+x[1])*math.Exp(x[2]/3) + x[3]*x[4] + x[9]}
	})
	for b.Loop() {
		must(must(voi.FromTable(b.Context(), table, voi.NetBenefits("new"))).EVPPI(b.Context(), table.Names[:6]...))
	}
}
