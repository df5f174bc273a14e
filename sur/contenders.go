package sur

import (
	"context"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/points"
)

// contenders are points that might hold the optimum.
type contenders struct {
	belief  *Belief
	leaders *mat.Dense // the optimum of the mean, then the best nodes
	pool    *mat.Dense // points all over the box, then clouds round the leaders
	scores  []float64  // the log of the pool's expected improvements
}

const (
	globalPool = 1024
	localPool  = 512
)

func (s sense) contenders(b *Belief) contenders {
	means := s.of(b.mean(b.Nodes()))
	order := descending(means)
	c := contenders{belief: b}
	peak := s.peak(b, b.Nodes(), 1)
	c.leaders = blas.Stack(asRow(peak), blas.Pick(b.Nodes(), order[:min(len(order), 8)]))

	// Half of the clouds surround the peak. Their radii are log-uniform, from 0.003 to 1 lengthscale.
	centres := blas.Stack(asRow(peak), blas.Pick(b.Nodes(), b.apart(b.Nodes(), order, 6)))
	random, scales := rand.New(rand.NewPCG(b.seed, points.Split(seedClouds))), b.scales()
	clouds := mat.NewDense(localPool, len(scales), nil)
	for i := range localPool {
		centre := centres.RawRowView(i % 2 * (1 + i/2%(centres.RawMatrix().Rows-1)))
		radius := math.Pow(0.003, random.Float64()*random.Float64()) / math.Sqrt(float64(len(scales)))
		for a, scale := range scales {
			clouds.Set(i, a, centre[a]+radius*scale*random.NormFloat64())
		}
	}
	c.pool = b.space.clamp(blas.Stack(b.space.sample(globalPool, points.Split(b.seed, seedPool)), clouds, asRow(peak)))
	c.scores = b.apply(s.over(means[order[0]], logImprovement), c.pool)
	return c
}

// peak returns the optimum of the posterior mean, by climbs from the best of starts.
func (s sense) peak(b *Belief, starts *mat.Dense, climbs int) []float64 {
	// In this unit, a climb's tolerance is a millionth of the values' range.
	unit := max(floats.Max(b.values)-floats.Min(b.values), 1e-300) / 2000
	height := func(x *mat.Dense) []float64 {
		heights := b.mean(x)
		for i, m := range heights {
			heights[i] = float64(s) * (m - b.values[0]) / unit
		}
		return heights
	}
	summits, _ := b.maximise(context.Background(), height, starts, height(starts), climbs)
	return summits.RawRowView(0)
}

func (c contenders) global(n int) *mat.Dense { return blas.Rows(c.pool, 0, n) }

// draw returns the leaders, then n points of the pool, drawn without replacement
// in proportion to their expected improvement (by Gumbel's trick).
func (c contenders) draw(n int) *mat.Dense {
	keys := slices.Clone(c.scores)
	random := rand.New(rand.NewPCG(c.belief.seed, points.Split(seedDraws)))
	for i := range keys {
		keys[i] -= math.Log(random.ExpFloat64())
	}
	return distinct(blas.Stack(c.leaders, blas.Pick(c.pool, descending(keys)[:n])))
}

// distinct returns x without repeated rows.
func distinct(x *mat.Dense) *mat.Dense { return blas.Pick(x, distinctRows(x)) }

func distinctRows(x *mat.Dense) []int { return slices.Sorted(maps.Values(indexRows(x))) }
