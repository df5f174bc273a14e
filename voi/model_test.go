package voi_test

import (
	"context"
	"errors"
	"math"
	"reflect"
	"runtime"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/voi"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// normalValue is the value of learning an increment that is N(mean, sd²).
func normalValue(mean, sd float64) float64 {
	z := math.Abs(mean) / sd
	return sd * (distuv.UnitNormal.Prob(z) - z*distuv.UnitNormal.Survival(z))
}

// wantValue checks that r's interval holds want, and is no wider than allowed.
func wantValue(t *testing.T, name string, r nestquad.Result, want, halfWidth float64) {
	t.Helper()
	if slack := r.Interval.HalfWidth(); math.Abs(r.Estimate-want) > 1.5*slack || slack > halfWidth {
		t.Errorf("%s = %v in %v; want %v, to within %v", name, r.Estimate, r.Interval, want, halfWidth)
	}
}

func wantBadInput(t *testing.T, name string, err error) {
	t.Helper()
	if !errors.Is(err, nestquad.ErrBadInput) {
		t.Errorf("%s: got %v, want bad input", name, err)
	}
}

// linear has the increment λ·(a + 2b + 1) − (c + 0.5) on a level of a million, where a and b have correlation 0.5.
func linear(calls *int) (voi.Model, []voi.Option) {
	return voi.Model{
		Measure: must(measure.New(measure.Spec{
			Variables: []measure.Variable{
				measure.Var("a", measure.Normal(0, 1)), measure.Var("b", measure.Normal(0, 1)),
				measure.Var("c", measure.Normal(0, 1)), measure.Var("level", measure.LogNormal(14, 0.3)),
			},
			Correlations: []measure.Correlation{{A: "a", B: "b", Rho: 0.5}},
			Outer:        []string{"c"},
		})),
		G: nestquad.VectorFunc(4, func(dst, x []float64) {
			*calls++
			copy(dst, []float64{0, x[3], x[2] + 0.5, x[3] + x[0] + 2*x[1] + 1})
		}),
		Derived: map[string]measure.Param{"sum": measure.Given(func(x []float64) float64 { return x[0] + x[1] }, "a", "c")},
	}, []voi.Option{{Name: "old", Cost: 0, Effect: 1}, {Name: "new", Cost: 2, Effect: 3}}
}

func TestOneSetOfRunsServesEveryQuestion(t *testing.T) {
	calls, ctx, wtps := 0, t.Context(), []float64{1, 0, 2}
	m, options := linear(&calls)
	a := must(voi.FromModel(ctx, m, voi.CostEffectiveness(options, wtps[0], wtps[1:]...), voi.Options{Budget: 64}))
	reading := measure.Var("reading", measure.Normal(measure.Value("b"), 1))
	for name, c := range map[string]struct {
		got []voi.Value
		sd  func(wtp float64) float64
	}{
		"EVPI": {must(a.EVPICurve(ctx)), func(w float64) float64 { return math.Sqrt(7*w*w + 1) }},
		"a":    {must(a.EVPPICurve(ctx, "a")), func(w float64) float64 { return 2 * w }},
		"b, c": {must(a.EVPPICurve(ctx, "c", "b")), func(w float64) float64 { return math.Hypot(2.5*w, 1) }},
		"sum":  {must(a.EVPPICurve(ctx, "sum")), func(w float64) float64 { return math.Abs(2*w-1) / math.Sqrt2 }},
		"EVSI": {must(a.EVSICurve(ctx, reading)), func(w float64) float64 { return 2.5 * w / math.Sqrt2 }},
	} {
		for w, wtp := range wtps {
			wantValue(t, name, c.got[w].Result, normalValue(wtp-0.5, c.sd(wtp)+1e-99), 3e-3)
			if *c.got[w].WTP != wtp || (c.got[w].Best == "new") != (wtp > 0.5) {
				t.Errorf("%s at %v: got %+v", name, wtp, c.got[w])
			}
		}
	}
	ranking := must(a.Ranking(ctx))
	for place, name := range []string{"b", "a", "c", "level"} {
		if v := ranking[place]; v.Of[0] != name || v.Noise != (name == "level") {
			t.Errorf("place %d: got %+v, want %s", place, v, name)
		}
	}
	if calls != 64 {
		t.Errorf("made %d evaluations, want 64", calls)
	}
	old := a.Today()[0]
	if old.Best || math.Abs(old.Increment+0.5) > 1e-6 || math.Abs(old.Probability-distuv.UnitNormal.CDF(-0.5/math.Sqrt(8))) > 0.005 {
		t.Errorf("the old option stands at %+v", old)
	}
	costs, effects := a.Plane(4000)
	if cost, effect := stat.Mean(column(costs, 1), nil), stat.Mean(column(effects, 1), nil); math.Abs(cost-0.5) > 0.06 || math.Abs(effect-1) > 0.15 {
		t.Errorf("the plane is centred on cost %v and effect %v; want 0.5 and 1", cost, effect)
	}
}

func single(g func(x []float64) float64, variables ...measure.Variable) voi.Model {
	return voi.Model{Measure: must(measure.New(measure.Spec{Variables: variables})), G: nestquad.Func(g)}
}

func TestCountsAgreeWithConjugatePosteriors(t *testing.T) {
	ctx := t.Context()
	m := single(func(x []float64) float64 { return 10*x[0] + x[1] - 6 }, measure.Var("p", measure.Beta(1, 1)), measure.Var("rate", measure.Exponential(1)))
	a := must(voi.FromModel(ctx, m, voi.NetBenefits("new"), voi.Options{Budget: 128}))
	// The events are uniform on 0 … 8, and the visits geometric.
	want := 0.0
	for events := range 9 {
		for visits := range 200 {
			gain := float64(events+1) + float64(visits+1)/2 - 6
			want += max(gain, 0) / 9 * math.Pow(0.5, float64(visits+1))
		}
	}
	got := must(a.EVSI(ctx, measure.Var("events", measure.Binomial(8, measure.Value("p"))), measure.Var("visits", measure.Poisson(measure.Value("rate")))))
	wantValue(t, "EVSI", got.Result, want, 0.01)
	wantBadInput(t, "half a patient", voi.CheckStudy(m.Measure, measure.Var("events", measure.Binomial(7.5, measure.Value("p")))))
}

func TestDependentAndDiscreteVariables(t *testing.T) {
	ctx := t.Context()
	m := single(func(x []float64) float64 { return x[1] + 2*x[2] + 3*x[3] - 2 },
		measure.Var("parent", measure.Normal(0, 1)), measure.Var("child", measure.Normal(measure.Value("parent"), 1)),
		measure.Var("coin", measure.Bernoulli(0.5)), measure.Var("u, v, w", measure.Dirichlet(1, 1, 1)))
	a := must(voi.FromModel(ctx, m, voi.NetBenefits("new"), voi.Options{Budget: 128}))
	wantValue(t, "child", must(a.EVPPI(ctx, "child")).Result, normalValue(0, math.Sqrt2), 0.01)
	wantValue(t, "coin", must(a.EVPPI(ctx, "coin")).Result, 0.5, 0.01)
	// Given w, which has density 2(1 − w), the gain is 1.5(1 − w) − 1.
	wantValue(t, "w", must(a.EVPPI(ctx, "w")).Result, 4.0/27, 0.01)
}

func TestAnOutcomeTooRareForPlainSampling(t *testing.T) {
	m := single(func(x []float64) float64 { return 5 + x[0] - 1e4*x[1]*x[2] },
		measure.Var("effect", measure.Normal(0, 1)), measure.Var("harm", measure.Bernoulli(1e-4)), measure.Var("loss", measure.Uniform(1, 3)))
	a := must(voi.FromModel(t.Context(), m, voi.NetBenefits("new"), voi.Options{Budget: 128}))
	wantValue(t, "harm", must(a.EVPPI(t.Context(), "harm")).Result, 1e-4*(2e4-5), 0.05)
}

func TestAKinkInACount(t *testing.T) {
	m := single(func(x []float64) float64 { return 2*max(0, x[0]-4) - 0.4 + 2*(x[0]-3)*(x[1]-2) },
		measure.Var("visits", measure.Poisson(3)), measure.Var("wards", measure.Binomial(4, 0.5)))
	a := must(voi.FromModel(t.Context(), m, voi.NetBenefits("new"), voi.Options{Budget: 256}))
	visits := distuv.Poisson{Lambda: 3}
	want := 0.4 * visits.CDF(4)
	wantValue(t, "visits", must(a.EVPPI(t.Context(), "visits")).Result, want, 0.01)
}

func TestSeedFixesResultsOnAnyNumberOfCores(t *testing.T) {
	run := func(cores int) voi.Value {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
		m, options := linear(new(int))
		return must(must(voi.FromModel(t.Context(), m, voi.CostEffectiveness(options, 1), voi.Options{Budget: 64, Seed: 7})).EVPPI(t.Context(), "b"))
	}
	if one, four := run(1), run(4); !reflect.DeepEqual(one, four) {
		t.Errorf("got %+v and %+v", one, four)
	}
}

func TestEqualSamplesGiveNoInterval(t *testing.T) {
	m := single(func([]float64) float64 { return 3 }, measure.Var("x", measure.Normal(0, 1)))
	v := must(must(voi.FromModel(t.Context(), m, voi.NetBenefits("new"), voi.Options{Budget: 32})).EVPI(t.Context()))
	if v.Estimate != 0 || v.Interval != nil || len(v.Warnings) != 1 || v.Best != "new" {
		t.Errorf("got %+v", v)
	}
}

func TestBadModelsCostNoRuns(t *testing.T) {
	calls, ctx := 0, t.Context()
	m, options := linear(&calls)
	for name, d := range map[string]voi.Decision{
		"no options": {}, "too few names": voi.NetBenefits("a", "b"), "no price": voi.CostEffectiveness(options, 0),
		"NaN": voi.CostEffectiveness(options, 1, math.NaN()), "column": voi.CostEffectiveness([]voi.Option{{Cost: 4}}, 1),
	} {
		_, err := voi.FromModel(ctx, m, d, voi.Options{})
		wantBadInput(t, name, err)
	}
	_, err := voi.FromModel(ctx, m, voi.CostEffectiveness(options, 1), voi.Options{Budget: 3})
	wantBadInput(t, "budget", err)
	stopped, stop := context.WithCancel(ctx)
	stop()
	if _, err := voi.FromModel(stopped, m, voi.CostEffectiveness(options, 1), voi.Options{}); !errors.Is(err, context.Canceled) || calls > 0 {
		t.Errorf("got %v after %d evaluations", err, calls)
	}
}

func TestPopulation(t *testing.T) {
	if got, want := must(voi.Population{PerYear: 100, Years: 3, Discount: 0.25}.Size()), 100+80+64.0; math.Abs(got-want) > 1e-9 {
		t.Errorf("got %v people, want %v", got, want)
	}
	_, err := voi.Population{PerYear: 100, Years: 3, Discount: 3.5}.Size()
	wantBadInput(t, "a percentage", err)
	if none, some := voi.BestStudy([]voi.Amount{{Estimate: -1}}), voi.BestStudy([]voi.Amount{{Estimate: 1}, {Estimate: 3}, {Estimate: 2}}); none != -1 || some != 1 {
		t.Errorf("the best studies are %d and %d; want -1 and 1", none, some)
	}
}

func TestInformationGain(t *testing.T) {
	m := voi.Model{
		Measure: must(measure.New(measure.Spec{Variables: []measure.Variable{
			measure.Var("x", measure.Normal(0, 1)), measure.Var("p", measure.Uniform(0, 1)), measure.Var("rate", measure.Exponential(1)),
		}})),
		G: nestquad.VectorFunc(3, func(dst, x []float64) { copy(dst, []float64{1e6 + x[0], x[1], x[2]}) }),
	}
	// A geometric count has entropy 2·log 2. Take away that of the Poisson law at each rate.
	poisson := 2 * math.Ln2
	for i := range 2000 {
		law := distuv.Poisson{Lambda: -math.Log((float64(i) + 0.5) / 2000)}
		for k := range 60 {
			poisson += law.Prob(float64(k)) * law.LogProb(float64(k)) / 2000
		}
	}
	designs := []voi.Design{{voi.NormalReading(0, 0.5)}, {voi.BinomialReading(1, 1)}, {voi.PoissonReading(2), voi.NormalReading(0, 1)}}
	got := must(voi.InformationGain(t.Context(), m, designs, voi.Options{Budget: 64}))
	for k, want := range []float64{math.Log(5) / 2, math.Ln2 - 0.5, poisson + math.Ln2/2} {
		wantValue(t, "gain", got[k], want, 0.02)
	}
	for name, design := range map[string]voi.Design{"empty": {}, "no noise": {voi.NormalReading(0, 0)}, "no chance": {voi.BinomialReading(0, 5)}} {
		_, err := voi.InformationGain(t.Context(), m, []voi.Design{design}, voi.Options{Budget: 64})
		wantBadInput(t, name, err)
	}
}
