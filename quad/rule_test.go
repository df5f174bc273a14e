package quad_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/gp"
	"github.com/nestquad/nestquad/kernels"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/points"
	"github.com/nestquad/nestquad/quad"
)

// valuesAt has a column for each function.
func valuesAt(x *mat.Dense, functions ...nestquad.Func) *mat.Dense {
	y := mat.NewDense(x.RawMatrix().Rows, len(functions), nil)
	y.Apply(func(i, k int, _ float64) float64 { return functions[k](x.RawRowView(i)) }, y)
	return y
}

func jointOf(variables ...measure.Variable) *measure.Joint {
	return must(measure.New(measure.Spec{Variables: variables}))
}

func wantBadInput(t *testing.T, errs map[string]error) {
	t.Helper()
	for name, err := range errs {
		if !errors.Is(err, nestquad.ErrBadInput) {
			t.Errorf("%s: got %v, want bad input", name, err)
		}
	}
}

func errorOf[T any](_ T, err error) error { return err }

func TestBrownianRuleIsTrapezoidal(t *testing.T) {
	e := kernels.Embed(kernels.Brownian{}, make([]measure.Base, 1))
	rule := optimal(t, blas.Column([]float64{0.25, 0.5, 0.75, 1}), e)
	const variance = 1. / (12 * 16) // four Brownian bridges
	if !floats.EqualApprox(rule.Weights, []float64{0.25, 0.25, 0.25, 0.125}, 1e-14) ||
		math.Abs(rule.Variance-variance) > 1e-14 || math.Abs(must(rule.WorstCaseError(t.Context(), e))-math.Sqrt(variance)) > 1e-13 {
		t.Errorf("weights %v, variance %v, worst case %v", rule.Weights, rule.Variance, must(rule.WorstCaseError(t.Context(), e)))
	}
}

func TestBayesSardIsExactForItsPolynomials(t *testing.T) {
	bases := []measure.Base{measure.UnitUniform, measure.StandardNormal}
	x := measure.FromUnit(sobol(25, 2, 1), bases)
	e := kernels.Embed(kernels.Product{Family: kernels.Matern12, Lengthscales: []float64{0.1, 0.3}}, bases)
	y := valuesAt(x, func(x []float64) float64 { return x[0]*x[1]*x[1] + x[0]*x[0]*x[0] })
	byRule := must(quad.NewRule(t.Context(), x, e, quad.RuleOptions{Exact: gp.TotalDegree(bases, 3)})).Apply(y)[0]
	byData := must(quad.FromData(t.Context(), bases, x, y, quad.DataOptions{Degree: 3}))[0].Estimate
	if math.Abs(byRule-0.75) > 1e-12 || math.Abs(byData-0.75) > 1e-9 {
		t.Errorf("got %v and %v, want 0.75", byRule, byData)
	}
}

func TestPosteriorVarianceMatchesDrawsFromThePrior(t *testing.T) {
	const n, draws, amplitude = 30, 2000, 3.0
	rng, x := rand.New(rand.NewPCG(1, 1)), sobol(n, 1, 1)
	e := onCube(kernels.Matern32, 0.3)
	joint := mat.NewSymDense(n+1, nil) // of the values and the integral
	kernels.Gram(joint.SliceSym(0, n).(*mat.SymDense), e.Kernel, x)
	for i, z := range append(e.Means(x), e.Integral) {
		joint.SetSym(i, n, z)
	}
	var factor mat.Cholesky
	factor.Factorize(joint)
	paths := mat.NewDense(n+1, draws, nil)
	paths.Apply(func(int, int, float64) float64 { return amplitude * rng.NormFloat64() }, paths)
	paths.Mul(factor.RawU().T(), mat.DenseCopyOf(paths))
	squares, variances := 0.0, 0.0
	for k, p := range must(optimal(t, x, e).Posterior(t.Context(), blas.Rows(paths, 0, n))) {
		squares, variances = squares+math.Pow(p.Estimate-paths.At(n, k), 2), variances+p.Variance
	}
	if math.Abs(squares/variances-1) > 0.1 {
		t.Errorf("squared errors are %g times the posterior variance", squares/variances)
	}
}

func TestMMDOfTwoPoints(t *testing.T) {
	k := kernels.Product{Family: kernels.Matern12, Lengthscales: []float64{2}}
	got := must(quad.MMD(t.Context(), k, quad.Rule{Nodes: blas.Column([]float64{0, 0})}, quad.Rule{Nodes: blas.Column([]float64{1}), Weights: []float64{1}}))
	if want := math.Sqrt(2 - 2*math.Exp(-0.5)); math.Abs(got-want) > 1e-14 {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestFromDataCoversSmoothRoughAndNoisyValues(t *testing.T) {
	const runs = 30
	rng := rand.New(rand.NewPCG(1, 1))
	functions := []nestquad.Func{
		func(x []float64) float64 { return math.Exp(x[0]) },
		func(x []float64) float64 { return math.Sin(30 * x[0]) },
		func(x []float64) float64 { return math.Abs(x[0] - 0.3) },
		func(x []float64) float64 { return math.Sin(30*x[0]) + 0.05*rng.NormFloat64() },
	}
	exact, widest := []float64{math.E - 1, (1 - math.Cos(30)) / 30, 0.29, (1 - math.Cos(30)) / 30}, []float64{1e-5, 1e-3, 3e-3, 0.03}
	missed := make([]int, len(exact))
	for seed := range uint64(runs) {
		x := sobol(64, 1, seed)
		for k, p := range must(quad.FromData(t.Context(), make([]measure.Base, 1), x, valuesAt(x, functions...), quad.DataOptions{})) {
			if !p.Interval.Contains(exact[k]) || p.Interval.HalfWidth() > widest[k] {
				missed[k]++
			}
		}
	}
	for k, count := range missed {
		if count > runs/10 {
			t.Errorf("function %d: %d of %d intervals missed or were wide", k, count, runs)
		}
	}
}

func TestReweightServesAnotherDistribution(t *testing.T) {
	joint := jointOf(measure.Var("a", measure.Beta(2, 5)), measure.Var("b", measure.Triangular(0, 0.8, 1)))
	x := points.Take(points.NewIID(2, 1), 0, 100)
	y := valuesAt(x, func(x []float64) float64 { return x[0] * x[0] * x[1] })
	const exact = 3. / 28 * 0.6
	for _, degree := range []int{0, 2} {
		p := must(quad.Reweight(t.Context(), joint, x, y, quad.DataOptions{Degree: degree}))[0]
		if !p.Interval.Contains(exact) || p.Interval.HalfWidth() > 1e-4 {
			t.Errorf("degree %d: got %v, want %v", degree, p.Interval, exact)
		}
	}
	// Rows from one corner say little about the rest.
	x.Scale(0.2, x)
	y = valuesAt(x, func(x []float64) float64 { return math.Abs(x[0]-0.1) + math.Sin(5*x[1]) })
	if p := must(quad.Reweight(t.Context(), joint, x, y, quad.DataOptions{}))[0]; p.Interval != nil || p.Warnings == nil {
		t.Errorf("extrapolated with the interval %v", p.Interval)
	}
}

func TestReweightAllowsForTheTailsBeyondItsRows(t *testing.T) {
	joint, missed := jointOf(measure.Var("a", measure.LogNormal(0, 1)), measure.Var("b", measure.Gamma(2, 1))), 0
	for seed := range uint64(16) {
		x := must(joint.Map(measure.FromUnit(points.Take(points.NewIID(2, seed), 0, 100), joint.Bases())))
		y := valuesAt(x, func(x []float64) float64 { return x[0] * x[1] })
		if p := must(quad.Reweight(t.Context(), joint, x, y, quad.DataOptions{}))[0]; !p.Interval.Contains(2 * math.Exp(0.5)) {
			missed++
		}
	}
	if missed > 2 {
		t.Errorf("%d of 16 intervals missed", missed)
	}
}

func TestFewEqualOrBadData(t *testing.T) {
	ctx, bases, e := t.Context(), make([]measure.Base, 1), onCube(kernels.Gaussian, 1)
	for _, y := range [][]float64{{2}, {1, 2}, {2, 2, 2, 2, 2, 2, 2, 2}} {
		if p := must(quad.FromData(ctx, bases, sobol(len(y), 1, 1), blas.Column(y), quad.DataOptions{}))[0]; p.Interval != nil || p.Warnings == nil || math.IsNaN(p.Estimate) {
			t.Errorf("%v: got %+v", y, p)
		}
	}
	x, nan := sobol(3, 1, 1), blas.Column([]float64{0, math.NaN(), 1})
	wantBadInput(t, map[string]error{
		"rows":   errorOf(quad.FromData(ctx, bases, x, sobol(4, 1, 1), quad.DataOptions{})),
		"axes":   errorOf(quad.FromData(ctx, nil, x, x, quad.DataOptions{})),
		"NaN":    errorOf(quad.FromData(ctx, bases, x, nan, quad.DataOptions{})),
		"degree": errorOf(quad.FromData(ctx, bases, x, x, quad.DataOptions{Degree: 3})),
		"noise":  errorOf(quad.NewRule(ctx, x, e, quad.RuleOptions{Noise: []float64{1}})),
		"means":  errorOf(quad.NewRule(ctx, x, e, quad.RuleOptions{ExactMeans: []float64{1, 0}})),
		"convex": errorOf(quad.ConvexRule(ctx, nan, e)),
		"polish": errorOf(quad.Polish(ctx, x, e, quad.PolishOptions{Lower: []float64{0, 0}})),
		"select": errorOf(quad.Select(ctx, quad.Greedy(e, x), 0)),
	})
}
