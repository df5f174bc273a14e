package gp

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/kernels"
	"github.com/nestquad/nestquad/measure"
)

func TestPolynomialsAreOrthonormal(t *testing.T) {
	basis := TotalDegree(mixedBases, 2)
	x, _ := sample(1<<16, mixedBases, wave)
	values := evaluate(basis, x)
	var gram mat.Dense
	gram.Mul(values.T(), values)
	gram.Scale(1./(1<<16), &gram)
	if identity := mat.NewDiagDense(6, slices.Repeat([]float64{1}, 6)); !mat.EqualApprox(&gram, identity, 0.01) {
		t.Errorf("Gram matrix\n%.3f", mat.Formatted(&gram))
	}
}

func TestSelectTrendRecoversASparsePolynomial(t *testing.T) {
	bases := slices.Repeat([]measure.Base{measure.StandardNormal}, 12)
	x, y := sample(200, bases, func(x []float64) float64 { return 1e9 + x[0]*x[5]*x[7] + 2*x[3]*x[3]*x[11]*x[11] + x[3] })
	trend := must(SelectTrend(t.Context(), x, y.RawMatrix().Data, nil, bases, TrendOptions{}))
	if got := trend.Fit(y).Integral(bases)[0]; !(math.Abs(got-1e9-2) < 1e-5) {
		t.Errorf("mean %v with %d terms, want 1e9 + 2", got, trend.Basis.Len())
	}
}

func TestSelectTrendFindsLittleInNoise(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	x, y := sample(500, slices.Repeat(mixedBases, 4), func([]float64) float64 { return random.NormFloat64() })
	if terms := must(SelectTrend(t.Context(), x, y.RawMatrix().Data, nil, slices.Repeat(mixedBases, 4), TrendOptions{})).Basis.Len(); terms > 2 {
		t.Errorf("%d terms", terms)
	}
}

func TestChooseLeavesOutAxes(t *testing.T) {
	x, y := sample(100, slices.Repeat(mixedBases, 2), func(x []float64) float64 { return math.Abs(x[1]) })
	for _, search := range []Search{{Prune: true}, {Axes: []int{1}}} {
		got := must(Choose(t.Context(), x, y, search)).Kernel.(kernels.Product).Lengthscales
		if !math.IsInf(min(got[0], got[2], got[3]), 1) || math.IsInf(got[1], 1) {
			t.Errorf("%+v: lengthscales %v", search, got)
		}
	}
}

func ExampleFit() {
	x, y := mat.NewDense(9, 1, nil), mat.NewDense(9, 1, nil)
	for i := range 9 {
		x.Set(i, 0, float64(i)/8)
		y.Set(i, 0, math.Sin(3*x.At(i, 0)))
	}
	posterior, err := Fit(context.Background(), x, y, Search{}, Solver{})
	if err != nil {
		panic(err)
	}
	fmt.Printf("%.4f, exactly %.4f\n", posterior.Mean.Integral([]measure.Base{measure.UnitUniform})[0], (1-math.Cos(3))/3)
	// Output: 0.6633, exactly 0.6633
}
