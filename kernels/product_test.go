package kernels_test

import (
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/kernels"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/points"
)

func TestProductMeansMatchFortyDigitQuadrature(t *testing.T) {
	file, err := os.Open("testdata/embeddings.csv")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = file.Close() })
	rows, err := csv.NewReader(file).ReadAll()
	if err != nil || len(rows) < 200 {
		t.Fatalf("%d rows: %v", len(rows), err)
	}
	number := func(s string) float64 {
		v, err := strconv.ParseFloat(s, 64)
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
	worst := 0.0
	for _, row := range rows[1:] {
		family, err := kernels.ParseFamily(row[0])
		if err != nil {
			t.Fatal(err)
		}
		k := kernels.Product{Family: family, Lengthscales: []float64{number(row[2])}}
		base := map[string]measure.Base{"uniform": measure.UnitUniform, "normal": measure.StandardNormal}[row[1]]
		got := k.AxisIntegral(0, base)
		if row[3] != "" {
			got = k.AxisMean(0, base, number(row[3]))
		}
		relative := math.Abs(got/number(row[4]) - 1)
		if worst = max(worst, relative); !(relative < 1e-11) {
			t.Errorf("%v: got %v", row, got)
		}
	}
	t.Logf("largest relative error %.2g", worst)
}

// textbook is the kernel of one axis, from Rasmussen and Williams, section 4.2.
func textbook(f kernels.Family, r float64) float64 {
	s := math.Sqrt(2*float64(f)+1) * r
	return map[kernels.Family]float64{
		kernels.Matern12: math.Exp(-s),
		kernels.Matern32: (1 + s) * math.Exp(-s),
		kernels.Matern52: (1 + s + s*s/3) * math.Exp(-s),
		kernels.Matern72: (1 + s + 2*s*s/5 + s*s*s/15) * math.Exp(-s),
		kernels.Gaussian: math.Exp(-r * r / 2),
	}[f]
}

func TestProductGramAndCrossMatchTheFormula(t *testing.T) {
	for _, family := range kernels.Families() {
		for _, dim := range []int{1, 3, 40} {
			const n = 300
			x := points.Take(points.NewIID(dim, 1), 0, n)
			k := kernels.Product{Family: family}
			for a := range dim {
				k.Lengthscales = append(k.Lengthscales, 0.3+0.2*float64(a))
			}
			if dim > 1 {
				k.Lengthscales[1] = math.Inf(1)
			}
			gram, cross := mat.NewSymDense(n, nil), kernels.Cross(k, x, x)
			kernels.Gram(gram, k, x)
			for i := 0; i < n; i += 13 {
				for j := 0; j < n; j += 7 {
					want := 1.0
					for a, lengthscale := range k.Lengthscales {
						want *= textbook(family, math.Abs(x.At(i, a)-x.At(j, a))/lengthscale)
					}
					if !(math.Abs(gram.At(i, j)-want)+math.Abs(cross.At(i, j)-want) < 1e-13) {
						t.Fatalf("%v (%d, %d): Gram %v, Cross %v, want %v", k, i, j, gram.At(i, j), cross.At(i, j), want)
					}
				}
			}
		}
	}
}

func BenchmarkGram(b *testing.B) {
	for _, family := range []kernels.Family{kernels.Gaussian, kernels.Matern52} {
		for _, dim := range []int{1, 4, 31, 32, 128} {
			b.Run(fmt.Sprintf("%v/d=%d", family, dim), func(b *testing.B) {
				x, gram := points.Take(points.NewIID(dim, 1), 0, 1024), mat.NewSymDense(1024, nil)
				k := kernels.Product{Family: family, Lengthscales: slices.Repeat([]float64{2}, dim)}
				for b.Loop() {
					kernels.Gram(gram, k, x)
				}
			})
		}
	}
}

func Example() {
	k := kernels.Product{Family: kernels.Matern32, Lengthscales: []float64{1}}
	nodes := mat.NewDense(2, 1, []float64{0, 1})
	fmt.Printf("%.4f\n", kernels.Cross(k, nodes, nodes).RawRowView(0))
	fmt.Printf("%.4f\n", kernels.Means(k, nodes, []measure.Base{measure.StandardNormal}))
	// Output:
	// [1.0000 0.4834]
	// [0.6356 0.4914]
}
