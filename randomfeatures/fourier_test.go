package randomfeatures_test

import (
	"errors"
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/kernels"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/points"
	"github.com/nestquad/nestquad/randomfeatures"
	"github.com/nestquad/nestquad/solve"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// kernelError returns the root mean square error of the features' kernel over
// the seeds, and that of their average kernel.
func kernelError(k kernels.Product, x *mat.Dense, seeds int, features func(seed uint64) (*randomfeatures.Fourier, error)) (each, average float64) {
	n := x.RawMatrix().Rows
	total := mat.NewDense(n, n, nil)
	for seed := range seeds {
		gap := kernels.Cross(must(features(uint64(seed))), x, x)
		gap.Sub(gap, kernels.Cross(k, x, x))
		total.Add(total, gap)
		each = math.Hypot(each, mat.Norm(gap, 2))
	}
	return each / math.Sqrt(float64(seeds)) / float64(n), mat.Norm(total, 2) / float64(seeds*n)
}

func TestEverySamplingIsUnbiasedAndTheStructuredOnesBeatIID(t *testing.T) {
	const seeds, count = 100, 64
	x := points.Take(points.NewIID(3, 1), 0, 12)
	for _, family := range kernels.Families() {
		k := kernels.Product{Family: family, Lengthscales: []float64{0.6, 0.8, 1}}
		ways := map[string]func(uint64) (*randomfeatures.Fourier, error){
			"weighted": func(seed uint64) (*randomfeatures.Fourier, error) {
				return randomfeatures.NewWeighted(t.Context(), k, count, x, 0.01, seed)
			},
		}
		for name, sampling := range map[string]randomfeatures.Sampling{"iid": randomfeatures.IID, "sobol": randomfeatures.Sobol, "orthogonal": randomfeatures.Orthogonal} {
			if sampling != randomfeatures.Orthogonal || family == kernels.Gaussian {
				ways[name] = func(seed uint64) (*randomfeatures.Fourier, error) {
					return randomfeatures.New(k, count, sampling, seed)
				}
			}
		}
		iid, _ := kernelError(k, x, seeds, ways["iid"])
		for name, way := range ways {
			each, average := kernelError(k, x, seeds, way)
			if !(average < 2.5*each/math.Sqrt(seeds) && each < 0.2) {
				t.Errorf("%v, %s: error %.3g, and still %.3g on average", family, name, each, average)
			}
			if (name == "sobol" || name == "orthogonal") && !(each < 0.9*iid) {
				t.Errorf("%v, %s: error %.3g against %.3g for iid", family, name, each, iid)
			}
		}
	}
}

func TestMeansAndMarginalsMatchAverages(t *testing.T) {
	const n = 1 << 14
	bases := []measure.Base{measure.UnitUniform, measure.StandardNormal, measure.UnitUniform}
	f := must(randomfeatures.New(kernels.Product{Family: kernels.Matern52, Lengthscales: []float64{0.3, 2, math.Inf(1)}}, 16, randomfeatures.IID, 1))
	x := measure.FromUnit(points.Take(points.NewSobol(3, 1), 0, n), bases)
	check := func(got []float64) {
		t.Helper()
		features := f.Features(x)
		for j := range got {
			if want := floats.Sum(mat.Col(nil, j, features)) / n; !(math.Abs(got[j]-want) < 1e-4) {
				t.Errorf("feature %d: %v, want %v", j, got[j], want)
			}
		}
	}
	check(f.Means(bases))
	rest, scale := f.Marginal(bases, []int{1})
	for i := range n {
		x.Set(i, 1, 0.7)
	}
	floats.Mul(scale, rest.Features(mat.NewDense(1, 1, []float64{0.7})).RawRowView(0))
	check(scale)
}

func TestWeightedFrequenciesFitBetterAtASmallLambda(t *testing.T) {
	const n, lambda = 400, 1e-9
	k, x := kernels.Product{Family: kernels.Matern52, Lengthscales: []float64{0.3}}, points.Take(points.NewSobol(1, 1), 0, n)
	y, ridge := kernels.Cross(k, x, blas.Column([]float64{0.4})), make([]float64, n)
	floats.AddConst(n*lambda, ridge)
	misfit := func(f *randomfeatures.Fourier) float64 {
		_, misfits := must(solve.NewLowRank(t.Context(), solve.RowsOf(x, f.Len(), f.Fill), ridge)).Fit(y)
		return misfits[0]
	}
	// With the kernel itself the misfit is at most the squared norm of y, which is 1.
	plain, weighted := misfit(must(randomfeatures.New(k, 100, randomfeatures.Sobol, 1))), misfit(must(randomfeatures.NewWeighted(t.Context(), k, 100, x, lambda, 1)))
	if !(weighted < 2 && plain > 10*weighted) {
		t.Errorf("misfit %.3g with weighted frequencies, %.3g without", weighted, plain)
	}
}

func TestBadArgumentsAreRefused(t *testing.T) {
	k := kernels.Product{Family: kernels.Matern32, Lengthscales: []float64{1, 1}}
	errorOf := func(_ *randomfeatures.Fourier, err error) error { return err }
	for i, err := range []error{
		errorOf(randomfeatures.New(k, 7, randomfeatures.IID, 1)),
		errorOf(randomfeatures.New(k, 8, randomfeatures.Orthogonal, 1)),
		errorOf(randomfeatures.New(kernels.Product{Lengthscales: []float64{math.NaN()}}, 8, randomfeatures.IID, 1)),
		errorOf(randomfeatures.New(kernels.Product{}, 8, randomfeatures.Sobol, 1)),
		errorOf(randomfeatures.NewWeighted(t.Context(), k, 8, mat.NewDense(4, 3, nil), 0.1, 1)),
	} {
		if !errors.Is(err, nestquad.ErrBadInput) {
			t.Errorf("case %d: got %v", i, err)
		}
	}
}

func Example() {
	k := kernels.Product{Family: kernels.Gaussian, Lengthscales: []float64{1, 1}}
	fourier, err := randomfeatures.New(k, 4096, randomfeatures.Sobol, 1)
	if err != nil {
		panic(err)
	}
	features := fourier.Features(mat.NewDense(2, 2, []float64{0, 0, 1, 0}))
	fmt.Printf("%.2f, and exactly %.2f\n", floats.Dot(features.RawRowView(0), features.RawRowView(1)), math.Exp(-0.5))
	// Output: 0.61, and exactly 0.61
}
