package leverage_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/kernels"
	"github.com/nestquad/nestquad/leverage"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/points"
)

var (
	plane    = []measure.Base{measure.StandardNormal, measure.StandardNormal}
	gaussian = kernels.Product{Family: kernels.Gaussian, Lengthscales: []float64{1, 1}}
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func normals(s points.Sequence, n int) *mat.Dense {
	return measure.FromUnit(points.Take(s, 0, n), slices.Repeat(plane[:1], s.Dim()))
}

func TestExactScoresMatchTheirDefinition(t *testing.T) {
	x := normals(points.NewIID(2, 1), 60)
	gram, ridged := kernels.Cross(gaussian, x, x), kernels.Cross(gaussian, x, x)
	for i := range 60 {
		ridged.Set(i, i, 1+60*1e-3)
	}
	var hat mat.Dense
	if err := hat.Solve(ridged, gram); err != nil {
		t.Fatal(err)
	}
	for i, got := range must(leverage.ExactScores(t.Context(), gaussian, x, 1e-3)) {
		if !(math.Abs(got-hat.At(i, i)) < 1e-12) {
			t.Errorf("score %d is %v, want %v", i, got, hat.At(i, i))
		}
	}
}

func TestSampledScoresAgreeWithExactOnes(t *testing.T) {
	for _, n := range []int{1, 100, 1100} {
		x := normals(points.NewIID(2, 1), n)
		for _, k := range []kernels.Product{gaussian, {Family: kernels.Matern32, Lengthscales: []float64{2, 2}}} {
			got, want := must(leverage.Scores(t.Context(), k, x, 1e-3, 1)), must(leverage.ExactScores(t.Context(), k, x, 1e-3))
			total := floats.Sum(got) / floats.Sum(want)
			floats.Div(got, want)
			if !(slices.Min(got) > 0.5 && slices.Max(got) < 2 && math.Abs(total-1) < 0.1) {
				t.Errorf("%v, %d nodes: ratios from %.2f to %.2f, and %.2f in total", k, n, slices.Min(got), slices.Max(got), total)
			}
		}
	}
}

// largestGap is the largest entry of K − FFᵀ, in size.
func largestGap(k kernels.Kernel, x *mat.Dense, f *leverage.Nystrom) float64 {
	var gap mat.Dense
	features := f.Features(x)
	gap.Mul(features, features.T())
	gap.Sub(&gap, kernels.Cross(k, x, x))
	return max(mat.Max(&gap), -mat.Min(&gap))
}

func TestNystromGrowsToItsToleranceOrItsRank(t *testing.T) {
	x := normals(points.NewIID(2, 1), 600)
	x.SetRow(1, x.RawRowView(0))
	x.SetRow(2, []float64{9, -9})
	gaps := map[leverage.Landmarks]float64{}
	for _, way := range []leverage.Landmarks{leverage.Pivoted, leverage.Uniform, leverage.Scored} {
		for _, tolerance := range []float64{100, 1e-2, 1e-8, 0} {
			f := must(leverage.NewNystrom(t.Context(), gaussian, x, leverage.Options{Landmarks: way, Tolerance: tolerance}))
			if gap := largestGap(gaussian, x, f); !f.Converged || !(gap <= max(tolerance, 1e-11)) || f.Len() > 400 {
				t.Errorf("way %d, tolerance %g: rank %d leaves %.2g", way, tolerance, f.Len(), gap)
			}
		}
		f := must(leverage.NewNystrom(t.Context(), gaussian, x, leverage.Options{Landmarks: way, MaxRank: 80}))
		if gaps[way] = f.Residual; f.Converged || f.Len() != 80 {
			t.Errorf("way %d reached rank %d", way, f.Len())
		}
	}
	if !(gaps[leverage.Pivoted] < gaps[leverage.Scored] && gaps[leverage.Scored] < gaps[leverage.Uniform]/3) {
		t.Errorf("mean residuals at rank 80: %v", gaps)
	}
}

func TestNystromOfOneRepeatedPointHasRankOne(t *testing.T) {
	if f := must(leverage.NewNystrom(t.Context(), gaussian, mat.NewDense(3000, 2, nil), leverage.Options{})); f.Len() != 1 || !f.Converged {
		t.Errorf("rank %d", f.Len())
	}
}

func TestClosedFormDensityMatchesThePools(t *testing.T) {
	k := kernels.Product{Family: kernels.Gaussian, Lengthscales: []float64{0.8, 2}}
	closed, pooled := must(leverage.GaussianUnderNormal(k.Lengthscales...)(1e-2)), must(leverage.FromPool(t.Context(), k, normals(points.NewSobol(2, 1), 1<<13))(1e-2))
	x := normals(points.NewIID(2, 1), 50)
	got, want := append(pooled.At(x), pooled.DegreesOfFreedom()), append(closed.At(x), closed.DegreesOfFreedom())
	if floats.Div(got, want); !(slices.Min(got) > 0.97 && slices.Max(got) < 1.03) {
		t.Errorf("ratios %.3f", got)
	}
	for _, density := range []leverage.Density{closed, pooled} {
		// Dividing by q undoes the tilt.
		draws := density.Sample(4000, 1)
		undo := slices.Repeat([]float64{1}, 4000)
		floats.Div(undo, density.At(draws))
		if mass, variance := stat.Mean(undo, nil), stat.Moment(2, mat.Col(nil, 0, draws), undo); !(math.Abs(mass-1) < 0.04 && math.Abs(variance-1) < 0.07) {
			t.Errorf("%T: mass %v, variance %v", density, mass, variance)
		}
	}
}

func TestGaussianDrawsFollowTheDensity(t *testing.T) {
	for _, lengthscale := range []float64{0.05, 1, math.Inf(1)} {
		const n, cells, reach = 1500, 2000, 12.0
		density := must(leverage.GaussianUnderNormal(lengthscale)(1e-8))
		grid := floats.Span(make([]float64, cells+1), -reach, reach)
		draws, below := density.Sample(n, 1).RawMatrix().Data, 0.0
		slices.Sort(draws)
		for i, q := range density.At(blas.Column(grid)) {
			below += q * distuv.UnitNormal.Prob(grid[i]) * 2 * reach / cells
			if count, _ := slices.BinarySearch(draws, grid[i]+reach/cells); !(math.Abs(float64(count)/n-below) < 1.95/math.Sqrt(n)) {
				t.Fatalf("lengthscale %v: %d draws below %v, where the mass is %v", lengthscale, count, grid[i], below)
			}
		}
		if !(math.Abs(below-1) < 1e-6) {
			t.Errorf("lengthscale %v: the mass is %v", lengthscale, below)
		}
	}
}

func TestGaussianDensityWorksInEightDimensions(t *testing.T) {
	density := must(leverage.GaussianUnderNormal(slices.Repeat([]float64{2}, 8)...).ForNodes(256))
	if mass := stat.Mean(density.At(normals(points.NewSobol(8, 1), 1024)), nil); !(math.Abs(mass-1) < 0.02 && math.Abs(density.DegreesOfFreedom()-122) < 8) {
		t.Errorf("mass %v, %v degrees of freedom", mass, density.DegreesOfFreedom())
	}
}

func TestQuadratureMeetsBachsBound(t *testing.T) {
	const target = 0.1
	density, n, err := leverage.GaussianUnderNormal(1, 1).ForError(target, 0.5)
	if err != nil {
		t.Fatal(err)
	}
	rule, pool := must(leverage.NewQuadrature(t.Context(), gaussian, density, n, 1)), normals(points.NewSobol(2, 1), 4096)
	// h = k(·, centre) has norm 1, and so has v = x₁.
	centre, v := mat.NewDense(1, 2, []float64{1, -0.5}), mat.Col(nil, 0, pool)
	values, truth := kernels.Cross(gaussian, centre, rule.Nodes).RawRowView(0), kernels.Cross(gaussian, centre, pool).RawRowView(0)
	if got, want := floats.Dot(must(rule.WeightsFor(t.Context(), pool, v)), values), math.Exp(-1.25/4)/4; !(math.Abs(got-want) < target/10) {
		t.Errorf("the weighted integral is %v, want %v", got, want)
	}
	if distance := floats.Distance(must(rule.Approximate(t.Context(), values))(pool), truth, 2) / 64; !(distance < target/2) {
		t.Errorf("the approximation is off by %v in L²", distance)
	}
}

func TestWeightsKeepTheirNormBoundWithTooFewNodes(t *testing.T) {
	k := kernels.Product{Family: kernels.Gaussian, Lengthscales: []float64{1}}
	density := must(leverage.GaussianUnderNormal(1)(1e-14))
	for seed := range uint64(20) {
		rule := must(leverage.NewQuadrature(t.Context(), k, density, 20, seed))
		weights := must(rule.Weights(t.Context(), kernels.Means(k, rule.Nodes, plane[:1]), 1))
		floats.Mul(weights, weights)
		if size := floats.Dot(weights, rule.Q); !(size <= 4./20 && size > 0.1/20) {
			t.Errorf("seed %d: ‖β‖² = %v", seed, size)
		}
	}
}

func TestBadArgumentsAreRefused(t *testing.T) {
	x := normals(points.NewIID(2, 1), 10)
	errorOf := func(_ any, err error) error { return err }
	for i, err := range []error{
		errorOf(leverage.Scores(t.Context(), gaussian, x, 0, 1)),
		errorOf(leverage.ExactScores(t.Context(), gaussian, mat.NewDense(leverage.MaxExact+1, 2, nil), 1)),
		errorOf(leverage.NewNystrom(t.Context(), gaussian, x, leverage.Options{Ridge: []float64{1}})),
		errorOf(leverage.NewNystrom(t.Context(), gaussian, mat.NewDense(2, 2, []float64{0, 1, math.NaN(), 0}), leverage.Options{})),
		errorOf(leverage.Scores(t.Context(), gaussian, mat.NewDense(2, 2, []float64{0, 1, math.Inf(1), 0}), 1, 1)),
		errorOf(leverage.GaussianUnderNormal(-1)(1)),
		errorOf(leverage.GaussianUnderNormal(1)(math.NaN())),
	} {
		if !errors.Is(err, nestquad.ErrBadInput) {
			t.Errorf("case %d: got %v", i, err)
		}
	}
}

func Example() {
	ctx := context.Background()
	k := kernels.Product{Family: kernels.Gaussian, Lengthscales: []float64{1, 1}}
	density := must(leverage.GaussianUnderNormal(1, 1).ForNodes(512))
	rule := must(leverage.NewQuadrature(context.Background(), k, density, 512, 1))
	means := kernels.Means(k, rule.Nodes, []measure.Base{measure.StandardNormal, measure.StandardNormal})
	integral := 0.0
	for i, w := range must(rule.Weights(ctx, means, 1)) {
		integral += w * math.Cos(rule.Nodes.At(i, 0)+rule.Nodes.At(i, 1))
	}
	fmt.Printf("%.4f, and exactly %.4f\n", integral, math.Exp(-1))
	// Output: 0.3679, and exactly 0.3679
}

// For periodic Sobolev kernels the density is uniform, and the squared error falls as n^(−2s).
func TestRatesOnPeriodicSobolevSpaces(t *testing.T) {
	pool := points.Take(points.NewLattice(4096, 1, 1), 0, 4096)
	for order := 1; order <= 3; order++ {
		k := kernels.PeriodicSobolev{Order: order}
		density := must(leverage.FromPool(t.Context(), k, pool)(0.05))
		if q := density.At(pool); !(slices.Min(q) > 0.8 && slices.Max(q) < 1.2) {
			t.Errorf("order %d: the density is from %v to %v", order, slices.Min(q), slices.Max(q))
		}
		logError := func(n int) (mean float64) {
			for seed := range uint64(20) {
				rule := must(leverage.NewQuadrature(t.Context(), k, density, n, seed))
				weights := must(rule.Weights(t.Context(), slices.Repeat([]float64{1}, n), 1))
				image := kernels.GramTimes(t.Context(), k, rule.Nodes, blas.Column(weights)).RawMatrix().Data
				mean += math.Log2(1-2*floats.Sum(weights)+floats.Dot(weights, image)) / 20
			}
			return mean
		}
		if slope := (logError(256) - logError(64)) / 2; !(math.Abs(slope/float64(-2*order)-1) < 0.13) {
			t.Errorf("order %d: the slope is %.2f", order, slope)
		}
	}
}

func TestLongCallsReportTheirCancellation(t *testing.T) {
	k, pool := kernels.Product{Family: kernels.Gaussian, Lengthscales: []float64{1, 1}}, normals(points.NewSobol(2, 1), 300)
	density := must(leverage.GaussianUnderNormal(1, 1)(1e-3))
	rule := must(leverage.NewQuadrature(t.Context(), k, density, 20, 1))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, exact := leverage.ExactScores(ctx, k, pool, 1e-3)
	_, sampled := leverage.Scores(ctx, k, pool, 1e-3, 1)
	_, pooled := leverage.FromPool(ctx, k, pool)(1e-3)
	_, drawn := leverage.NewQuadrature(ctx, k, density, 20, 1)
	_, weighted := rule.WeightsFor(ctx, pool, make([]float64, 300))
	for i, err := range []error{exact, sampled, pooled, drawn, weighted} {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("call %d: got %v", i, err)
		}
	}
}
