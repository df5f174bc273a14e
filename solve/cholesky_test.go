package solve_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/solve"
)

// gaussianGram assembles exp(−(x_i − x_j)²).
func gaussianGram(x []float64) func(*mat.SymDense) {
	return func(k *mat.SymDense) {
		for i, a := range x {
			for j, b := range x[:i+1] {
				k.SetSym(j, i, math.Exp(-(a-b)*(a-b)))
			}
		}
	}
}

func TestCholeskyMatchesTheExplicitInverse(t *testing.T) {
	const n = 210
	x := floats.Span(make([]float64, n), 0, 100)
	var c solve.Cholesky
	if err := c.Factor(t.Context(), gaussianGram(x), slices.Repeat([]float64{0.01}, n)); err != nil || c.Jitter() != 0 {
		t.Fatalf("error %v, jitter %v", err, c.Jitter())
	}
	a := mat.NewSymDense(n, nil)
	gaussianGram(x)(a)
	for i := range n {
		a.SetSym(i, i, 1.01)
	}
	var inverse mat.Dense
	if err := inverse.Inverse(a); err != nil {
		t.Fatal(err)
	}
	if want, _ := mat.LogDet(a); !(math.Abs(c.LogDet()-want) < 1e-9) {
		t.Errorf("log det %v, want %v", c.LogDet(), want)
	}
	for i, got := range c.InverseDiagonal() {
		if !(math.Abs(got-inverse.At(i, i)) < 1e-9) {
			t.Fatalf("inverse diagonal %d: %v, want %v", i, got, inverse.At(i, i))
		}
	}
}

func TestCholeskyCopesWithRepeatedAndCrowdedNodes(t *testing.T) {
	for name, x := range map[string][]float64{
		"repeated": {0, 1, 1, 1, 2, 0},
		"crowded":  floats.Span(make([]float64, 400), 0, 1),
	} {
		var c solve.Cholesky
		if err := c.Factor(t.Context(), gaussianGram(x), make([]float64, len(x))); err != nil || !(c.Jitter() > 0 && c.Jitter() < 1e-9) {
			t.Fatalf("%s: error %v, jitter %v", name, err, c.Jitter())
		}
		y, k := mat.NewDense(len(x), 1, nil), mat.NewSymDense(len(x), nil)
		y.Apply(func(i, _ int, _ float64) float64 { return math.Sin(x[i]) }, y)
		solution := mat.DenseCopyOf(y)
		if err := c.Solve(solution); err != nil {
			t.Fatal(err)
		}
		gaussianGram(x)(k)
		var fitted mat.Dense
		if fitted.Mul(k, solution); !mat.EqualApprox(&fitted, y, 1e-6) {
			t.Errorf("%s: the solution does not reproduce the data", name)
		}
	}
}

func TestCholeskyRefusesWhatIsNoGramMatrix(t *testing.T) {
	for _, entry := range []float64{2, math.NaN(), math.Inf(1)} {
		var c solve.Cholesky
		err := c.Factor(t.Context(), func(k *mat.SymDense) { k.CopySym(mat.NewSymDense(2, []float64{1, entry, entry, 1})) }, []float64{0, 0})
		if !errors.Is(err, solve.ErrIndefinite) {
			t.Errorf("an entry of %v gave %v", entry, err)
		}
	}
}

func ExampleCholesky() {
	var c solve.Cholesky
	k := mat.NewSymDense(2, []float64{2, 1, 1, 2})
	if err := c.Factor(context.Background(), func(dst *mat.SymDense) { dst.CopySym(k) }, []float64{1, 1}); err != nil {
		panic(err)
	}
	b := mat.NewDense(2, 1, []float64{5, 7})
	if err := c.Solve(b); err != nil {
		panic(err)
	}
	fmt.Printf("%.3f, jitter %v\n", b.RawMatrix().Data, c.Jitter())
	// Output: [1.000 2.000], jitter 0
}
