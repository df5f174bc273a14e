package leverage

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/internal/systematic"
	"github.com/nestquad/nestquad/kernels"
	"github.com/nestquad/nestquad/solve"
)

// MaxExact is the most nodes that ExactScores takes, and the most that any
// dense step of this package factors: 2 GiB.
const MaxExact = 1 << 14

func checkLambda(lambda float64) error {
	if !(lambda > 0) || math.IsInf(lambda, 0) {
		return nestquad.BadInput("λ must be positive and finite; got %g", lambda)
	}
	return nil
}

func checkNodes(x *mat.Dense) error {
	if x == nil || x.IsEmpty() {
		return nestquad.BadInput("there are no nodes")
	}
	if total := mat.Sum(x); math.IsNaN(total) || math.IsInf(total, 0) {
		return nestquad.BadInput("the nodes must be finite")
	}
	return nil
}

// ExactScores returns the ridge leverage scores of the rows of x: the diagonal
// of K(K + nλI)⁻¹. Their sum is the degrees of freedom d(λ). It takes O(n³) time.
func ExactScores(ctx context.Context, k kernels.Kernel, x *mat.Dense, lambda float64) ([]float64, error) {
	if err := cmp.Or(checkLambda(lambda), checkNodes(x)); err != nil {
		return nil, err
	}
	n := x.RawMatrix().Rows
	ridge := float64(n) * lambda
	system, err := factor(ctx, k, x, slices.Repeat([]float64{ridge}, n))
	if err != nil {
		return nil, err
	}
	scores := solve.WithContext(ctx, system).InverseDiagonal()
	for i, v := range scores {
		scores[i] = max(0, 1-(ridge+system.Jitter())*v)
	}
	return scores, ctx.Err()
}

// factor returns the dense system K + diag(d) at the rows of x.
func factor(ctx context.Context, k kernels.Kernel, x *mat.Dense, d []float64) (*solve.Cholesky, error) {
	if len(d) > MaxExact {
		return nil, nestquad.BadInput("this needs a dense solve of %d nodes, and the limit is %d; take fewer nodes or a larger λ", len(d), MaxExact)
	}
	system := new(solve.Cholesky)
	return system, system.Factor(ctx, func(gram *mat.SymDense) { kernels.Gram(gram, k, x) }, d)
}

// Scores approximates ExactScores in O(n·d(λ)²) time, by the recursive sampling
// of Musco and Musco (2017). Scores are within a factor of about two of the exact ones.
func Scores(ctx context.Context, k kernels.Kernel, x *mat.Dense, lambda float64, seed uint64) ([]float64, error) {
	if err := cmp.Or(checkLambda(lambda), checkNodes(x)); err != nil {
		return nil, err
	}
	return recursiveScores(ctx, k, x, float64(x.RawMatrix().Rows)*lambda, math.MaxInt, seed)
}

// oversampling is the number of centres for each degree of freedom.
const oversampling = 8

// recursiveScores scores ever larger random subsets, each twice the last, with
// at most the given number of centres drawn by the scores of the one before.
func recursiveScores(ctx context.Context, k kernels.Kernel, x *mat.Dense, ridge float64, most int, seed uint64) ([]float64, error) {
	n, random := x.RawMatrix().Rows, rand.New(rand.NewPCG(seed, 2))
	order := random.Perm(n)
	shuffled := blas.Pick(x, order)
	halvings := 0
	for n>>halvings > 256 {
		halvings++
	}
	scores := slices.Repeat([]float64{1}, n>>halvings)
	// The whole set is scored twice, so that every node has had its chance to be a centre.
	for halvings--; halvings >= -1; halvings-- {
		size := n >> max(0, halvings)
		// The last subset's scores, at this size, sum to about the degrees of freedom.
		centres, chances := systematic.Draw(scores, min(most, max(256, int(oversampling*floats.Sum(scores)))), random)
		floats.Scale(float64(len(scores))/float64(size), chances)
		var err error
		if scores, err = sampledScores(ctx, k, blas.Rows(shuffled, 0, size), centres, chances, ridge); err != nil {
			return nil, err
		}
	}
	unshuffled := make([]float64, n)
	for j, i := range order {
		unshuffled[i] = scores[j]
	}
	return unshuffled, nil
}

// sampledScores estimates every score from centres that were drawn with the
// given chances. With v the posterior variance at a node given the other nodes,
// its score is v/(v + ridge); the centres, with noise ridge·chance, stand in for those.
func sampledScores(ctx context.Context, k kernels.Kernel, x *mat.Dense, centres []int, chances []float64, ridge float64) ([]float64, error) {
	floats.Scale(ridge, chances)
	points := blas.Pick(x, centres)
	system, err := factor(ctx, k, points, chances)
	if err != nil {
		return nil, err
	}
	scores, sections, divide := make([]float64, x.RawMatrix().Rows), k.Sections(points), system.RowWhitener()
	k.Diagonal(scores, x)
	blas.Tiles(len(scores), 256, func(from, to int) {
		if ctx.Err() != nil {
			return
		}
		block := blas.Borrow(to-from, len(centres))
		defer blas.Return(block)
		sections(block, blas.Rows(x, from, to), 0)
		divide.Solve(block)
		for i := range to - from {
			scores[from+i] -= floats.Dot(block.RawRowView(i), block.RawRowView(i))
		}
	})
	// A centre must not count itself among the others.
	for j, precision := range solve.WithContext(ctx, system).InverseDiagonal() {
		scores[centres[j]] = 1/precision - chances[j] - system.Jitter()
	}
	for i, variance := range scores {
		variance = max(variance, 0x1p-52*ridge)
		scores[i] = variance / (variance + ridge)
	}
	return scores, ctx.Err()
}

// scoresForRank returns scores at a ridge whose degrees of freedom suit o.
func scoresForRank(ctx context.Context, k kernels.Kernel, x *mat.Dense, o Options) ([]float64, error) {
	// What a pivoted factor of rank m leaves out, spread over m directions, is
	// about the m-th eigenvalue.
	o.Landmarks, o.MaxRank = Pivoted, max(1, o.MaxRank/2)
	pilot, err := NewNystrom(ctx, k, x, o)
	if err != nil {
		return nil, err
	}
	var first [1]float64
	k.Diagonal(first[:], blas.Rows(pilot.landmarks, 0, 1))
	ridge := max(pilot.Residual, roundingFloor*first[0]) * float64(x.RawMatrix().Rows) / float64(pilot.Len())
	return recursiveScores(ctx, k, x, ridge, min(MaxExact, 4*pilot.Len()), o.Seed)
}
