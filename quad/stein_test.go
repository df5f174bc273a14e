package quad_test

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/gp"
	"github.com/nestquad/nestquad/kernels"
	"github.com/nestquad/nestquad/points"
	"github.com/nestquad/nestquad/quad"
)

// skewedChain is random-walk Metropolis on (1000·u, u + v), where exp(u) is
// gamma with shape 4 and v is standard normal.
func skewedChain(n int, seed uint64) (draws, scores *mat.Dense) {
	rng, logDensity := rand.New(rand.NewPCG(seed, 1)), func(u, v float64) float64 { return 4*u - math.Exp(u) - v*v/2 }
	draws, scores = mat.NewDense(n, 2, nil), mat.NewDense(n, 2, nil)
	u, v := 1.3, 0.0
	for i := -50; i < n; i++ {
		if a, b := u+0.7*rng.NormFloat64(), v+1.4*rng.NormFloat64(); math.Log(rng.Float64()) < logDensity(a, b)-logDensity(u, v) {
			u, v = a, b
		}
		if i >= 0 {
			draws.SetRow(i, []float64{1000 * u, u + v})
			scores.SetRow(i, []float64{(4 - math.Exp(u) + v) / 1000, -v})
		}
	}
	return draws, scores
}

const digammaOfFour = 1.2561176684318005

func TestSteinCutsTheErrorOfAChainAndCovers(t *testing.T) {
	const runs = 30
	exact, gains := []float64{digammaOfFour, 4, 0.5}, []float64{1000, 1000, 1}
	plain, ours, missed := make([]float64, 3), make([]float64, 3), make([]int, 3)
	for seed := range uint64(runs) {
		draws, scores := skewedChain(600, seed)
		values := valuesAt(draws,
			func(x []float64) float64 { return x[1] },
			func(x []float64) float64 { return math.Exp(x[0] / 1000) },
			func(x []float64) float64 { return math.Copysign(0.5, x[1]-x[0]/1000) + 0.5 })
		for k, r := range must(quad.Stein(t.Context(), draws, scores, values, quad.SteinOptions{})) {
			column := mat.Col(nil, k, values)
			off := floats.Sum(column)/600 - exact[k]
			plain[k] += off * off
			if ours[k] += (r.Estimate - exact[k]) * (r.Estimate - exact[k]); !r.Interval.Contains(exact[k]) {
				missed[k]++
			}
			if math.Abs(floats.Dot(r.Weights, column)-r.Estimate) > 1e-6 {
				t.Fatalf("the weights give %v, not %v", floats.Dot(r.Weights, column), r.Estimate)
			}
		}
	}
	for k := range exact {
		if plain[k] < gains[k]*ours[k] || missed[k] > 4 {
			t.Errorf("output %d: gain %.3g, and %d of %d intervals missed", k, plain[k]/ours[k], missed[k], runs)
		}
	}
}

func TestSemiExactFormIsExactUnderANormalEvenFromBiasedDraws(t *testing.T) {
	draws := sobol(120, 3, 1) // nothing like N(0, I)
	var scores mat.Dense
	scores.Scale(-1, draws)
	values := valuesAt(draws, func(x []float64) float64 { return 2 + x[0]*x[0]*(1+x[1]) + x[2]*x[2]*x[2] - x[0]*x[1]*x[2] })
	f := quad.Functional{Kernel: kernels.Stein{Lengthscale: 1, Gaussian: true}, Degree: 3, Nugget: 1e-6}
	r := must(quad.Stein(t.Context(), draws, &scores, values, quad.SteinOptions{Functionals: []quad.Functional{f}, Biased: true}))[0]
	if math.Abs(r.Estimate-3) > 1e-8 || !r.Interval.Contains(3) {
		t.Errorf("got %v in %v, want 3", r.Estimate, r.Interval)
	}
}

func TestSteinOnALongChainIsLowRank(t *testing.T) {
	draws, scores := skewedChain(12000, 1)
	r := must(quad.Stein(t.Context(), draws, scores, draws, quad.SteinOptions{Solver: gp.Solver{Rank: 128}}))[1]
	if !r.Interval.Contains(digammaOfFour) || r.Interval.HalfWidth() > 1e-4 || !strings.Contains(r.Choices[len(r.Choices)-1].Value, "nystrom") {
		t.Errorf("got %+v in %v", r.Result, r.Interval)
	}
}

func TestSteinDoesNotTrustScoresThatTheDrawsContradict(t *testing.T) {
	draws, scores := skewedChain(2000, 1)
	_, shuffled := skewedChain(2000, 2)
	rng, half := rand.New(rand.NewPCG(1, 1)), mat.NewDense(500, 1, nil)
	half.Apply(func(int, int, float64) float64 { return math.Abs(rng.NormFloat64()) }, half)
	scaled := func(by float64, m *mat.Dense) *mat.Dense {
		var s mat.Dense
		s.Scale(by, m)
		return &s
	}
	for name, c := range map[string][2]*mat.Dense{
		"other rows": {draws, shuffled}, "swapped columns": {draws, blas.Columns(scores, []int{1, 0})}, "doubled": {draws, scaled(2, scores)},
		"cut off at zero": {half, scaled(-1, half)}, "too few": {blas.Rows(draws, 0, 15), blas.Rows(scores, 0, 15)},
	} {
		results, err := quad.Stein(t.Context(), c[0], c[1], c[0], quad.SteinOptions{})
		if err == nil && (results[0].Method != "mean" || results[0].Warnings == nil) {
			t.Errorf("%s: got %+v", name, results[0].Result)
		}
	}
	wantBadInput(t, map[string]error{
		"sign":    errorOf(quad.Stein(t.Context(), draws, scaled(-1, scores), draws, quad.SteinOptions{})),
		"columns": errorOf(quad.Stein(t.Context(), draws, blas.Columns(scores, []int{0}), draws, quad.SteinOptions{})),
		"degree":  errorOf(quad.Stein(t.Context(), draws, scores, draws, quad.SteinOptions{Functionals: []quad.Functional{{Kernel: kernels.Stein{Lengthscale: 1}, Degree: 99}}})),
	})
}

func TestMeanAllowsForAutocorrelation(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, c := range []struct {
		rho float64
		n   int
	}{{0, 100}, {0.95, 3000}, {0.95, 10000}, {-0.5, 500}} {
		const runs = 200
		covered, width := 0, 0.0
		for range runs {
			series, x := make([]float64, c.n), rng.NormFloat64()
			for i := range series {
				x = c.rho*x + math.Sqrt(1-c.rho*c.rho)*rng.NormFloat64()
				series[i] = x
			}
			r := must(quad.Mean(series))
			if width += r.Interval.HalfWidth() / runs; r.Interval.Contains(0) {
				covered++
			}
		}
		if ideal := 1.96 * math.Sqrt((1+c.rho)/(1-c.rho)/float64(c.n)); covered < 0.9*runs || width > 1.4*ideal {
			t.Errorf("%+v: covered %d of %d, with half-width %g against %g", c, covered, runs, width, ideal)
		}
	}
}

func TestSteinCoversUnderHeavyTailsAndScoresThatJump(t *testing.T) {
	const n, runs = 300, 12
	for name, c := range map[string]struct {
		law interface {
			Quantile(float64) float64
			Variance() float64
		}
		score func(x float64) float64
	}{
		"student": {distuv.StudentsT{Sigma: 1, Nu: 5}, func(x float64) float64 { return -6 * x / (5 + x*x) }},
		"laplace": {distuv.Laplace{Scale: 1}, func(x float64) float64 { return -math.Copysign(1, x) }},
	} {
		missed := 0
		for seed := range uint64(runs) {
			x := points.Take(points.NewIID(1, seed), 0, n)
			x.Apply(func(_, _ int, u float64) float64 { return c.law.Quantile(u) }, x)
			scores := valuesAt(x, func(x []float64) float64 { return c.score(x[0]) })
			squares := valuesAt(x, func(x []float64) float64 { return x[0] * x[0] })
			if r := must(quad.Stein(t.Context(), x, scores, squares, quad.SteinOptions{}))[0]; !r.Interval.Contains(c.law.Variance()) {
				missed++
			}
		}
		if missed > 2 {
			t.Errorf("%s: %d of %d intervals missed", name, missed, runs)
		}
	}
}

func TestMeanOfARareEventCovers(t *testing.T) {
	const runs, chance = 200, 0.01
	rng, missed := rand.New(rand.NewPCG(1, 1)), 0
	for range runs {
		values := make([]float64, 300)
		for i := range values {
			values[i] = math.Floor(rng.Float64() + chance)
		}
		if r := must(quad.Mean(values)); r.Interval != nil && !r.Interval.Contains(chance) {
			missed++
		}
	}
	if missed > runs/20 {
		t.Errorf("%d of %d intervals missed", missed, runs)
	}
}
