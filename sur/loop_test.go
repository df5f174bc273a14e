package sur_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/nkq"
	"github.com/nestquad/nestquad/sur"
)

func square(v float64) float64 { return v * v }

// wells has its minimum of −1 at (0.7, 0.2), and a lesser one.
func wells(x []float64) float64 {
	return min(8*(square(x[0]-0.7)+square(x[1]-0.2))-1, 5*(square(x[0]-0.2)+square(x[1]-0.8))-0.5)
}

func optimizers(maximize bool) []sur.Optimizer {
	return []sur.Optimizer{
		sur.ExpectedImprovement{Maximize: maximize}, sur.KnowledgeGradient{Maximize: maximize},
		sur.IAGO{Maximize: maximize}, sur.LookAhead{Maximize: maximize},
	}
}

func joint(laws ...measure.Distribution) *measure.Joint {
	var spec measure.Spec
	for i, law := range laws {
		spec.Variables = append(spec.Variables, measure.Var(string(rune('a'+i)), law))
	}
	return must(measure.New(spec))
}

func TestOptimizersInEitherSenseAndAnyUnits(t *testing.T) {
	for _, scale := range []float64{1e-9, -1e6} {
		for _, h := range optimizers(scale < 0) {
			calls := 0
			g := nestquad.Func(func(x []float64) float64 { calls++; return scale * (wells(x) + 100) })
			best := must(sur.Optimize(t.Context(), unitBox(2), g, h, sur.Options{Budget: 30, Seed: 1}))
			if math.Abs(best.Estimate/scale-99) > 2e-3 || calls != 30 || best.Evaluations != 30 || best.Estimate != g(best.X) || best.Interval != nil {
				t.Errorf("%v, scale %g: %+v at %v", h, scale, best.Result, best.At)
			}
		}
	}
}

func TestHugeValuesDoNotHideTheOptimum(t *testing.T) {
	g := nestquad.Func(func(x []float64) float64 { return math.Exp(3 * (wells(x) + 1)) })
	if best := must(sur.Optimize(t.Context(), unitBox(2), g, sur.ExpectedImprovement{}, sur.Options{Budget: 35, Exact: true})); best.Estimate > 1.01 {
		t.Errorf("got %v, want 1", best.Estimate)
	}
}

func TestNoiseIsFoundAndItsShapeLearned(t *testing.T) {
	sd := func(x []float64) float64 { return 0.01 + 0.3*x[0]*x[0] }
	for name, options := range map[string]sur.Options{"learned": {}, "given": {Noise: func(x []float64) float64 { return 1e-8 * sd(x) * sd(x) }}} {
		random := rand.New(rand.NewPCG(1, 2))
		g := nestquad.Func(func(x []float64) float64 { return math.Cos(7*x[0]) + sd(x)*random.NormFloat64() })
		options.Budget, options.Initial, options.Batch = 100, 80, 4
		best := must(sur.Optimize(t.Context(), unitBox(1), g, sur.KnowledgeGradient{}, options))
		noise := best.Belief.At(blas.Column([]float64{0.1, 0.9})).Noise
		if math.Abs(best.X[0]-math.Pi/7) > 0.02 || !best.Interval.Contains(math.Cos(7*best.X[0])) || noise[1] < 5*noise[0] || math.Abs(math.Sqrt(noise[1])-0.25) > 0.1 {
			t.Errorf("%s: %+v at %v, noise variances %.2g", name, best.Result, best.X, noise)
		}
	}
}

func TestNoiseIsFoundOnALargeLevel(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	g := nestquad.Func(func(x []float64) float64 { return 1e12 + x[0] + 0.1*random.NormFloat64() })
	if best := must(sur.Optimize(t.Context(), unitBox(1), g, sur.KnowledgeGradient{}, sur.Options{Budget: 16})); !best.Interval.Contains(1e12 + best.X[0]) {
		t.Errorf("got %+v at %v", best.Result, best.X)
	}
}

func TestOtherVariablesAreAveragedOut(t *testing.T) {
	g := nestquad.Func(func(v []float64) float64 { return square(v[1] - v[0]) })
	best := must(sur.Optimize(t.Context(), joint(measure.Normal(3, 0.2), measure.Uniform(0, 5)), g, sur.KnowledgeGradient{}, sur.Options{Budget: 40}))
	if len(best.At) != 1 || math.Abs(best.At["b"]-3) > 0.15 || !best.Interval.Contains(0.04+square(best.X[0]-3)) {
		t.Errorf("%+v at %v", best.Result, best.At)
	}
}

func TestProbabilitiesAgainstClosedForms(t *testing.T) {
	normal, sum := measure.Normal(0, 1), nestquad.Func(floats.Sum)
	for name, c := range map[string]struct {
		variables *measure.Joint
		g         nestquad.Func
		h         sur.Excursion
		want      float64
	}{
		"rare":      {joint(normal, normal, normal, normal), sum, sur.ProbabilityVariance{Level: 11}, distuv.UnitNormal.Survival(5.5)},
		"below":     {joint(measure.Exponential(1), measure.Exponential(1)), sum, sur.Misclassification{Level: 0.2, Below: true}, 1 - 1.2*math.Exp(-0.2)},
		"likely":    {unitBox(2), sum, sur.ProbabilityVariance{Level: 0.2}, 0.98},
		"skewed":    {joint(measure.LogNormal(0, 1.5), measure.LogNormal(0, 1.5)), floats.Prod, sur.ProbabilityVariance{Level: 100}, distuv.UnitNormal.Survival(math.Log(100) / (1.5 * math.Sqrt2))},
		"shifted":   {joint(normal, normal), func(x []float64) float64 { return 1e6 - math.Exp(x[0]+x[1]) }, sur.ProbabilityVariance{Level: 1e6 - math.Exp(5), Below: true}, distuv.UnitNormal.Survival(5 / math.Sqrt2)},
		"counts":    {joint(measure.Poisson(2), measure.Poisson(3)), sum, sur.ProbabilityVariance{Level: 13.5}, distuv.Poisson{Lambda: 5}.Survival(13)},
		"two sides": {joint(normal), func(x []float64) float64 { return math.Abs(x[0]) }, sur.Misclassification{Level: 3}, 2 * distuv.UnitNormal.Survival(3)},
	} {
		p := must(sur.Failure(t.Context(), c.variables, c.g, c.h, sur.Options{Budget: 28, Seed: 1}))
		if !p.Interval.Contains(c.want) || p.Interval.HalfWidth() > 0.1*min(c.want, 1-c.want) {
			t.Errorf("%s: got %+v in %v, want %g", name, p.Result, p.Interval, c.want)
		}
		if name == "two sides" {
			if set := p.Excursion(blas.Column([]float64{-3.2, -2.8, 0, 3.2})); !floats.EqualApprox(set, []float64{1, 0, 0, 1}, 1e-3) {
				t.Errorf("the excursion set has probabilities %.3g", set)
			}
		}
	}
}

func TestAPlateauOnTheLevelIsNoFailure(t *testing.T) {
	g := nestquad.Func(func(x []float64) float64 { return max(0, x[0]+x[1]-1.6) })
	if p := must(sur.Failure(t.Context(), unitBox(2), g, sur.ProbabilityVariance{}, sur.Options{Budget: 40})); !p.Interval.Contains(0.08) || math.Abs(p.Estimate-0.08) > 0.02 {
		t.Errorf("got %+v in %v, want 0.08", p.Result, p.Interval)
	}
}

func TestAWayToFailThatLeavesNoTraceIsVisited(t *testing.T) {
	normal := measure.Normal(0, 1)
	g := nestquad.Func(func(x []float64) float64 { return max(x[0]-3.5, 100*(x[1]-3.7)) })
	for seed := range uint64(3) {
		p := must(sur.Failure(t.Context(), joint(normal, normal), g, sur.ProbabilityVariance{}, sur.Options{Budget: 36, Initial: 4, Exact: true, Seed: seed}))
		if farthest := floats.Max(mat.Col(nil, 1, p.Points)); farthest < 3.7 {
			t.Errorf("seed %d: the second variable reached only %v", seed, farthest)
		}
	}
}

func TestAJumpIsNotPassedOffAsNoise(t *testing.T) {
	normal := measure.Normal(0, 1)
	g := nestquad.Func(func(x []float64) float64 { return x[0] + max(0, math.Copysign(2, x[1]-1)) })
	p := must(sur.Failure(t.Context(), joint(normal, normal), g, sur.ProbabilityVariance{Level: 4}, sur.Options{Budget: 60, Seed: 311}))
	if fitted, _, _ := p.Predict(p.Belief.Nodes()); !floats.EqualApprox(fitted, p.Values, 0.05) || p.Interval.HalfWidth() < 0.02*p.Estimate {
		t.Errorf("got %v in %v, from a fit that misses a value by %v", p.Estimate, p.Interval, floats.Distance(fitted, p.Values, math.Inf(1)))
	}
}

func TestARareEventInManyDimensions(t *testing.T) {
	variables, want := joint(slices.Repeat([]measure.Distribution{measure.Normal(0, 1)}, 25)...), distuv.UnitNormal.Survival(4)
	p := must(sur.Failure(t.Context(), variables, nestquad.Func(floats.Sum), sur.ProbabilityVariance{Level: 20}, sur.Options{Budget: 70}))
	if !p.Interval.Contains(want) || math.Abs(p.Estimate/want-1) > 0.03 {
		t.Errorf("got %+v in %v, want %g", p.Result, p.Interval, want)
	}
}

func TestNoIntervalWithoutEvidence(t *testing.T) {
	constant := nestquad.Func(func([]float64) float64 { return 2 })
	for _, g := range []nestquad.Func{constant, floats.Sum} {
		if p := must(sur.Failure(t.Context(), unitBox(2), g, sur.ProbabilityVariance{Level: 50}, sur.Options{Budget: 16})); p.Interval != nil || len(p.Warnings) != 1 || p.Estimate > 1e-6 {
			t.Errorf("got %+v", p.Result)
		}
	}
	for _, h := range optimizers(false) {
		for _, budget := range []int{1, 2, 3, 18} {
			best := must(sur.Optimize(t.Context(), unitBox(2), constant, h, sur.Options{Budget: budget, MinGain: 1}))
			if best.Estimate != 2 || best.Evaluations != budget || best.Interval != nil {
				t.Errorf("%v: got %+v", h, best.Result)
			}
		}
	}
}

func TestStopsOnExpectedGain(t *testing.T) {
	best := must(sur.Optimize(t.Context(), unitBox(2), nestquad.Func(wells), sur.ExpectedImprovement{}, sur.Options{Budget: 200, MinGain: 1e-4}))
	if last := best.Trace[len(best.Trace)-1]; best.Status != nestquad.StatusTolerance || best.Evaluations > 70 || best.Estimate > -0.999 || last.Uncertainty > 0.01*best.Trace[0].Uncertainty {
		t.Errorf("got %+v, ending with %+v", best.Result, last)
	}
}

func TestLearningAnIntegralAndAFunction(t *testing.T) {
	g := nestquad.Func(func(x []float64) float64 { return math.Exp(x[0]) * math.Cos(3*x[0]) })
	for _, h := range []sur.Functional{sur.IntegralVariance{}, sur.LargestVariance{}, bare{sur.Misclassification{}}} {
		loop := must(sur.NewLoop(unitBox(1), h, sur.Options{Budget: 12, Initial: 3, Exact: true}))
		if err := loop.Run(t.Context(), g); err != nil {
			t.Fatal(err)
		}
		f, trace := must(loop.Belief(t.Context())).At(grid(500)), loop.Trace()
		got, want := floats.Dot(f.Weights, f.Mean), (math.E*(math.Cos(3)+3*math.Sin(3))-1)/10
		if math.Abs(got-want) > 2e-3 || trace[len(trace)-1].Uncertainty > 0.01*trace[0].Uncertainty {
			t.Errorf("%T: the integral is %g, want %g; trace %v", h, got, want, trace)
		}
	}
}

func TestAskAllowsForPendingPoints(t *testing.T) {
	loop := must(sur.NewLoop(unitBox(2), sur.ExpectedImprovement{}, sur.Options{Exact: true}))
	start := must(loop.Ask(t.Context(), 10))
	for i := 9; i >= 0; i-- {
		if err := loop.Tell(blas.Rows(start, i, i+1), []float64{wells(start.RawRowView(i))}); err != nil {
			t.Fatal(err)
		}
	}
	var asked mat.Dense
	asked.Stack(must(loop.Ask(t.Context(), 3)), must(loop.Ask(t.Context(), 2)))
	for i := range 5 {
		for j := range i {
			if floats.Distance(asked.RawRowView(i), asked.RawRowView(j), 2) < 0.01 {
				t.Errorf("points %d and %d nearly coincide in %v", i, j, mat.Formatted(&asked))
			}
		}
	}
	loop.Abandon()
	if again := must(loop.Ask(t.Context(), 1)); !slices.Equal(again.RawRowView(0), asked.RawRowView(0)) {
		t.Errorf("after Abandon: %v, want %v", again.RawRowView(0), asked.RawRowView(0))
	}
}

func TestTheSeedFixesARunOnAnyNumberOfCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, h := range []sur.Functional{sur.LookAhead{Method: nkq.NMC}, sur.IAGO{}, sur.ProbabilityVariance{}} {
		var runs [2]*mat.Dense
		for k := range runs {
			runtime.GOMAXPROCS(1 + 3*k)
			loop := must(sur.NewLoop(unitBox(2), h, sur.Options{Budget: 17, Initial: 8, Batch: 3, Seed: 5}))
			if err := loop.Run(t.Context(), nestquad.Func(wells)); err != nil {
				t.Fatal(err)
			}
			runs[k] = must(loop.Belief(t.Context())).Nodes()
		}
		if !mat.Equal(runs[0], runs[1]) {
			t.Errorf("%v: the runs differ", h)
		}
	}
}

func TestBadInput(t *testing.T) {
	ctx, g, ei := t.Context(), nestquad.Func(wells), sur.ExpectedImprovement{}
	optimize := func(variables *measure.Joint, g nestquad.Integrand, h sur.Optimizer, o sur.Options) error {
		_, err := sur.Optimize(ctx, variables, g, h, o)
		return err
	}
	loop := must(sur.NewLoop(unitBox(1), ei, sur.Options{}))
	_, noValues := loop.Optimum(ctx)
	_, noLevel := loop.Probability(ctx)
	_, badLevel := sur.NewLoop(unitBox(1), sur.Misclassification{Level: math.NaN()}, sur.Options{})
	for name, err := range map[string]error{
		"no values": noValues, "no level": noLevel, "bad level": badLevel,
		"no budget":      optimize(unitBox(2), g, ei, sur.Options{}),
		"huge budget":    optimize(unitBox(2), g, ei, sur.Options{Budget: sur.MaxEvaluations + 1}),
		"huge box":       optimize(unitBox(sur.MaxDim+1), g, ei, sur.Options{Budget: 9}),
		"no box":         optimize(joint(measure.Normal(0, 1)), g, ei, sur.Options{Budget: 9}),
		"two outputs":    optimize(unitBox(2), nestquad.VectorFunc(2, func(_, _ []float64) {}), ei, sur.Options{Budget: 9}),
		"NaN":            optimize(unitBox(2), nestquad.Func(func([]float64) float64 { return math.NaN() }), ei, sur.Options{Budget: 9}),
		"negative noise": optimize(unitBox(2), g, ei, sur.Options{Budget: 9, Noise: func([]float64) float64 { return -1 }}),
		"bad method":     optimize(unitBox(2), g, sur.LookAhead{Method: nkq.MLKQ}, sur.Options{Budget: 9}),
		"outside":        loop.Tell(blas.Column([]float64{0.5, 2}), []float64{1, 1}),
		"short":          loop.Tell(blas.Column([]float64{0.5, 0.6}), []float64{1}),
		"not affine":     must(sur.NewLoop(joint(measure.Gamma(2, 1)), sur.LargestVariance{}, sur.Options{})).Tell(blas.Column([]float64{1}), []float64{1}),
	} {
		if !errors.Is(err, nestquad.ErrBadInput) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if _, err := loop.Belief(ctx); err == nil {
		t.Error("a refused Tell recorded a value")
	}
}

func TestCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	options := sur.Options{Budget: 100, Progress: func(done, _ int) {
		if done > 12 {
			cancel()
		}
	}}
	if _, err := sur.Optimize(ctx, unitBox(2), nestquad.Func(wells), sur.LookAhead{}, options); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	cancel()
}
