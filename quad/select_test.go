package quad_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/kernels"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/points"
	"github.com/nestquad/nestquad/quad"
)

func onCube(family kernels.Family, lengthscales ...float64) kernels.Embedding {
	return kernels.Embed(kernels.Product{Family: family, Lengthscales: lengthscales}, make([]measure.Base, len(lengthscales)))
}

func sobol(n, dim int, seed uint64) *mat.Dense { return points.Take(points.NewSobol(dim, seed), 0, n) }

func optimal(t *testing.T, nodes *mat.Dense, e kernels.Embedding) *quad.BayesianRule {
	return must(quad.NewRule(t.Context(), nodes, e, quad.RuleOptions{ZeroMean: true}))
}

func TestGreedyAndHerdingTakeTheBestNodeAtEachStep(t *testing.T) {
	e, candidates := onCube(kernels.Matern32, 0.3, 0.8), sobol(40, 2, 1)
	for name, c := range map[string]struct {
		selector quad.Selector
		errorOf  func(nodes *mat.Dense) float64
	}{
		"greedy": {quad.Greedy(e, candidates), func(nodes *mat.Dense) float64 { return must(optimal(t, nodes, e).WorstCaseError(t.Context(), e)) }},
		"herding": {quad.Herding(e, candidates), func(nodes *mat.Dense) float64 {
			n := nodes.RawMatrix().Rows
			return must(quad.Rule{Nodes: nodes, Weights: slices.Repeat([]float64{1 / float64(n)}, n)}.WorstCaseError(t.Context(), e))
		}},
	} {
		var rows []int
		for range 12 {
			errs := make([]float64, 40)
			for j := range errs {
				errs[j] = c.errorOf(blas.Pick(candidates, append(slices.Clip(rows), j)))
			}
			row, ok := c.selector.Next()
			if got := must(c.selector.Rule().WorstCaseError(t.Context(), e)); !ok || row != floats.MinIdx(errs) || math.Abs(got-errs[row]) > 1e-9 {
				t.Fatalf("%s after %v: took %d with error %g; the best is %d with %g", name, rows, row, got, floats.MinIdx(errs), floats.Min(errs))
			}
			rows = append(rows, row)
		}
	}
}

func TestLazyGreedyKeepsOptimalWeightsAndBeatsSobol(t *testing.T) {
	e := onCube(kernels.Matern52, 0.3, 0.5, 0.4)
	rule := must(quad.Select(t.Context(), quad.Greedy(e, sobol(6000, 3, 1)), 150))
	if want := optimal(t, rule.Nodes, e).Weights; !floats.EqualApprox(rule.Weights, want, 1e-9) {
		t.Errorf("weights differ from K⁻¹z by %g", floats.Distance(rule.Weights, want, math.Inf(1)))
	}
	if got, plain := must(rule.WorstCaseError(t.Context(), e)), must(optimal(t, sobol(150, 3, 1), e).WorstCaseError(t.Context(), e)); got > 0.7*plain {
		t.Errorf("error %g, against %g on Sobol nodes", got, plain)
	}
}

func TestGreedyStopsWhenNothingIsLeftToLearn(t *testing.T) {
	e := onCube(kernels.Gaussian, 0.5)
	for _, pool := range []int{200, 5000} {
		rule := must(quad.Select(t.Context(), quad.Greedy(e, sobol(pool, 1, 1)), 100))
		if n, got := len(rule.Weights), must(rule.WorstCaseError(t.Context(), e)); n > 30 || !(got < 1e-6) {
			t.Errorf("%d candidates: %d nodes with error %g", pool, n, got)
		}
	}
	if rule := must(quad.Select(t.Context(), quad.Greedy(e, blas.Column([]float64{0.2, 0.2, 0.7, 0.2})), 4)); len(rule.Weights) != 2 {
		t.Errorf("took %d nodes from two distinct candidates", len(rule.Weights))
	}
}

func TestFrankWolfeImprovesWithBetterWeights(t *testing.T) {
	e := onCube(kernels.Gaussian, 0.25, 0.4)
	s, previous := quad.FrankWolfe(e, sobol(2000, 2, 1)), math.Inf(1)
	for range 90 {
		s.Next()
		got := must(s.Rule().WorstCaseError(t.Context(), e))
		if got > previous {
			t.Fatalf("the error rose from %g to %g", previous, got)
		}
		previous = got
	}
	convex := must(quad.ConvexRule(t.Context(), s.Rule().Nodes, e))
	for _, w := range [][]float64{s.Rule().Weights, convex.Weights} {
		if floats.Min(w) < 0 || math.Abs(floats.Sum(w)-1) > 1e-12 {
			t.Errorf("weights %v are not convex", w)
		}
	}
	if c, b := must(convex.WorstCaseError(t.Context(), e)), must(optimal(t, convex.Nodes, e).WorstCaseError(t.Context(), e)); !(b <= c && c < previous/3) {
		t.Errorf("errors: line search %g, convex %g, Bayesian %g", previous, c, b)
	}
}

func TestConvexWeightsMeetTheOptimalityConditions(t *testing.T) {
	e := onCube(kernels.Matern52, 0.5, 0.9)
	for seed := range uint64(10) {
		nodes := points.Take(points.NewIID(2, seed), 0, 70)
		nodes.SetRow(1, nodes.RawRowView(0))
		w := must(quad.ConvexRule(t.Context(), nodes, e)).Weights
		slopes := kernels.Combination(t.Context(), e.Kernel, nodes, nodes, w)
		floats.Sub(slopes, e.Means(nodes))
		if gap := floats.Dot(w, slopes) - floats.Min(slopes); gap > 1e-10 || floats.Min(w) != 0 {
			t.Errorf("seed %d: duality gap %g, least weight %g", seed, gap, floats.Min(w))
		}
	}
}

func TestPolishFindsTheGridForAPeriodicKernel(t *testing.T) {
	const n = 24
	e := kernels.Embed(kernels.PeriodicSobolev{Order: 1}, make([]measure.Base, 1))
	rule := must(quad.Polish(t.Context(), points.Take(points.NewIID(1, 1), 0, n), e, quad.PolishOptions{}))
	grid := math.Pi * math.Pi / (3 * n * n)
	if want := grid / (1 + grid); math.Abs(rule.Variance/want-1) > 1e-3 {
		t.Errorf("squared error %g, want %g", rule.Variance, want)
	}
}

func TestPolishStaysInItsBox(t *testing.T) {
	e, start := onCube(kernels.Matern32, 0.4, 0.7), sobol(20, 2, 1)
	rule := must(quad.Polish(t.Context(), start, e, quad.PolishOptions{Lower: []float64{0, 0}, Upper: []float64{1, 1}}))
	if before := optimal(t, start, e).Variance; rule.Variance > before/2 || mat.Min(rule.Nodes) < 0 || mat.Max(rule.Nodes) > 1 {
		t.Errorf("variance %g from %g, nodes in [%g, %g]", rule.Variance, before, mat.Min(rule.Nodes), mat.Max(rule.Nodes))
	}
}

func BenchmarkGreedy(b *testing.B) {
	e, candidates := onCube(kernels.Gaussian, 0.4, 0.4, 0.4, 0.4), sobol(20000, 4, 1)
	for b.Loop() {
		must(quad.Select(b.Context(), quad.Greedy(e, candidates), 512))
	}
}
