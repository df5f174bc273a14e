package native

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"
)

func TestExpIsWithinTwoUnitsInTheLastPlace(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	x := []float64{0, -708, 709, 1e-300}
	for range 20000 {
		x = append(x, (2*random.Float64()-1)*math.Pow(700, random.Float64()))
	}
	for name, f := range map[string]func([]float64){"this build": Exp, "Go twin": expGo} {
		got := slices.Clone(x)
		f(got)
		for i, v := range x {
			if want := math.Exp(v); !(math.Abs(got[i]/want-1) <= 2*0x1p-52) {
				t.Fatalf("%s: exp(%v) = %v, want %v", name, v, got[i], want)
			}
		}
		edges := []float64{-709, math.Inf(-1), 710, math.Inf(1), math.NaN()}
		if f(edges); !floats.Same(edges, []float64{0, 0, math.Inf(1), math.Inf(1), math.NaN()}) {
			t.Errorf("%s: out of range gave %v", name, edges)
		}
	}
}

func TestPairLoopsMatchTheirTwins(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		shape := Shape(rapid.IntRange(0, int(Gaussian)).Draw(t, "shape"))
		p := Pairs{Rows: rapid.IntRange(1, 5).Draw(t, "rows"), Cols: rapid.IntRange(1, 600).Draw(t, "cols"), Dim: rapid.IntRange(1, 50).Draw(t, "dim")}
		p.Stride, p.YStride = p.Cols+3, p.Cols+1
		scale := math.Pow(10, float64(rapid.IntRange(-3, 9).Draw(t, "log scale")))
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		draw := func(n int) []float64 {
			values := make([]float64, n)
			for i := range values {
				values[i] = scale * random.NormFloat64()
			}
			return values
		}
		p.X, p.Y, p.Matrix = draw(p.Rows*p.Dim), draw(p.Dim*p.YStride), draw(p.Rows*p.Stride)
		twin := p
		twin.Matrix = slices.Clone(p.Matrix)
		Product(shape, p)
		productGo(shape, twin)
		if floats.HasNaN(p.Matrix) || !floats.EqualApprox(p.Matrix, twin.Matrix, 1e-13) {
			t.Fatal("the kernel values differ")
		}
		slopes, twinSlopes := make([]float64, p.Dim), make([]float64, p.Dim)
		LogSlopes(slopes, shape, p)
		logSlopesGo(twinSlopes, shape, p)
		if !floats.EqualApprox(slopes, twinSlopes, 1e-11) {
			t.Fatalf("slopes %v, twin %v", slopes, twinSlopes)
		}
	})
}

func ExampleExp() {
	x := []float64{0, 1, -1000}
	Exp(x)
	fmt.Printf("%.6f\n", x)
	// Output: [1.000000 2.718282 0.000000]
}
