package points

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// MaxLatticePoints is the most points that a Lattice may have.
const MaxLatticePoints = 1 << 24

// A Lattice is the randomly shifted rank-1 lattice {i·z/n + shift}. Each point
// is uniform, and the sequence repeats after n points: use all n.
type Lattice struct {
	n         int64
	generator []int64
	// The shift along an axis is (cell + offset)/n.
	cells   []int64
	offsets []float64
}

// NewLattice returns a lattice of n points. Its generator z is found component
// by component (Sloan and Reztsov 2002) and does not depend on the seed. It
// panics unless n is from 1 to MaxLatticePoints.
func NewLattice(n, dim int, seed uint64) Lattice {
	if n < 1 || n > MaxLatticePoints {
		panic(fmt.Sprintf("points: a lattice has from 1 to %d points, not %d", MaxLatticePoints, n))
	}
	return Lattice{n: int64(n), generator: searchGenerator(n, dim)}.Shifted(seed)
}

// Shifted returns the same lattice under another shift, without a new search.
func (l Lattice) Shifted(seed uint64) Lattice {
	random := rand.New(rand.NewPCG(Split(seed), 0))
	l.cells, l.offsets = make([]int64, l.Dim()), make([]float64, l.Dim())
	for a := range l.cells {
		// The offset is coarse enough that no point rounds to 0 or 1.
		l.cells[a], l.offsets[a] = random.Int64N(l.n), (float64(random.IntN(1<<26))+0.5)/(1<<26)
	}
	return l
}

// Dim implements Sequence.
func (l Lattice) Dim() int { return len(l.generator) }

// Fill implements Sequence.
func (l Lattice) Fill(dst *mat.Dense, from int) {
	for i := range dst.RawMatrix().Rows {
		row, index := dst.RawRowView(i), int64(from+i)%l.n
		for a, z := range l.generator {
			row[a] = (float64((index*z+l.cells[a])%l.n) + l.offsets[a]) / float64(l.n)
		}
	}
}

// searchWork bounds the operations spent on one component. Past it, a random
// subset of the candidates is tried, which keeps the rate of convergence.
const searchWork = 1 << 25

// searchGenerator takes for each axis in turn the z that minimises the worst-case
// error for the kernel Π_a (1 + γ·2π²·B₂({x_a − y_a})). The weight γ = 1/dim
// favours projections on a few axes, where integrands vary most.
func searchGenerator(n, dim int) []int64 {
	var candidates []int
	for z := 1; z <= max(1, n/2); z++ { // z and n − z give mirror images
		if coprime(z, n) {
			candidates = append(candidates, z)
		}
	}
	kernel := make([]float64, n)
	for i := range kernel {
		x := float64(i) / float64(n)
		kernel[i] = 2 * math.Pi * math.Pi * (x*x - x + 1./6) / float64(dim)
	}
	// products[i] is the kernel of the axes so far between points 0 and i, or n − i.
	products := slices.Repeat([]float64{1}, (n+1)/2)
	random, generator := rand.New(rand.NewPCG(1, 1)), make([]int64, dim)
	tried := candidates[:min(len(candidates), max(16, searchWork/len(products)))]
	for a := range generator {
		best, least := 1, math.Inf(1)
		for j := 0; a > 0 && j < len(tried); j++ {
			other := j + random.IntN(len(candidates)-j)
			candidates[j], candidates[other] = candidates[other], candidates[j]
			if sum := correlate(products, kernel, tried[j]); sum < least {
				best, least = tried[j], sum
			}
		}
		generator[a] = int64(best)
		for i := range products {
			products[i] *= 1 + kernel[int64(i)*generator[a]%int64(n)]
		}
	}
	return generator
}

// correlate is Σ_i products[i]·kernel[i·z mod n].
func correlate(products, kernel []float64, z int) (sum float64) {
	index := 0
	for _, p := range products {
		sum += p * kernel[index]
		index += z - len(kernel)
		index += len(kernel) & (index >> 63) // a branch here would be mispredicted
	}
	return sum
}

func coprime(a, b int) bool {
	for b != 0 {
		a, b = b, a%b
	}
	return a == 1
}
