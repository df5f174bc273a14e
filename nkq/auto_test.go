package nkq_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/nkq"
)

func step(x float64) float64 {
	if x > 0 {
		return 1
	}
	return 0
}

// noise is a hash of x with mean 0 and variance 1/2.
func noise(x float64) float64 { return math.Sin(1e7 * x) }

func mustJoint(joint *measure.Joint, err error) *measure.Joint {
	if err != nil {
		panic(err)
	}
	return joint
}

func TestAutoCopesWithHardIntegrands(t *testing.T) {
	problem := func(joint *measure.Joint, g func(v []float64) float64, f func(float64) float64) nkq.Problem {
		return nkq.Problem{Measure: joint, G: nestquad.Func(g), F: outerOf(f)}
	}
	two, three := jointOf(standard, standard), jointOf(standard, standard, standard)
	count := measure.Poisson(measure.Given(func(a []float64) float64 { return a[0] }, "a"))
	for name, c := range map[string]struct {
		known
		limit  float64
		choice string
	}{
		// J = Φ(θ) is uniform on (0, 1).
		"a jump":               {known{problem(two, func(v []float64) float64 { return step(v[0] + v[1]) }, square), 1. / 3}, 1e-3, "jumps"},
		"the root of a chance": {known{problem(two, func(v []float64) float64 { return step(v[0] + v[1]) }, math.Sqrt), 2. / 3}, 1e-3, "pooled"},
		"a curved jump": {known{problem(jointOf(unit, unit, unit), func(v []float64) float64 { return step(v[0]*v[0] - v[1]*v[1] - v[2]*v[2]) }, square),
			math.Pi * math.Pi / 80}, 1e-3, "jumps"},
		"a narrow peak": {known{problem(two, func(v []float64) float64 { return math.Exp(-50 * square(v[0]-v[1])) }, math.Log),
			-math.Log(101)/2 - 50./101}, 1e-3, "logarithm"},
		"a count": {known{problem(jointOf(measure.Gamma(2, 1), count), func(v []float64) float64 { return v[1] }, square), 6}, 1e-3, "own values"},
		"a floor": {known{problem(three, func(v []float64) float64 { return max(v[0]+v[1]+v[2], 0) }, func(j float64) float64 { return j }),
			math.Sqrt(1.5 / math.Pi)}, 1e-4, "floor"},
		"few of many": {known{problem(jointOf(slices.Repeat([]measure.Distribution{standard}, 25)...),
			func(v []float64) float64 { return v[0] * math.Exp(v[20]/2) }, square), math.Exp(0.25)}, 1e-4, "polynomials"},
		"noise under a threshold": {known{problem(two, func(v []float64) float64 { return v[0] + noise(v[1]) }, func(j float64) float64 { return step(j - 1) }),
			0.15865525393145707}, 0.02, "matter most"},
		"a J too rough to fit": {known{problem(mustJoint(jointOf(standard, standard, standard, standard).WithOuter("a", "b", "c")),
			func(v []float64) float64 { return 1 + noise(v[0]+v[1]+v[2]) + v[3]/10 }, square), 1.5}, 0.15, "twice"},
	} {
		r := estimate(t, c.Problem, nkq.Options{Budget: 1024, Seed: 1})
		if !(math.Abs(r.Estimate-c.exact) < c.limit) || !r.Interval.Contains(c.exact) || !strings.Contains(fmt.Sprint(r.Choices), c.choice) {
			t.Errorf("%s: %v in %v, want %v; chose %v", name, r.Estimate, r.Interval, c.exact, r.Choices)
		}
	}
}

func TestAutoKeepsASmallDifferenceBetweenLargeOutputs(t *testing.T) {
	g := nestquad.VectorFunc(2, func(dst, v []float64) {
		dst[0] = 1e6 * noise(v[1])
		dst[1] = dst[0] + v[0] + v[1]
	})
	f := nkq.OuterFunc(func(j, _ []float64) float64 { return max(j[1]-j[0], 0) })
	r := estimate(t, nkq.Problem{Measure: jointOf(standard, standard), G: g, F: f}, nkq.Options{Budget: 256})
	if exact := 1 / math.Sqrt(2*math.Pi); math.Abs(r.Estimate-exact) > 1e-3 || !r.Interval.Contains(exact) {
		t.Errorf("%v in %v", r.Estimate, r.Interval)
	}
}

// recorder notes the size of each batch.
type recorder struct {
	nestquad.Integrand
	batches []int
}

func (r *recorder) Evaluate(ctx context.Context, dst, points *mat.Dense) error {
	r.batches = append(r.batches, points.RawMatrix().Rows)
	return r.Integrand.Evaluate(ctx, dst, points)
}

func TestAutoSpendsALargeBudgetInAFewBatches(t *testing.T) {
	g := &recorder{Integrand: nestquad.Func(func(v []float64) float64 { return v[0] + noise(v[1]) })}
	r := estimate(t, nkq.Problem{Measure: jointOf(unit, unit), G: g, F: outerOf(square)}, nkq.Options{Budget: 300000})
	if len(g.batches) > 4 || r.Evaluations != 300000 || !r.Interval.Contains(1./3) || r.Interval.HalfWidth() > 0.006 {
		t.Errorf("batches %v gave %v", g.batches, r.Interval)
	}
}

func TestAutoReturnsToEarlierOutputsUnderATolerance(t *testing.T) {
	g := nestquad.Func(func(v []float64) float64 { return v[0] + noise(v[1]) })
	r := estimate(t, nkq.Problem{Measure: jointOf(unit, unit), G: g, F: outerOf(square)},
		nkq.Options{Budget: 1 << 20, Tolerance: nestquad.Tolerance{Absolute: 1e-9}})
	if r.Evaluations != 1<<20 || !r.Interval.Contains(1./3) || r.Interval.HalfWidth() > 0.003 {
		t.Errorf("%d evaluations gave %v", r.Evaluations, r.Interval)
	}
}

func ExampleEstimate() {
	joint, _ := measure.New(measure.Spec{
		Variables: []measure.Variable{measure.Var("t", measure.Uniform(0, 1)), measure.Var("x", measure.Normal(0, 1))},
		Outer:     []string{"t"},
	})
	result, _ := nkq.Estimate(context.Background(), nkq.Problem{
		Measure: joint,
		G:       nestquad.Func(func(v []float64) float64 { return math.Exp(v[0] * v[1]) }),
		F:       nkq.OuterFunc(func(j, _ []float64) float64 { return math.Log(j[0]) }),
	}, nkq.Options{Budget: 256})
	fmt.Printf("%.4f from %d evaluations; exactly 1/6\n", result.Estimate, result.Evaluations)
	// Output: 0.1667 from 256 evaluations; exactly 1/6
}

func TestADiscreteVariableThatNeverMovedGivesNoInterval(t *testing.T) {
	g := nestquad.Func(func(v []float64) float64 { return 1e6*v[0] + v[1] })
	for name, o := range everyMethod() {
		o.Budget = 64
		if r := estimate(t, nkq.Problem{Measure: jointOf(measure.Bernoulli(1e-7), standard), G: g}, o); r.Interval != nil {
			t.Errorf("%s: %+v", name, r.Result)
		}
	}
	if r := estimate(t, nkq.Problem{Measure: jointOf(measure.Bernoulli(0), standard), G: g}, nkq.Options{Budget: 64}); !r.Interval.Contains(0) {
		t.Errorf("a variable that cannot move: %+v", r.Result)
	}
}

func TestAutoCoversRareEventsTinyLikelihoodsAndDirichletGroups(t *testing.T) {
	shares := mustJoint(measure.New(measure.Spec{Variables: []measure.Variable{measure.Var("p, q", measure.Dirichlet(2, 3))}, Outer: []string{"p"}}))
	two := jointOf(standard, standard)
	for name, p := range map[string]known{
		"rare":      {nkq.Problem{Measure: two, G: nestquad.Func(func(v []float64) float64 { return step(v[0] + v[1] - 4) })}, math.Erfc(2) / 2},
		"tiny":      {nkq.Problem{Measure: two, G: nestquad.Func(func(v []float64) float64 { return math.Exp(v[0] + v[1] - 500) }), F: outerOf(math.Log)}, -499.5},
		"dirichlet": {nkq.Problem{Measure: shares, G: nestquad.Func(func(v []float64) float64 { return v[1] }), F: outerOf(square)}, 0.4},
	} {
		if rmse, covered := study(t, p, nkq.Options{Budget: 128}, 4); rmse > 0.01 || covered < 3 {
			t.Errorf("%s: error %.2g, %d of 4 covered", name, rmse, covered)
		}
	}
}
