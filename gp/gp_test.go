package gp

import (
	"errors"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/kernels"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/points"
)

var mixedBases = []measure.Base{measure.UnitUniform, measure.StandardNormal}

func sample(n int, bases []measure.Base, f func(x []float64) float64) (x, y *mat.Dense) {
	x, y = measure.FromUnit(points.Take(points.NewSobol(len(bases), 3), 0, n), bases), mat.NewDense(n, 1, nil)
	for i := range n {
		y.Set(i, 0, f(x.RawRowView(i)))
	}
	return x, y
}

func wave(x []float64) float64 { return math.Exp(x[0]) * math.Cos(x[1]) }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func somePriors() []Prior {
	k := kernels.Product{Family: kernels.Matern32, Lengthscales: []float64{0.6, 1.5}}
	return []Prior{{Kernel: k, Nugget: 1e-3}, {Kernel: k, ZeroMean: true}, {Kernel: k, Nugget: 1e-6, Trend: TotalDegree(mixedBases, 2)}}
}

func TestLeaveOneOutMatchesRefitting(t *testing.T) {
	x, y := sample(30, mixedBases, wave)
	for _, prior := range somePriors() {
		residuals, variances, _ := must(must(NewDesign(t.Context(), x, prior, Solver{})).Condition(t.Context(), y)).LeaveOneOut(t.Context())
		others, last := must(NewDesign(t.Context(), blas.Rows(x, 0, 29), prior, Solver{})), blas.Rows(x, 29, 30)
		want := y.At(29, 0) - must(others.Condition(t.Context(), blas.Rows(y, 0, 29))).Mean.At(last).At(0, 0)
		wantVariance := others.Project(last).Variances()[0] + prior.Nugget
		if !(math.Abs(residuals.At(29, 0)-want) < 1e-9 && math.Abs(variances[29]-wantVariance) < 1e-9) {
			t.Errorf("residual %v, want %v; variance %v, want %v", residuals.At(29, 0), want, variances[29], wantVariance)
		}
	}
}

func TestRuleIsTheIntegralOfThePosterior(t *testing.T) {
	x, y := sample(30, mixedBases, wave)
	many, _ := sample(1024, mixedBases, wave)
	for _, prior := range somePriors() {
		design := must(NewDesign(t.Context(), x, prior, Solver{}))
		rule, mean := must(design.Rule(t.Context(), mixedBases)), must(design.Condition(t.Context(), y)).Mean
		got := floats.Dot(rule.Weights, y.RawMatrix().Data)
		if want := mean.Integral(mixedBases)[0]; !(math.Abs(got-want) < 1e-11) {
			t.Errorf("the rule gives %v, the mean's integral %v", got, want)
		}
		if want := mean.Marginal(mixedBases, []int{1}).Integral(mixedBases[1:])[0]; !(math.Abs(got-want) < 1e-11) {
			t.Errorf("the rule gives %v, two integrals in turn %v", got, want)
		}
		if want := mat.Sum(mean.At(many)) / 1024; !(math.Abs(got-want) < 3e-3) {
			t.Errorf("the rule gives %v, an average %v", got, want)
		}
		projection := design.Project(many)
		if want := mat.Sum(projection.Covariance(projection)) / (1 << 20); !(math.Abs(rule.Variance/want-1) < 0.15) {
			t.Errorf("variance %v, average covariance %v", rule.Variance, want)
		}
	}
}

func TestAppendMatchesRefactoring(t *testing.T) {
	x, y := sample(40, mixedBases, wave)
	for _, prior := range somePriors() {
		grown := must(NewDesign(t.Context(), blas.Rows(x, 0, 7), prior, Solver{}))
		for i := 7; i < 40; i++ {
			if err := grown.Append(t.Context(), x.RawRowView(i), 1); err != nil {
				t.Fatal(err)
			}
		}
		got, want := must(grown.Condition(t.Context(), y)), must(must(NewDesign(t.Context(), x, prior, Solver{})).Condition(t.Context(), y))
		if !mat.EqualApprox(got.Mean[0].Coefficients, want.Mean[0].Coefficients, 1e-8) {
			t.Error("the coefficients differ")
		}
	}
}

func TestLikelihoodGradientMatchesDifferences(t *testing.T) {
	x, y := sample(40, mixedBases, wave)
	for _, family := range kernels.Families() {
		l := likelihood{x: x, y: y, family: family, prior: Prior{Trend: TotalDegree(mixedBases, 1)}}
		logs, gradient := []float64{-0.5, 0.2, -5}, make([]float64, 3)
		l.at(t.Context(), gradient, logs)
		for i := range logs {
			logs[i] += 1e-5
			above := l.at(t.Context(), nil, logs)
			logs[i] -= 2e-5
			want := (above - l.at(t.Context(), nil, logs)) / 2e-5
			logs[i] += 1e-5
			if !(math.Abs(gradient[i]-want) < 1e-5) {
				t.Errorf("%v, parameter %d: %v, want %v", family, i, gradient[i], want)
			}
		}
	}
}

func TestChooseFollowsTheData(t *testing.T) {
	choose := func(f func([]float64) float64) (kernels.Product, float64) {
		x, y := sample(128, mixedBases, f)
		prior := must(Choose(t.Context(), x, y, Search{}))
		return prior.Kernel.(kernels.Product), prior.Nugget
	}
	if k, nugget := choose(wave); k.Family != kernels.Gaussian || nugget > 1e-9 {
		t.Errorf("an analytic function got %v with nugget %g", k, nugget)
	}
	if k, _ := choose(func(x []float64) float64 { return math.Abs(x[0] - 0.3) }); k.Family > kernels.Matern52 || k.Lengthscales[1] < 100 {
		t.Errorf("a kink along one axis got %v", k)
	}
	if k, nugget := choose(func(x []float64) float64 { return wave(x) + 0.3*math.Sin(1e6*x[0]) }); nugget < 1e-4 {
		t.Errorf("a noisy function got %v with nugget %g", k, nugget)
	}
}

func TestFitIgnoresUnitsAndRepeats(t *testing.T) {
	x, y := sample(64, mixedBases, wave)
	var twiceX, twiceY mat.Dense
	twiceX.Stack(x, x)
	twiceY.Stack(y, y)
	for _, scale := range []float64{1e-12, 1, 1e12} {
		var scaledX, scaledY mat.Dense
		scaledX.Scale(1/scale, &twiceX)
		scaledY.Scale(scale, &twiceY)
		fit := must(Fit(t.Context(), &scaledX, &scaledY, Search{}, Solver{}))
		got := fit.Mean.At(mat.NewDense(1, 2, []float64{0.5 / scale, 0.25 / scale})).At(0, 0) / scale
		if want := wave([]float64{0.5, 0.25}); !(math.Abs(got-want) < 1e-4) {
			t.Errorf("scale %g: %v, want %v", scale, got, want)
		}
	}
}

func TestFitTakesOneNodeAndConstantsButNoNaN(t *testing.T) {
	for _, n := range []int{1, 2, 20} {
		x, y := sample(n, mixedBases, func([]float64) float64 { return 7 })
		if got := must(Fit(t.Context(), x, y, Search{}, Solver{})).Mean.Integral(mixedBases)[0]; got != 7 {
			t.Errorf("%d nodes: %v, want 7", n, got)
		}
		y.Set(0, 0, math.NaN())
		if _, err := Fit(t.Context(), x, y, Search{}, Solver{}); !errors.Is(err, nestquad.ErrBadInput) {
			t.Errorf("a NaN gave %v", err)
		}
	}
}
