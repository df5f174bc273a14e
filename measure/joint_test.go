package measure

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/points"
)

func basePoints(j *Joint, n int) *mat.Dense {
	return FromUnit(points.Take(points.NewSobol(len(j.Bases()), 1), 0, n), j.Bases())
}

func parent(name string) Param { return Given(func(p []float64) float64 { return p[0] }, name) }

// checkOuter checks that θ comes from the first OuterDim axes alone, in the order of Outer.
func checkOuter(t *testing.T, j *Joint, base, x *mat.Dense) {
	t.Helper()
	if len(j.OuterNames()) == 0 {
		return
	}
	theta := must(j.MapOuter(mat.DenseCopyOf(base.Slice(0, base.RawMatrix().Rows, 0, j.OuterDim()))))
	for k, name := range j.OuterNames() {
		if !slices.Equal(mat.Col(nil, k, theta), mat.Col(nil, slices.Index(j.Names(), name), x)) {
			t.Errorf("outer %v: MapOuter and Map differ on %s", j.OuterNames(), name)
		}
	}
}

func TestCopulaUnderEveryChoiceOfOuter(t *testing.T) {
	all := must(New(Spec{
		Variables:    []Variable{Var("a", Normal(0, 1)), Var("b", Uniform(0, 1)), Var("free", Normal(0, 1)), Var("c", LogNormal(0, 1))},
		Correlations: []Correlation{{"a", "b", 0.6}, {"c", "b", -0.5}, {"b", "a", 0.6}},
	}))
	want := mat.NewSymDense(4, []float64{1, 0.6, 0, 0, 0.6, 1, 0, -0.5, 0, 0, 1, 0, 0, -0.5, 0, 1})
	for _, outer := range [][]string{nil, {"b"}, {"c", "a"}, {"free", "c"}, {"c", "free", "b", "a"}} {
		j := must(all.WithOuter(outer...))
		base := basePoints(j, 8192)
		x := must(j.Map(base))
		checkOuter(t, j, base, x)
		x.Apply(func(_, k int, v float64) float64 {
			return []float64{v, StandardNormal.FromUnit(min(max(v, 0), 1)), v, math.Log(v)}[k]
		}, x)
		var got mat.SymDense
		if stat.CovarianceMatrix(&got, x, nil); !mat.EqualApprox(&got, want, 3e-3) {
			t.Errorf("outer %v: the scores' covariance is\n%.3f", outer, mat.Formatted(&got))
		}
	}
}

func TestInnerScoresAreConditionalOnOuterOnes(t *testing.T) {
	j := must(New(Spec{[]Variable{Var("x", Normal(10, 2)), Var("theta", Normal(0, 3))}, []Correlation{{"x", "theta", 0.6}}, []string{"theta"}}))
	// Given a score of 1.5, the other is normal with mean 0.6·1.5 and sd 0.8.
	got := must(j.Map(mat.NewDense(2, 2, []float64{1.5, 0, 1.5, 1})))
	if !mat.EqualApprox(got, mat.NewDense(2, 2, []float64{11.8, 4.5, 13.4, 4.5}), 1e-14) {
		t.Errorf("got %v", got.RawMatrix().Data)
	}
}

func TestDirichletUnderEverySubsetOfOuter(t *testing.T) {
	names, alphas, total := []string{"p", "q", "r", "s"}, []float64{2, 0.5, 3, 4.5}, 10.0
	for subset := range 16 {
		outer := []string{"three"}
		for k := 3; k >= 0; k-- {
			if subset>>k&1 == 1 {
				outer = append(outer, names[k])
			}
		}
		j := must(New(Spec{Outer: outer, Variables: []Variable{
			Var("three", Normal(3, 0)), Var("p, q, r, s", Dirichlet(Const(2), Const(0.5), parent("three"), Const(4.5))),
		}}))
		base := basePoints(j, 2048)
		x := must(j.Map(base))
		checkOuter(t, j, base, x)
		if len(j.Bases()) != 4 || j.OuterDim() != min(len(outer), 4) {
			t.Errorf("outer %v: %d axes, %d outer", outer, len(j.Bases()), j.OuterDim())
		}
		for i := range 2048 {
			if row := x.RawRowView(i)[1:]; !near(floats.Sum(row), 1, 1e-14) || !(floats.Min(row) > 0) {
				t.Fatalf("outer %v: a draw is %v", outer, row)
			}
		}
		for a := range names {
			for b := range a + 1 {
				want := alphas[a] * alphas[b]
				if a == b {
					want += alphas[a]
				}
				if got := floats.Dot(mat.Col(nil, a+1, x), mat.Col(nil, b+1, x)) / 2048; !near(got, want/(total*(total+1)), 1e-4) {
					t.Errorf("outer %v: E[%s·%s] = %v", outer, names[a], names[b], got)
				}
			}
		}
	}
}

// A small share that comes after a large one must not be lost in 1 − p.
func TestDirichletKeepsSmallShares(t *testing.T) {
	const n = 4096
	j := must(New(Spec{Variables: []Variable{Var("p, q, r", Dirichlet(5, 0.05, 0.05))}}))
	x := must(j.Map(basePoints(j, n)))
	want := mathext.Digamma(0.05) - mathext.Digamma(5.1)
	for k := 1; k <= 2; k++ {
		got := 0.0
		for _, v := range mat.Col(nil, k, x) {
			got += math.Log(v) / n
		}
		if !near(got, want, 0.03) {
			t.Errorf("member %d: the mean logarithm is %v, want %v", k, got, want)
		}
	}
}

func TestConditionalVariables(t *testing.T) {
	j := must(New(Spec{Outer: []string{"rate"}, Variables: []Variable{
		Var("noise", Normal(0, 1)), Var("rate", Gamma(4, 2)), Var("count", Poisson(parent("rate"))),
	}}))
	base := basePoints(j, 1<<14)
	draws := make([]*mat.Dense, 4)
	var wg sync.WaitGroup
	for i := range draws {
		wg.Go(func() { draws[i] = must(j.Map(base)) })
	}
	wg.Wait()
	checkOuter(t, j, base, draws[0])
	// The count is negative binomial.
	if mean, variance := stat.MeanVariance(mat.Col(nil, 2, draws[0]), nil); !near(mean, 2, 0.003) || !near(variance, 3, 0.02) || !mat.Equal(draws[0], draws[3]) {
		t.Errorf("mean %v, variance %v", mean, variance)
	}
	want := []Info{{Law: "normal", Axis: 1, Linear: true}, {Law: "gamma"}, {Law: "poisson", Axis: 2, Discrete: true, Conditional: true}}
	if !slices.Equal(j.Infos(), want) || !slices.Equal(j.Bases(), []Base{StandardNormal, StandardNormal, UnitUniform}) {
		t.Errorf("got %+v on %v", j.Infos(), j.Bases())
	}
}

func TestFaultsInASpec(t *testing.T) {
	a, b, c := Var("a", Normal(0, 1)), Var("b", Normal(parent("a"), 1)), Var("c", Exponential(1))
	group := Var("p, q", Dirichlet(1, 1))
	var many []Variable
	for i := range MaxVariables + 1 {
		many = append(many, Var(fmt.Sprint("v", i), a.Distribution))
	}
	for want, spec := range map[string]Spec{
		"no variables":                    {},
		"no distribution":                 {Variables: []Variable{{Name: "a"}}},
		`"a" is not an earlier variable`:  {Variables: []Variable{b, a}},
		"empty or taken":                  {Variables: []Variable{a, a}},
		"more than 1000":                  {Variables: many},
		"2 names and 3 arguments":         {Variables: []Variable{Var("p, q", Dirichlet(1, 1, 1))}},
		"every alpha > 0":                 {Variables: []Variable{Var("p, q", Dirichlet(1, 0))}},
		`outer names "z"`:                 {Variables: []Variable{a}, Outer: []string{"z"}},
		"twice":                           {Variables: []Variable{a}, Outer: []string{"a", "a"}},
		"depends on the inner variable a": {Variables: []Variable{a, b}, Outer: []string{"b"}},
		`"z" is not a variable`:           {[]Variable{a}, []Correlation{{"a", "z", 0}}, nil},
		"strictly between":                {[]Variable{a, c}, []Correlation{{"a", "c", 1}}, nil},
		"given both":                      {[]Variable{a, c}, []Correlation{{"a", "c", 0.1}, {"c", "a", 0.2}}, nil},
		"dirichlet group":                 {[]Variable{a, group}, []Correlation{{"a", "p", 0.1}}, nil},
		"not positive definite":           {[]Variable{a, b, c}, []Correlation{{"a", "b", 0.9}, {"b", "c", 0.9}}, nil},
	} {
		_, err := New(spec)
		if !errors.Is(err, nestquad.ErrBadInput) || !strings.Contains(err.Error(), want) || errors.Is(err, ErrCorrelation) != (spec.Correlations != nil) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	for name, want := range map[string]string{"gauss": "the distributions are bernoulli, beta", "gamma": "gamma(shape, rate) takes 2"} {
		if _, err := Named(name, Const(1)); !errors.Is(err, nestquad.ErrBadInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestABadConditionalArgumentShowsItsParents(t *testing.T) {
	for _, v := range []Variable{Var("x", Normal(0, parent("s"))), Var("p, q, r", Dirichlet(Const(5), Const(5), parent("s")))} {
		j := must(New(Spec{Variables: []Variable{Var("s", Normal(0, 1)), v}}))
		if _, err := j.Map(mat.NewDense(1, 3, []float64{-0.5, 0, 0})); !errors.Is(err, nestquad.ErrBadInput) || !strings.Contains(err.Error(), "at s = -0.5") {
			t.Errorf("got %v", err)
		}
	}
}
