package points

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
)

func TestLatticeHasOnePointInEachSliceOfEveryAxis(t *testing.T) {
	for _, n := range []int{1, 2, 6, 64, 251} {
		lattice := NewLattice(n, 5, 3)
		x := Take(lattice, 0, n)
		for a := range 5 {
			for i, v := range slices.Sorted(slices.Values(mat.Col(nil, a, x))) {
				if !(v > float64(i)/float64(n) && v < float64(i+1)/float64(n)) {
					t.Fatalf("n = %d, axis %d: point %d is at %v", n, a, i, v)
				}
			}
		}
		if !mat.Equal(x, Take(lattice, n, n)) || mat.Equal(x, Take(lattice.Shifted(4), 0, n)) {
			t.Errorf("n = %d: it must repeat after n points, and move with the seed", n)
		}
	}
}

// In two dimensions the best lattices are Fibonacci's.
func TestLatticeSearchFindsFibonacci(t *testing.T) {
	if z := NewLattice(987, 2, 1).generator; !slices.Equal(z, []int64{1, 377}) {
		t.Errorf("got the generator %v", z)
	}
}

func TestLatticeIntegratesPeriodicFunctionsFarBetterThanChance(t *testing.T) {
	const n, dim = 4093, 6
	x, mean := Take(NewLattice(n, dim, 1), 0, n), 0.0
	for i := range n {
		product := 1.0
		for _, v := range x.RawRowView(i) {
			product *= 0.5 + 15*v*v*(1-v)*(1-v)
		}
		mean += product / n
	}
	if !(math.Abs(mean-1) < 3e-4) { // independent points would be off by 0.013
		t.Errorf("got %v, want 1", mean)
	}
}
