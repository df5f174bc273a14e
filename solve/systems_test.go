package solve_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/james-bowman/sparse"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/solve"
)

func tabulate(rows, cols int, entry func(i, j int) float64) *mat.Dense {
	m := mat.NewDense(rows, cols, nil)
	m.Apply(func(i, j int, _ float64) float64 { return entry(i, j) }, m)
	return m
}

// Every structured system must match the dense matrix that it stands for.
func TestStructuredSystemsMatchTheirMatrices(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	noise := func(int, int) float64 { return random.NormFloat64() }
	check := func(name string, k *mat.Dense, d []float64, diagonalTolerance float64) func(solve.System, error) {
		return func(s solve.System, err error) {
			t.Helper()
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			n := len(d)
			var a, inverse, want mat.Dense
			a.Add(k, mat.NewDiagDense(n, d))
			b := tabulate(n, 3, noise)
			b.SetCol(1, make([]float64, n))
			if err := errors.Join(inverse.Inverse(&a), want.Solve(&a, b), s.Solve(b)); err != nil || !mat.EqualApprox(b, &want, 1e-8) || s.Jitter() != 0 {
				t.Errorf("%s: the solution is wrong, or jitter %g was added: %v", name, s.Jitter(), err)
			}
			for i, got := range s.(solve.InverseDiagonal).InverseDiagonal() {
				if !(math.Abs(got/inverse.At(i, i)-1) < diagonalTolerance) {
					t.Fatalf("%s: entry %d of the inverse is %v, want %v", name, i, got, inverse.At(i, i))
				}
			}
			wantLogDet, _ := mat.LogDet(&a)
			if s, ok := s.(solve.LogDeterminant); ok && !(math.Abs(s.LogDet()-wantLogDet) < 1e-8) {
				t.Errorf("%s: log det %v, want %v", name, s.LogDet(), wantLogDet)
			}
		}
	}
	for _, n := range []int{2, 134, 390} { // 134 takes Bluestein's path
		even, uneven := slices.Repeat([]float64{0.1}, n), floats.Span(make([]float64, n), 0.05, 2)
		places := random.Perm(n)
		gap := func(i, j int) float64 { return math.Abs(float64(places[i] - places[j])) }

		f := tabulate(n, 40, noise)
		var outer mat.Dense
		outer.Mul(f, f.T())
		factor := solve.RowsOf(f, 40, func(dst, x *mat.Dense) { dst.Copy(x) })
		for _, factor.Keep = range []bool{false, true} {
			check("low rank", &outer, uneven, 1e-8)(solve.NewLowRank(t.Context(), factor, uneven))
		}

		times := tabulate(1, n, func(_, i int) float64 { return float64(places[i]) }).RawRowView(0)
		chain := func(gap float64) (a, q [4][4]float64) {
			a[0][0], q[0][0] = math.Exp(-gap/9), -math.Expm1(-2*gap/9)
			return a, q
		}
		check("Markov", tabulate(n, n, func(i, j int) float64 { return math.Exp(-gap(i, j) / 9) }), uneven, 1e-8)(solve.NewMarkov(chain, times, uneven))

		ring := func(gap float64) float64 { return math.Exp(30 * (math.Cos(2*math.Pi*gap/float64(n)) - 1)) }
		row := tabulate(1, n, func(_, j int) float64 { return ring(float64(j)) }).RawRowView(0)
		check("circulant", tabulate(n, n, func(i, j int) float64 { return ring(gap(i, j)) }), even, 1e-8)(solve.NewCirculant(row, places, 0.1))

		var slow, fast mat.SymDense
		slow.SymOuterK(1, tabulate(2, 3, noise))
		fast.SymOuterK(1, tabulate(n/2, 9, noise))
		k := tabulate(n, n, func(i, j int) float64 {
			return slow.At(places[i]/(n/2), places[j]/(n/2)) * fast.At(places[i]%(n/2), places[j]%(n/2))
		})
		check("Kronecker", k, even, 1e-8)(solve.NewKronecker(t.Context(), []*mat.SymDense{&slow, &fast}, places, 0.1))

		hat := tabulate(n, n, func(i, j int) float64 { return math.Pow(max(0, 1-gap(i, j)/12), 2) })
		var csr sparse.CSR
		csr.Clone(hat)
		check("sparse", hat, uneven, 0.01)(solve.NewSparse(t.Context(), &csr, uneven))
	}
}

// A penalty with fewer rows than columns leaves the last coefficient free.
func TestLowRankFitMinimisesThePenalisedResidual(t *testing.T) {
	f := tabulate(900, 3, func(i, j int) float64 { return math.Cos(float64(i * (2 - j))) })
	y, d := tabulate(900, 1, func(i, _ int) float64 { return 5 + math.Cos(float64(i)+0.3) }), slices.Repeat([]float64{4}, 900)
	factor := solve.RowsOf(f, 3, func(dst, x *mat.Dense) { dst.Copy(x) })
	factor.Penalty = mat.NewDense(2, 3, []float64{9, 0, 0, 0, 9, 0})
	s, err := solve.NewLowRank(t.Context(), factor, d)
	if err != nil {
		t.Fatal(err)
	}
	u, misfits := s.Fit(y)
	weights := s.Weights(blas.Column([]float64{0, 0, 1}))
	var stacked, target, want mat.Dense
	f.Scale(0.5, f)
	stacked.Stack(f, factor.Penalty)
	target.Stack(y, mat.NewDense(2, 1, nil))
	target.Scale(0.5, &target)
	if err := want.Solve(&stacked, &target); err != nil || !mat.EqualApprox(u, &want, 1e-12) {
		t.Errorf("coefficients %v, want %v: %v", u, want, err)
	}
	blas.AddProduct(&target, -1, &stacked, &want)
	if want := math.Pow(mat.Norm(&target, 2), 2); !(math.Abs(misfits[0]-want) < 1e-9 && math.Abs(mat.Sum(weights)-1) < 1e-13) {
		t.Errorf("misfit %v, want %v; the weights sum to %v", misfits[0], want, mat.Sum(weights))
	}
}
