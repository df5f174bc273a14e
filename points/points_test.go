package points

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
	"pgregory.net/rapid"
)

var sequences = map[string]func(dim int, seed uint64) Sequence{
	"iid":   func(dim int, seed uint64) Sequence { return NewIID(dim, seed) },
	"sobol": func(dim int, seed uint64) Sequence { return NewSobol(dim, seed) },
}

func TestAPointDependsOnlyOnSeedAndIndex(t *testing.T) {
	for _, sequence := range sequences {
		rapid.Check(t, func(t *rapid.T) {
			dim, seed := rapid.IntRange(1, 5).Draw(t, "dim"), rapid.Uint64().Draw(t, "seed")
			from, skip := rapid.IntRange(0, 1<<30).Draw(t, "from"), rapid.IntRange(0, 599).Draw(t, "skip")
			whole := Take(sequence(dim, seed), from, 600)
			part := mat.NewDense(600-skip, dim+2, nil).Slice(0, 600-skip, 1, dim+1).(*mat.Dense)
			sequence(dim, seed).Fill(part, from+skip)
			if !mat.Equal(part, whole.Slice(skip, 600, 0, dim)) || mat.Equal(whole, Take(sequence(dim, seed+1), from, 600)) {
				t.Fatal("a block differs from the whole, or the seed makes no difference")
			}
		})
	}
}

func TestPointsAvoidTheEdges(t *testing.T) {
	if low, high := toUnit(0), toUnit(math.MaxUint64); low <= 0 || high >= 1 || low != 1-high {
		t.Errorf("points range from %v to %v", low, high)
	}
}

// uniformity is the p-value of the χ² test that counts are equally likely.
func uniformity(counts []float64) float64 {
	expected := slices.Repeat([]float64{stat.Mean(counts, nil)}, len(counts))
	return distuv.ChiSquared{K: float64(len(counts) - 1)}.Survival(stat.ChiSquare(counts, expected))
}

func TestEachPointIsUniformOverSeeds(t *testing.T) {
	for name, sequence := range sequences {
		for _, index := range []int{0, 1, 777} {
			coarse, fine := make([]float64, 64), make([]float64, 64)
			for seed := range uint64(6400) {
				p := Take(sequence(2, seed), index, 1).RawRowView(0)
				coarse[8*int(8*p[0])+int(8*p[1])]++
				fine[int(0x1p40*p[1])%64]++
			}
			if p := min(uniformity(coarse), uniformity(fine)); p < 1e-4 {
				t.Errorf("%s, point %d: p = %v", name, index, p)
			}
		}
	}
}

func TestSuccessiveIIDValuesAreIndependent(t *testing.T) {
	values, counts := Take(NewIID(3, 1), 0, 20000).RawMatrix().Data, make([]float64, 256)
	for pair := range slices.Chunk(values, 2) {
		counts[16*int(16*pair[0])+int(16*pair[1])]++
	}
	if p := uniformity(counts); p < 1e-4 || p > 1-1e-4 {
		t.Errorf("p = %v", p)
	}
}

func TestSplitGivesDistinctSeeds(t *testing.T) {
	seen := map[uint64]bool{}
	for seed := range 20 {
		seen[Split(uint64(seed))] = true
		for a := range 20 {
			seen[Split(uint64(seed), a)] = true
			for b := range 20 {
				seen[Split(uint64(seed), a, b)] = true
			}
		}
	}
	if want := 20 * (1 + 20*21); len(seen) != want {
		t.Errorf("%d distinct seeds from %d lists of labels", len(seen), want)
	}
}

// The figures are 2^20 times points of scipy.stats.qmc.Sobol(1111, scramble=False).
func TestDirectionNumbersAreJoeAndKuos(t *testing.T) {
	axes := []int{0, 1, 2, 3, 9, 99, 500, 1110}
	for index, want := range map[int][]uint64{
		5:      {917504, 917504, 131072, 393216, 131072, 393216, 917504, 393216},
		1000:   {230400, 101376, 543744, 709632, 72704, 195584, 760832, 388096},
		700001: {567807, 865809, 610043, 617101, 167085, 908803, 964397, 772615},
	} {
		for k, axis := range axes {
			var digits uint64
			for bit, direction := range directionTable()[axis]() {
				digits ^= direction * uint64((index^index>>1)>>bit&1)
			}
			if got := bits.Reverse64(digits) >> 44; got != want[k] {
				t.Errorf("point %d, axis %d: got %d, want %d", index, axis, got, want[k])
			}
		}
	}
}

func TestAlignedBlocksAreNets(t *testing.T) {
	const m, n = 8, 1 << 8
	for _, from := range []int{0, 5 * n} {
		x := Take(NewSobol(MaxSobolDim, 3), from, n)
		distinct := func(cell func(p []float64) int) bool {
			var taken [n]bool
			for i := range n {
				taken[cell(x.RawRowView(i))] = true
			}
			return !slices.Contains(taken[:], false)
		}
		for j := range MaxSobolDim {
			if !distinct(func(p []float64) int { return int(n * p[j]) }) {
				t.Fatalf("axis %d is not stratified", j)
			}
		}
		for k := range m + 1 { // the first two axes are a (0, m, 2)-net
			if !distinct(func(p []float64) int { return int(math.Ldexp(p[0], k))<<(m-k) + int(math.Ldexp(p[1], m-k)) }) {
				t.Errorf("boxes of width 2^-%d do not hold one point each", k)
			}
		}
	}
}

// Under Owen's scramble one axis is a stratified sample, so the mean of x has
// variance 1/(12n³), with normal errors. A digital shift gives only 1/(12n²),
// and a linear scramble the right variance with heavy tails.
func TestScramblingAttainsOwensVariance(t *testing.T) {
	const seeds = 400
	for _, n := range []int{16, 256, 4096} {
		errs := make([]float64, seeds)
		for seed := range errs {
			errs[seed] = (stat.Mean(mat.Col(nil, 1, Take(NewSobol(2, uint64(seed)), 0, n)), nil) - 0.5) * math.Sqrt(12*math.Pow(float64(n), 3))
		}
		if mean, variance := stat.MeanVariance(errs, nil); math.Abs(mean) > 0.2 || math.Abs(variance-1) > 0.25 || math.Abs(stat.ExKurtosis(errs, nil)) > 1 {
			t.Errorf("n = %d: scaled errors have mean %v, variance %v and excess kurtosis %v", n, mean, variance, stat.ExKurtosis(errs, nil))
		}
	}
}

func TestSmoothIntegrandsConvergeAtOwensRate(t *testing.T) {
	var logN, logError []float64
	for n := 256; n <= 16384; n *= 4 {
		squares := 0.0
		for seed := range uint64(32) {
			x, mean := Take(NewSobol(2, seed), 0, n), 0.0
			for i := range n {
				mean += x.At(i, 0) * math.Exp(x.At(i, 0)*x.At(i, 1)) / float64(n)
			}
			miss := mean - (math.E - 2)
			squares += miss * miss
		}
		logN, logError = append(logN, math.Log(float64(n))), append(logError, math.Log(squares)/2)
	}
	if _, slope := stat.LinearRegression(logN, logError, nil, false); slope > -1.35 {
		t.Errorf("the error falls as n^%.2f", slope)
	}
}

func BenchmarkFill(b *testing.B) {
	for name, sequence := range sequences {
		b.Run(name, func(b *testing.B) {
			s, dst := sequence(16, 1), mat.NewDense(4096, 16, nil)
			for b.Loop() {
				s.Fill(dst, 0)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*4096*16), "ns/value")
		})
	}
}

// Whatever the seed, four Sobol points put one in each quarter of an axis.
func ExampleNewSobol() {
	var quarters []int
	for _, x := range mat.Col(nil, 0, Take(NewSobol(3, 1), 0, 4)) {
		quarters = append(quarters, int(4*x))
	}
	slices.Sort(quarters)
	fmt.Println(quarters)
	// Output: [0 1 2 3]
}
