package nkq_test

import (
	"context"
	"errors"
	"math"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/gp"
	"github.com/nestquad/nestquad/kernels"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/nkq"
)

func TestEveryMethodIsAccurateAndCovers(t *testing.T) {
	for name, o := range everyMethod() {
		o.Budget = 1024
		limit, seeds := 0.02, 20
		if o.Method == nkq.NMC || o.Method == nkq.NQMC || o.Method == nkq.MLMC {
			limit = 0.2
		} else if name == "auto" {
			seeds = 5
		}
		for _, p := range []known{power(), kinked(), variance()} {
			if rmse, covered := study(t, p, o, seeds); !(rmse < limit*max(1, p.exact)) || 5*covered < 4*seeds {
				t.Errorf("%s on %.3f: error %.2g, %d of %d covered", name, p.exact, rmse, covered, seeds)
			}
		}
	}
}

func TestKernelQuadratureOnThePapersProblem(t *testing.T) {
	if rmse, _ := study(t, power(), nkq.Options{Inner: 32, Outer: 32}, 20); rmse > 1e-6 {
		t.Errorf("error %.2g", rmse)
	}
}

func TestToleranceIsMetOrSaidToBeMissed(t *testing.T) {
	p := kinked()
	for name, o := range everyMethod() {
		o.Tolerance = nestquad.Tolerance{Relative: 0.1}
		if r := estimate(t, p.Problem, o); r.Status != nestquad.StatusTolerance || r.Interval.HalfWidth() > 0.1*r.Estimate || r.Evaluations > 1<<20 {
			t.Errorf("%s: %+v", name, r.Result)
		}
		o.Tolerance, o.Budget = nestquad.Tolerance{Absolute: 1e-13}, 400
		if r := estimate(t, p.Problem, o); r.Status != nestquad.StatusBudget || len(r.Warnings) == 0 || r.Evaluations > 400 {
			t.Errorf("%s: %+v", name, r.Result)
		}
	}
}

func TestShiftingAndScalingGMovesTheAnswerAlike(t *testing.T) {
	for name, o := range everyMethod() {
		o.Budget = 256
		at := func(shift, scale float64) (estimated, halfWidth float64) {
			g := nestquad.Func(func(v []float64) float64 { return shift + scale*math.Sin(v[0]+2*v[1]) })
			r := estimate(t, nkq.Problem{Measure: jointOf(unit, unit), G: g, F: outerOf(func(j float64) float64 { return max(j, shift+0.8*scale) })}, o)
			return (r.Estimate - shift) / scale, r.Interval.HalfWidth() / scale
		}
		want, slack := at(0, 1)
		for _, c := range [][3]float64{{0, 1e12, 0}, {0, 1e-12, 0}, {1e-12, 1, 1e-11}, {1e12, 1, 2e-3}} {
			if got, _ := at(c[0], c[1]); !(math.Abs(got-want) <= slack+c[2]) {
				t.Errorf("%s, shift %g, scale %g: %v, want %v ± %.2g", name, c[0], c[1], got, want, slack)
			}
		}
	}
}

func TestConstantsGiveNoInterval(t *testing.T) {
	for name, o := range everyMethod() {
		for _, level := range []float64{0, 3} {
			o.Budget = 64
			r := estimate(t, nkq.Problem{Measure: jointOf(standard, unit), G: nestquad.Func(func([]float64) float64 { return level })}, o)
			if math.Abs(r.Estimate-level) > 1e-12 || r.Interval != nil || len(r.Warnings) != 1 {
				t.Errorf("%s at %v: %+v", name, level, r.Result)
			}
		}
	}
}

func TestTheSmallestBudgetsAndNoInnerVariableWork(t *testing.T) {
	allOuter := known{nkq.Problem{Measure: jointOf(measure.Gamma(2, 2)), G: nestquad.Func(func(v []float64) float64 { return v[0] }), F: outerOf(square)}, 1.5}
	for name, o := range everyMethod() {
		for _, o.Budget = range []int{16, 17, 100} {
			for _, p := range []known{power(), allOuter} {
				if r := estimate(t, p.Problem, o); !(math.Abs(r.Estimate-p.exact) < 2*p.exact) || r.Evaluations > o.Budget {
					t.Errorf("%s: %+v", name, r.Result)
				}
			}
		}
	}
	if r := estimate(t, power().Problem, nkq.Options{Inner: 1, Outer: 1}); r.Interval != nil || r.Evaluations != 1 {
		t.Errorf("one node: %+v", r.Result)
	}
}

func TestResultsDependOnNeitherCoresNorOtherCallers(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	for name, o := range everyMethod() {
		o.Budget = 200
		runtime.GOMAXPROCS(1)
		want := estimate(t, kinked().Problem, o).Result
		runtime.GOMAXPROCS(4)
		var callers sync.WaitGroup
		for range 4 {
			callers.Go(func() {
				if got, err := nkq.Estimate(t.Context(), kinked().Problem, o); err != nil || !reflect.DeepEqual(got.Result, want) {
					t.Errorf("%s: %+v, %v; want %+v", name, got.Result, err, want)
				}
			})
		}
		callers.Wait()
	}
}

func TestCancellingStopsEveryMethod(t *testing.T) {
	for name, o := range everyMethod() {
		ctx, cancel := context.WithCancel(t.Context())
		calls, p := 0, power().Problem
		p.G = nestquad.Func(func([]float64) float64 {
			if calls++; calls == 10 {
				cancel()
			}
			return 1
		})
		if _, err := nkq.Estimate(ctx, p, o); !errors.Is(err, context.Canceled) || calls != 10 {
			t.Errorf("%s: %v after %d calls", name, err, calls)
		}
		cancel()
	}
}

func TestValuesThatAreNotFiniteAreErrors(t *testing.T) {
	for name, o := range everyMethod() {
		o.Budget = 128
		p := kinked().Problem
		p.F = outerOf(math.Log)
		if _, err := nkq.Estimate(t.Context(), p, o); !errors.Is(err, nestquad.ErrBadInput) || !strings.Contains(err.Error(), "a = ") {
			t.Errorf("%s, log of a negative J: %v", name, err)
		}
		p.G = nestquad.Func(func(v []float64) float64 { return math.Sqrt(v[1]) })
		if _, err := nkq.Estimate(t.Context(), p, o); !errors.Is(err, nestquad.ErrBadInput) || !strings.Contains(err.Error(), "b = -") {
			t.Errorf("%s, NaN from g: %v", name, err)
		}
	}
}

func TestBadOptionsAreRefusedBeforeGRuns(t *testing.T) {
	p := power().Problem
	p.G = nestquad.Func(func([]float64) float64 { panic("g ran") })
	for _, o := range []nkq.Options{
		{Budget: -1}, {Budget: 3}, {Budget: 100, Inner: 20, Outer: 20}, {Inner: 1 << 40, Outer: 1 << 40}, {Budget: 1 << 50, Method: nkq.NMC},
		{Method: nkq.MLMC, Inner: 4}, {Method: nkq.NMC, Independent: true}, {Statistic: nkq.Quantile(99)},
		{Method: nkq.NQMC, Statistic: nkq.Shortfall(0.9)}, {Tolerance: nestquad.Tolerance{Absolute: math.NaN()}},
		{Kernel: nkq.Kernel{Lengthscales: []float64{1, 2, 3}}}, {Kernel: nkq.Kernel{Lambda: new(-1.0)}}, {Method: 99},
		{Inner: 50000, Outer: 4, Solver: gp.Solver{Method: gp.Dense}},
	} {
		if _, err := nkq.Estimate(t.Context(), p, o); !errors.Is(err, nestquad.ErrBadInput) {
			t.Errorf("%+v: %v", o, err)
		}
	}
}

func TestQuantileAndShortfallOfANormalLoss(t *testing.T) {
	g := nestquad.Func(func(v []float64) float64 { return v[0] + v[1]*math.Exp(v[0]/2) })
	for statistic, exact := range map[nkq.Statistic]float64{nkq.Quantile(0.99): 2.3263478740408408, nkq.Shortfall(0.99): 2.665214220345808} {
		for _, method := range []nkq.Method{nkq.Auto, nkq.NKQ} {
			r := estimate(t, nkq.Problem{Measure: jointOf(standard, standard), G: g}, nkq.Options{Method: method, Budget: 1024, Statistic: statistic})
			if !r.Interval.Contains(exact) || r.Interval.HalfWidth() > 5e-3 {
				t.Errorf("%v by %v: %v, want %v", statistic, method, r.Interval, exact)
			}
		}
	}
}

func TestTheFittedSurfaceIsWithinItsErrors(t *testing.T) {
	for _, method := range []nkq.Method{nkq.Auto, nkq.NKQ} {
		values, err := estimate(t, kinked().Problem, nkq.Options{Method: method, Budget: 1024}).J.At(mat.NewDense(3, 1, []float64{-1, 0, 2}))
		if err != nil {
			t.Fatal(err)
		}
		for i := range 3 {
			miss := values.J.At(i, 0) - values.Theta.At(i, 0) - math.Sqrt(2/math.Pi)
			if stdErr := values.StdErr.At(i, 0); math.Abs(miss) > 4*stdErr || stdErr > 0.05 {
				t.Errorf("%v at %v: off by %.2g, standard error %.2g", method, values.Theta.At(i, 0), miss, stdErr)
			}
		}
	}
}

func TestARuleServesManyCalls(t *testing.T) {
	bases := []measure.Base{measure.UnitUniform}
	prior := gp.Prior{Kernel: kernels.Product{Family: kernels.Matern52, Lengthscales: []float64{1}}}
	rule, err := nkq.NewRule(t.Context(), nkq.Designed.Nodes(bases, 24, 1), bases, prior, gp.Solver{})
	if err != nil {
		t.Fatal(err)
	}
	if rmse, covered := study(t, power(), nkq.Options{InnerRule: rule, Outer: 24}, 4); rmse > 1e-6 || covered < 4 {
		t.Errorf("error %.2g, %d of 4 covered", rmse, covered)
	}
}

func TestFromSamplesWithSharedOwnAndRepeatedNodes(t *testing.T) {
	const n = 24
	p, bases := power(), []measure.Base{measure.UnitUniform}
	for _, sets := range []int{1, n} {
		s := nkq.Samples{Measure: p.Measure, Outer: nkq.Sobol.Nodes(bases, n, 1), Values: mat.NewDense(n*n, 1, nil)}
		for set := range sets {
			nodes := nkq.Sobol.Nodes(bases, n, uint64(2+set))
			nodes.Set(0, 0, nodes.At(1, 0))
			s.Inner = append(s.Inner, nodes)
		}
		s.Values.Apply(func(i, _ int, _ float64) float64 {
			return math.Pow(s.Outer.At(i/n, 0), 2.5) + math.Pow(s.Inner[i/n%sets].At(i%n, 0), 2.5)
		}, s.Values)
		r, err := nkq.FromSamples(t.Context(), s, p.F, nkq.Options{})
		if err != nil || math.Abs(r.Estimate-p.exact) > 1e-5 || r.Status != nestquad.StatusData || r.Evaluations != n*n {
			t.Errorf("%d sets: %+v, %v", sets, r.Result, err)
		}
		s.Values.Set(3, 0, math.NaN())
		if _, err := nkq.FromSamples(t.Context(), s, p.F, nkq.Options{}); !errors.Is(err, nestquad.ErrBadInput) {
			t.Errorf("a NaN gave %v", err)
		}
	}
}
