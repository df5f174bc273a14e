package leverage

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	gonum "gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	lapack "gonum.org/v1/gonum/lapack/gonum"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/internal/systematic"
	"github.com/nestquad/nestquad/kernels"
)

// A grower adds landmarks in rounds.
type grower struct {
	*Nystrom
	Options
	x        *mat.Dense
	random   *rand.Rand
	diagonal []float64
	scores   []float64 // for Scored
	// residuals bounds the diagonal of K − FFᵀ from above: each entry is as of
	// its node's last survey, and landmarks only lower it.
	residuals []float64
	// The last round's rank, and the logarithm of its pool's mean excess.
	lastRank  int
	lastLevel float64
}

const (
	// roundingFloor, relative to the diagonal, is the least residual that can be measured.
	roundingFloor = 0x1p-46
	// slack is a hundred times rounding: a residual r allows rounding to be magnified r/slack times.
	slack      = 100 * 0x1p-52
	firstBlock = 24
)

// target is the residual at which node i needs no more landmarks.
func (g *grower) target(i int) float64 {
	target := g.Tolerance * min(1, 8*float64(g.Len()+1)/float64(len(g.diagonal)))
	if g.Ridge != nil {
		target *= g.Ridge[i]
	}
	return max(target, roundingFloor*g.diagonal[i], 0x1p-500)
}

func (g *grower) excess(i int) float64 { return g.residuals[i] / g.target(i) }

func (g *grower) grow(ctx context.Context) error {
	open := g.random.Perm(len(g.diagonal)) // the nodes that may be above their targets
	sample := slices.Clone(open[:min(len(open), 1024)])
	least, everyNode, exhausted := 0.0, true, false
	for {
		want, pool := g.block(), open
		size := max(1024, 6*want)
		relevel := everyNode
		if everyNode && !exhausted && g.nearlyFull() { // a wide sample sets the level instead
			everyNode, size = false, 4*size
		}
		if !everyNode && size < len(open) {
			start := g.random.IntN(len(open) - size)
			pool = open[start : start+size]
		}
		if err := g.survey(ctx, pool); err != nil {
			return err
		}
		if everyNode = len(pool) == len(open); everyNode {
			open = slices.DeleteFunc(open, func(i int) bool { return !(g.excess(i) > 1) })
			pool, least = open, g.leastPivot(open)
		} else if relevel {
			least = g.leastPivot(pool)
		}
		if g.Converged = len(open) == 0; g.Converged {
			break
		}
		pool = slices.DeleteFunc(slices.Clone(pool), func(i int) bool { return !(g.excess(i) > max(1, least)) })
		if exhausted = len(pool) == 0 && relevel; len(pool) == 0 {
			everyNode = true
			continue
		}
		if want == 0 || g.GiveUp && g.hopeless(pool) {
			break
		}
		candidates := g.candidates(pool, want)
		everyNode = g.extend(candidates, want, least) < want
	}
	if g.Len() == 0 { // the tolerance is so loose that any one landmark will do
		g.extend([]int{floats.MaxIdx(g.diagonal)}, 1, 0)
	}
	if err := g.survey(ctx, sample); err != nil {
		return err
	}
	for _, i := range sample {
		g.Residual += g.residuals[i] / float64(len(sample))
	}
	if !g.Converged { // from here on, rounding need only stay below what the factor misses
		g.divide = blas.NewRightSolver(g.u, g.Residual/slices.Max(g.diagonal)/slack)
	}
	return nil
}

// nearlyFull marks the ranks at which a survey of every node costs much and can
// change little. They start sooner when there is only a rank to reach.
func (g *grower) nearlyFull() bool {
	return 4*g.Len() > 3*g.MaxRank || g.Tolerance == 0 && 4*g.Len() > g.MaxRank
}

// hopeless extrapolates the last round's fall geometrically. That is optimistic,
// except while landmarks are still a lengthscale apart, so it waits a while.
func (g *grower) hopeless(pool []int) bool {
	level := 0.0
	for _, i := range pool {
		level += g.excess(i) / float64(len(pool))
	}
	level = math.Log(level)
	fall, added := g.lastLevel-level, g.Len()-g.lastRank
	if added < firstBlock && g.Len() > 0 { // too short a round to judge by
		return false
	}
	g.lastRank, g.lastLevel = g.Len(), level
	// A small pool is the last few nodes, which says nothing of the rate.
	return g.Len() >= g.MaxRank/5 && len(pool) >= 512 && fall*float64(g.MaxRank-g.Len()) < level*float64(added)
}

// block is how many landmarks the next round should add.
func (g *grower) block() int {
	room := g.MaxRank - g.Len()
	if g.Landmarks != Pivoted && g.Tolerance == 0 && g.MaxRank < len(g.diagonal) {
		return room // nothing is learnt between rounds
	}
	return min(max(firstBlock, g.Len()/2), room)
}

// leastPivot is the smallest excess that may make a landmark before every node
// is surveyed again. A pivot far below another node's residual would magnify
// rounding at that node.
func (g *grower) leastPivot(open []int) float64 {
	deepestFall := 1e4
	if g.Landmarks != Pivoted { // only as much as safety needs, to leave the choice alone
		deepestFall = 1e8
	}
	least := 0.5 // going a little past the target spares a last round for a few nodes
	for _, i := range open {
		least = max(least, g.excess(i)/deepestFall)
	}
	return least
}

// survey brings the residuals of the listed nodes up to date.
func (g *grower) survey(ctx context.Context, nodes []int) error {
	if g.Len() == 0 {
		return ctx.Err()
	}
	const rows, blocks = 256, 2
	return blas.Try(ctx, (len(nodes)+rows*blocks-1)/(rows*blocks), func(task int) error {
		buffer := blas.Borrow(rows, g.Len())
		defer blas.Return(buffer)
		for block := range slices.Chunk(nodes[task*rows*blocks:min(len(nodes), (task+1)*rows*blocks)], rows) {
			g.Fill(blas.Rows(buffer, 0, len(block)), blas.Pick(g.x, block))
			for j, i := range block {
				features := buffer.RawRowView(j)
				g.residuals[i] = max(0, min(g.residuals[i], g.diagonal[i]-floats.Dot(features, features)))
			}
		}
		return nil
	})
}

// candidates draws nodes of the pool that may give want more landmarks.
func (g *grower) candidates(pool []int, want int) []int {
	weights := make([]float64, len(pool))
	for j, i := range pool {
		switch g.Landmarks {
		case Pivoted:
			weights[j] = g.excess(i)
		case Scored:
			weights[j] = g.scores[i]
		default:
			weights[j] = 1
		}
	}
	if g.Landmarks == Pivoted { // close candidates explain one another, so draw spares
		want *= 2
	}
	chosen, _ := systematic.Draw(weights, want, g.random)
	for j := range chosen {
		chosen[j] = pool[chosen[j]]
	}
	return chosen
}

// extend makes landmarks of up to want candidates, largest excess first, for as
// long as that is above least. It returns how many.
func (g *grower) extend(candidates []int, want int, least float64) int {
	if len(candidates) == 0 {
		return 0
	}
	rank, size := g.Len(), len(candidates)
	points := blas.Pick(g.x, candidates)
	schur := kernels.Cross(g.kernel, points, points)
	var features *mat.Dense
	if rank > 0 {
		features = g.Features(points)
		blas64.Syrk(gonum.NoTrans, -1, features.RawMatrix(), 1, blas.Upper(schur))
	}
	scales, largest := make([]float64, size), 0.0
	for j, i := range candidates {
		scales[j] = 1 / math.Sqrt(g.target(i))
	}
	for j, scale := range scales {
		row := schur.RawRowView(j)[j:]
		floats.Mul(row, scales[j:])
		floats.Scale(scale, row)
		largest = max(largest, row[0])
	}
	pivots, added := make([]int, size), 0
	if largest > least {
		added, _ = lapack.Implementation{}.Dpstrf(gonum.Upper, size, schur.RawMatrix().Data, size, pivots, least, make([]float64, 2*size))
	}
	if added <= want { // all are explained now: saying so keeps rounding from stalling the growth
		for _, i := range candidates {
			g.residuals[i] = min(g.residuals[i], least*g.target(i))
		}
	}
	if added = min(added, want); added == 0 {
		return 0
	}

	u := mat.NewDense(rank+added, (rank+added+7)/8*8|8, nil)
	for i := range rank {
		copy(u.RawRowView(i), g.u.Data[i*g.u.Stride:][:rank])
	}
	for j, p := range pivots[:added] {
		for i := range rank {
			u.Set(i, rank+j, features.At(p, i))
		}
		for i := range j + 1 {
			u.Set(rank+i, rank+j, schur.At(i, j)/scales[p])
		}
		g.Rows, g.residuals[candidates[p]] = append(g.Rows, candidates[p]), 0
	}
	g.u = blas64.Triangular{Uplo: gonum.Upper, Diag: gonum.NonUnit, N: g.Len(), Stride: u.RawMatrix().Stride, Data: u.RawMatrix().Data}
	// Rounding in a survey must not hide a residual that is above its target.
	finest := math.Inf(1)
	for i, diagonal := range g.diagonal {
		finest = min(finest, g.target(i)/diagonal)
	}
	g.landmarks, g.divide = blas.Pick(g.x, g.Rows), blas.NewRightSolver(g.u, finest/slack)
	g.sections = g.kernel.Sections(g.landmarks)
	return added
}
