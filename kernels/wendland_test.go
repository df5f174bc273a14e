package kernels_test

import (
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/nestquad/nestquad/kernels"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/points"
)

func between(k kernels.Kernel, x, y float64) float64 {
	return kernels.Cross(k, mat.NewDense(1, 1, []float64{x}), mat.NewDense(1, 1, []float64{y})).At(0, 0)
}

// piecewiseMean integrates f under base, by a long Gauss rule between each two kinks.
func piecewiseMean(base measure.Base, f func(float64) float64, kinks ...float64) (sum float64) {
	lo, hi, weighted := 0.0, 1.0, f
	if base == measure.StandardNormal {
		lo, hi, weighted = -10, 10, func(y float64) float64 { return f(y) * distuv.UnitNormal.Prob(y) }
	}
	slices.Sort(kinks)
	for _, end := range append(kinks, hi) {
		if end = min(end, hi); end > lo {
			sum, lo = sum+quad.Fixed(weighted, lo, end, 60, nil, 0), end
		}
	}
	return sum
}

func TestWendlandMeansMatchQuadrature(t *testing.T) {
	for smoothness := range 4 {
		for _, support := range []float64{0.01, 0.7, 30, math.Inf(1)} {
			k := kernels.Wendland{Smoothness: smoothness, Supports: []float64{support}}
			for _, base := range []measure.Base{measure.UnitUniform, measure.StandardNormal} {
				for _, x := range []float64{-2.5, -0.3, 0, 0.4, 1.005} {
					want := piecewiseMean(base, func(y float64) float64 { return between(k, x, y) }, x-support, x, x+support)
					if got := k.AxisMean(0, base, x); !(math.Abs(got-want) < 1e-13) {
						t.Errorf("%v under %v at %v: %v, want %v", k, base, x, got, want)
					}
				}
				want := piecewiseMean(base, func(x float64) float64 { return k.AxisMean(0, base, x) }, support, 1-support)
				if got := k.AxisIntegral(0, base); !(math.Abs(got-want) < 1e-13) {
					t.Errorf("%v under %v: integral %v, want %v", k, base, got, want)
				}
			}
		}
	}
}

func TestWendlandStandInHasTheSameArea(t *testing.T) {
	for _, family := range kernels.Families() {
		k := kernels.Product{Family: family, Lengthscales: []float64{0.01}}
		if got, want := k.Wendland().AxisMean(0, measure.UnitUniform, 0.5), k.AxisMean(0, measure.UnitUniform, 0.5); !(math.Abs(got/want-1) < 1e-12) {
			t.Errorf("%v: %v, want %v", family, got, want)
		}
	}
}

func TestSparseGramMatchesTheDenseOne(t *testing.T) {
	x := points.Take(points.NewIID(3, 1), 0, 700)
	x.SetRow(1, x.RawRowView(0))
	for smoothness := range 4 {
		k := kernels.Wendland{Smoothness: smoothness, Supports: []float64{0.5, math.Inf(1), 2}}.Narrowed(x, 40)
		gram, err := k.SparseGram(t.Context(), x, 700*50)
		if err != nil {
			t.Fatal(err)
		}
		if !mat.Equal(gram.ToDense(), kernels.Cross(k, x, x)) || gram.NNZ() < 700*30 {
			t.Errorf("%v: the matrices differ, or %d entries are too few", k, gram.NNZ())
		}
		if _, err := k.SparseGram(t.Context(), x, gram.NNZ()-1); !errors.Is(err, kernels.ErrTooDense) {
			t.Errorf("too little room gave %v", err)
		}
	}
}

func TestPeriodicSobolevMatchesItsFourierSeries(t *testing.T) {
	for order := 1; order <= kernels.MaxSobolevOrder; order++ {
		k := kernels.PeriodicSobolev{Order: order}
		for _, x := range []float64{-1.3, 0.21, 0.5, 0.93} {
			want := 1.0
			for m := 20000.0; m > 0; m-- {
				want += 2 * math.Cos(2*math.Pi*m*(x-0.1)) / math.Pow(m, float64(2*order))
			}
			if got := between(k, x, 0.1); !(math.Abs(got-want) < 1e-13+math.Pow(5000, float64(-2*order))) {
				t.Errorf("%v at %v: %v, want %v", k, x, got, want)
			}
			var kinks []float64
			for shift := -12.0; shift < 13; shift++ {
				kinks = append(kinks, x+shift)
			}
			for _, base := range []measure.Base{measure.UnitUniform, measure.StandardNormal} {
				want := piecewiseMean(base, func(y float64) float64 { return between(k, x, y) }, kinks...)
				if got := k.AxisMean(0, base, x); !(math.Abs(got-want) < 1e-13) {
					t.Errorf("%v under %v at %v: mean %v, want %v", k, base, x, got, want)
				}
			}
		}
	}
}
