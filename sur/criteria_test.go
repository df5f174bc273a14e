package sur_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/gp"
	"github.com/nestquad/nestquad/kernels"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/sur"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func unitBox(dim int) *measure.Joint {
	return must(sur.Box(make([]float64, dim), slices.Repeat([]float64{1}, dim)))
}

// grid is the centres of n equal cells of the unit interval.
func grid(n int) *mat.Dense {
	return blas.Column(floats.Span(make([]float64, n), 0.5/float64(n), 1-0.5/float64(n)))
}

var lineKernel = kernels.Product{Family: kernels.Matern52, Lengthscales: []float64{0.2}}

// belief conditions a fixed prior of unit amplitude on values at points of the unit interval.
func belief(t testing.TB, nugget float64, x, y []float64) *sur.Belief {
	options := sur.Options{Prior: &gp.Prior{Kernel: lineKernel, Nugget: nugget, ZeroMean: true}, Amplitude: 1, Exact: nugget == 0}
	if nugget > 0 {
		options.Noise = func(x []float64) float64 { return 0.5 + x[0] }
	}
	loop := must(sur.NewLoop(unitBox(1), sur.LargestVariance{}, options))
	if err := loop.Tell(blas.Column(x), y); err != nil {
		t.Fatal(err)
	}
	return must(loop.Belief(t.Context()))
}

// drawPaths simulates f without the package's own paths.
func drawPaths(f *sur.Field, count int, seed uint64) *mat.Dense {
	covariance := mat.NewSymDense(f.Len(), slices.Clone(f.Covariance().RawMatrix().Data))
	for i := range f.Len() {
		covariance.SetSym(i, i, covariance.At(i, i)+1e-9)
	}
	var factor mat.Cholesky
	if !factor.Factorize(covariance) {
		panic("the covariance is not positive definite")
	}
	paths, random := mat.NewDense(count, f.Len(), nil), rand.New(rand.NewPCG(seed, 1))
	for i := range paths.RawMatrix().Data {
		paths.RawMatrix().Data[i] = random.NormFloat64()
	}
	paths.Mul(paths, factor.RawU())
	for s := range count {
		floats.Add(paths.RawRowView(s), f.Mean)
	}
	return paths
}

var criteria = []sur.Criterion{
	sur.ExpectedImprovement{}, sur.ExpectedImprovement{Maximize: true}, sur.KnowledgeGradient{}, sur.KnowledgeGradient{Maximize: true},
	sur.IAGO{}, sur.IAGO{Maximize: true}, sur.ProbabilityVariance{Level: 0.4}, sur.Misclassification{Level: 0.4},
	sur.IntegralVariance{}, sur.LargestVariance{},
}

// simulated is H by its definition, from independent paths.
func simulated(h sur.Functional, f *sur.Field, count int, seed uint64) float64 {
	paths := drawPaths(f, count, seed)
	each := func(statistic func(path []float64) float64) (values []float64) {
		for s := range count {
			values = append(values, statistic(paths.RawRowView(s)))
		}
		return values
	}
	share := func(values []float64, level float64) float64 {
		return float64(floats.Count(func(v float64) bool { return v > level }, values)) / float64(len(values))
	}
	switch h := h.(type) {
	case sur.IAGO:
		shares, winner := make([]float64, f.Len()), map[bool]func([]float64) int{true: floats.MaxIdx, false: floats.MinIdx}[h.Maximize]
		for s := range count {
			shares[winner(paths.RawRowView(s))] += 1 / float64(count)
		}
		return stat.Entropy(shares)
	case sur.ProbabilityVariance:
		return stat.Variance(each(func(path []float64) float64 { return share(path, h.Level) }), nil)
	case sur.Misclassification:
		sum := 0.0
		for i := range f.Len() {
			p := share(mat.Col(nil, i, paths), h.Level)
			sum += p * (1 - p) / float64(f.Len())
		}
		return sum
	case sur.IntegralVariance:
		return stat.Variance(each(func(path []float64) float64 { return stat.Mean(path, nil) }), nil)
	case sur.LargestVariance:
		return floats.Max(f.Variance)
	}
	sign := signOf(h)
	return stat.Mean(each(func(path []float64) float64 { floats.Scale(sign, path); return floats.Max(path) }), nil) - reward(h, f)
}

func signOf(h sur.Functional) float64 {
	if h == (sur.ExpectedImprovement{Maximize: true}) || h == (sur.KnowledgeGradient{Maximize: true}) {
		return 1
	}
	return -1
}

// reward is what expected improvement and the knowledge gradient subtract from E max ξ.
func reward(h sur.Functional, f *sur.Field) float64 {
	_, anySite := h.(sur.KnowledgeGradient)
	best := math.Inf(-1)
	for i, m := range f.Mean {
		if anySite || f.Observed[i] {
			best = max(best, signOf(h)*m)
		}
	}
	return best
}

// The brute force refits the regression for each outcome, and simulates each H.
func TestCriteriaMatchBruteForce(t *testing.T) {
	sites := grid(16)
	x, y := []float64{sites.At(1, 0), sites.At(8, 0), sites.At(13, 0)}, []float64{0.3, -0.4, 0.6}
	for _, nugget := range []float64{0, 0.1} {
		now := belief(t, nugget, x, y).At(sites)
		for _, h := range criteria {
			if _, ok := h.(sur.ExpectedImprovement); ok && nugget > 0 {
				continue
			}
			name, before := fmt.Sprintf("%#v, nugget %g", h, nugget), simulated(h, now, 40000, 1)
			if got := h.Uncertainty(now); math.Abs(got-before) > 0.07*before {
				t.Errorf("%s: H is %.4g, and %.4g by simulation", name, got, before)
			}
			gains := sur.Gains(h, now, sites)
			for _, c := range []int{5, 11} {
				const outcomes = 200
				want := 0.0
				for k := range outcomes {
					z := measure.StandardNormal.FromUnit((float64(k) + 0.5) / outcomes)
					value := now.Mean[c] + z*math.Sqrt(now.Variance[c]+now.Noise[c])
					next := belief(t, nugget, append(x[:3:3], sites.At(c, 0)), append(y[:3:3], value)).At(sites)
					switch h.(type) {
					case sur.ExpectedImprovement, sur.KnowledgeGradient: // E max ξ is a martingale
						want += (reward(h, next) - reward(h, now)) / outcomes
					default:
						want += (before - simulated(h, next, 400, uint64(k+2))) / outcomes
					}
				}
				slack := 0.012 * before
				if _, ok := h.(sur.IAGO); ok { // the entropy of a sample is biased
					slack *= 2.5
				}
				if math.Abs(gains[c]-want) > 0.02*want+slack {
					t.Errorf("%s, site %d: gain %.4g, and %.4g by brute force", name, c, gains[c], want)
				}
			}
		}
	}
}

// bare hides a criterion's formula.
type bare struct{ sur.Functional }

func TestFormulasMatchQuadratureOfTheirDefinitions(t *testing.T) {
	sites := grid(40)
	now := belief(t, 0.05, []float64{0.1, 0.5, 0.5, 0.8}, []float64{0.3, -0.4, -0.1, 0.6}).At(sites)
	candidates := blas.Column([]float64{sites.At(3, 0), sites.At(12, 0), 0.5, sites.At(38, 0)})
	for h, tolerance := range map[sur.Functional]float64{
		sur.ProbabilityVariance{Level: 0.4}: 1e-3, sur.Misclassification{Level: 0.4}: 1e-3, sur.LargestVariance{}: 1e-9,
		sur.IntegralVariance{}: 0.01, sur.IAGO{}: 0.2,
	} {
		got, want := sur.Gains(h, now, candidates), sur.Gains(bare{h}, now, candidates)
		if !(floats.Distance(got, want, math.Inf(1)) <= tolerance*floats.Max(want)) {
			t.Errorf("%#v: gains %.5g, and %.5g by quadrature", h, got, want)
		}
	}
}

func TestCriteriaAtZeroVarianceAndRepeats(t *testing.T) {
	x := []float64{0.2, 0.7, 0.7, 0.2, 0.45}
	b := belief(t, 0, x, []float64{0.4, -1, -1, 0.4, 2})
	for _, sites := range [][]float64{x, append([]float64{0.9, 0.9, 0.05}, x...)} {
		f := b.At(blas.Column(sites))
		for _, h := range criteria {
			for _, h := range []sur.Functional{h, bare{h}} {
				gains := sur.Gains(h, f, blas.Column(append([]float64{0.9}, x...)))
				if v := h.Uncertainty(f); !(v >= 0 && v < 10 && gains[0] > -0.05 && gains[0] < 10) || floats.Norm(gains[1:], 1) != 0 {
					t.Errorf("%#v on %d sites: H = %g, gains %g", h, len(sites), v, gains)
				}
			}
		}
	}
}

func TestUncertaintyFallsToZeroOnPriorPaths(t *testing.T) {
	const runs, steps = 30, 20
	sites := grid(steps)
	prior := drawPaths(belief(t, 1e12, []float64{0}, []float64{0}).At(sites), runs, 3) // so much noise teaches nothing
	for _, h := range criteria {
		trace := mat.NewDense(runs, steps, nil)
		for r := range runs {
			path, next := prior.RawRowView(r), steps/2
			var x, y []float64
			for n := range steps {
				x, y = append(x, sites.At(next, 0)), append(y, path[next])
				f := belief(t, 0, x, y).At(sites)
				trace.Set(r, n, h.Uncertainty(f))
				gains := sur.Gains(h, f, sites)
				if next = floats.MaxIdx(gains); gains[next] <= 0 || h == (sur.LargestVariance{}) {
					next = floats.MaxIdx(f.Variance)
				}
			}
		}
		first := stat.Mean(mat.Col(nil, 0, trace), nil)
		for n := 1; n < steps; n++ {
			rises := floats.SubTo(make([]float64, runs), mat.Col(nil, n, trace), mat.Col(nil, n-1, trace))
			if mean, sd := stat.MeanStdDev(rises, nil); mean > 2.5*sd/math.Sqrt(runs)+1e-9 {
				t.Errorf("%#v: H rose by %.2g ± %.2g at step %d", h, mean, sd/math.Sqrt(runs), n)
			}
		}
		if late := stat.Mean(mat.Col(nil, steps-5, trace), nil); !(late < 0.03*first) {
			t.Errorf("%#v: H fell only from %.3g to %.3g", h, first, late)
		}
	}
}
