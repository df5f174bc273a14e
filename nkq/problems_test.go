package nkq_test

import (
	"math"
	"testing"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/nkq"
)

// A known problem has a closed-form answer.
type known struct {
	nkq.Problem
	exact float64
}

// jointOf declares the first variable outer, and the rest inner.
func jointOf(distributions ...measure.Distribution) *measure.Joint {
	spec := measure.Spec{Outer: []string{"a"}}
	for i, d := range distributions {
		spec.Variables = append(spec.Variables, measure.Var(string(rune('a'+i)), d))
	}
	joint, err := measure.New(spec)
	if err != nil {
		panic(err)
	}
	return joint
}

func outerOf(f func(j float64) float64) nkq.Outer {
	return nkq.OuterFunc(func(j, _ []float64) float64 { return f(j[0]) })
}

func square(j float64) float64 { return j * j }

var standard, unit = measure.Normal(0, 1), measure.Uniform(0, 1)

// power is the synthetic problem of Chen, Naslidnyk and Briol (2025).
func power() known {
	g := nestquad.Func(func(v []float64) float64 { return math.Pow(v[0], 2.5) + math.Pow(v[1], 2.5) })
	return known{nkq.Problem{Measure: jointOf(unit, unit), G: g, F: outerOf(square)}, 12./49 + 1./6}
}

// kinked has J(θ) = θ + E|x|, under a kink.
func kinked() known {
	g := nestquad.Func(func(v []float64) float64 { return v[0] + math.Abs(v[1]) })
	f := outerOf(func(j float64) float64 { return max(j-math.Sqrt(2/math.Pi), 0) })
	return known{nkq.Problem{Measure: jointOf(standard, standard), G: g, F: f}, 1 / math.Sqrt(2*math.Pi)}
}

// variance has two outputs, and x given θ has variance θ.
func variance() known {
	x := measure.Normal(1, measure.Given(func(a []float64) float64 { return math.Sqrt(a[0]) }, "a"))
	g := nestquad.VectorFunc(2, func(dst, v []float64) { dst[0], dst[1] = v[1], v[1]*v[1] })
	f := nkq.OuterFunc(func(j, theta []float64) float64 { return (j[1] - j[0]*j[0]) * theta[0] })
	return known{nkq.Problem{Measure: jointOf(measure.Uniform(1, 2), x), G: g, F: f}, 7. / 3}
}

func estimate(t *testing.T, p nkq.Problem, o nkq.Options) nkq.Result {
	t.Helper()
	result, err := nkq.Estimate(t.Context(), p, o)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// study returns the root mean square error over some seeds, and how many of the
// intervals held the answer.
func study(t *testing.T, p known, o nkq.Options, seeds int) (rmse float64, covered int) {
	t.Helper()
	for seed := range seeds {
		o.Seed = uint64(seed)
		result := estimate(t, p.Problem, o)
		if rmse += square(result.Estimate-p.exact) / float64(seeds); result.Interval.Contains(p.exact) {
			covered++
		}
		if o.Budget > 0 && result.Evaluations > o.Budget {
			t.Errorf("%d evaluations on a budget of %d", result.Evaluations, o.Budget)
		}
	}
	return math.Sqrt(rmse), covered
}

func everyMethod() map[string]nkq.Options {
	return map[string]nkq.Options{
		"auto": {}, "nkq": {Method: nkq.NKQ}, "paper": {Stage2: nkq.Paper}, "independent": {Independent: true},
		"nmc": {Method: nkq.NMC}, "nqmc": {Method: nkq.NQMC}, "mlmc": {Method: nkq.MLMC},
		"mlkq": {Method: nkq.MLKQ}, "mlkq paper": {Method: nkq.MLKQ, Stage2: nkq.Paper},
	}
}
