package leverage

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	gonum "gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	lapack "gonum.org/v1/gonum/lapack/gonum"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/internal/systematic"
	"github.com/nestquad/nestquad/kernels"
)

// A Nystrom is the factor K ≈ FFᵀ that is exact at some landmarks S among the
// nodes: a point's row of F is k(x, S)·U⁻¹, where UᵀU = k(S, S). It holds only
// U, and makes rows of F on demand. It is safe for concurrent use.
type Nystrom struct {
	// Rows lists the landmarks among the nodes. Its length is the rank reached.
	Rows []int
	// Converged is true if the tolerance was met, and false if the rank ran out first.
	Converged bool
	// Residual estimates the mean over the nodes of the diagonal of K − FFᵀ.
	Residual float64

	kernel    kernels.Kernel
	landmarks *mat.Dense
	sections  kernels.Sections
	u         blas64.Triangular
}

// Landmarks is a way of choosing a Nystrom's landmarks.
type Landmarks int

// The ways. Whatever the way, a node that earlier landmarks explain is passed over.
const (
	// Pivoted is blocked randomly pivoted Cholesky: nodes are drawn in proportion
	// to what is still unexplained. It needs the fewest landmarks.
	Pivoted Landmarks = iota
	Uniform
	Scored // in proportion to approximate ridge leverage scores
)

// Options say how far NewNystrom grows a factor. The zero value grows it to rounding error.
type Options struct {
	Landmarks Landmarks
	MaxRank   int // 0 is the number of nodes
	// Growth stops once the diagonal of K − FFᵀ is below Tolerance·Ridge[i] at
	// every node i, and lower still where there are many nodes to a landmark, so
	// that the eigenvalues left out are about Tolerance·Ridge too.
	Tolerance float64
	Ridge     []float64 // the d of the system K + diag(d) in view; nil is 1 at every node
	Seed      uint64
}

// NewNystrom chooses landmarks among the rows of x. It takes O(n·m²) time and
// O(n + m²) memory for n nodes and rank m.
func NewNystrom(ctx context.Context, k kernels.Kernel, x *mat.Dense, o Options) (*Nystrom, error) {
	n := x.RawMatrix().Rows
	if o.MaxRank < 0 || !(o.Tolerance >= 0) || o.Ridge != nil && len(o.Ridge) != n {
		return nil, nestquad.BadInput("a Nyström factor needs a rank and a tolerance that are not negative, and a ridge for each node or for none")
	}
	if err := checkNodes(x); err != nil {
		return nil, err
	}
	o.MaxRank = min(n, cmp.Or(o.MaxRank, n))
	g := &grower{Nystrom: &Nystrom{kernel: k}, Options: o, x: x, random: rand.New(rand.NewPCG(o.Seed, 1))}
	g.diagonal = make([]float64, n)
	k.Diagonal(g.diagonal, x)
	if total := floats.Sum(g.diagonal); !(total > 0) || math.IsInf(total, 0) {
		return nil, nestquad.BadInput("the kernel must be finite at the nodes, and positive at one or more")
	}
	g.residuals = slices.Clone(g.diagonal)
	if o.Landmarks == Scored {
		var err error
		if g.scores, err = scoresForRank(ctx, k, x, o); err != nil {
			return nil, err
		}
	}
	if err := g.grow(ctx); err != nil {
		return nil, err
	}
	return g.Nystrom, nil
}

// Len is the rank.
func (f *Nystrom) Len() int { return len(f.Rows) }

// Points returns the landmarks, which the caller must not change.
func (f *Nystrom) Points() *mat.Dense { return f.landmarks }

// Fill sets the rows of dst to the features of the rows of x, in the calling goroutine.
func (f *Nystrom) Fill(dst, x *mat.Dense) {
	f.sections(dst, x, 0)
	blas.SolveRight(f.u, dst)
}

// Features returns the features of the rows of x.
func (f *Nystrom) Features(x *mat.Dense) *mat.Dense {
	return blas.MapRows(x, f.Len(), f.Fill)
}

// Whiten overwrites b with U⁻ᵀb. That takes the kernel's means at the landmarks
// to the means of the features.
func (f *Nystrom) Whiten(b *mat.Dense) { blas.SolveTriangular(gonum.Trans, f.u, b) }

// SolveUpper overwrites b with U⁻¹b. That takes coefficients of the features to
// coefficients of the functions k(·, landmark).
func (f *Nystrom) SolveUpper(b *mat.Dense) { blas.SolveTriangular(gonum.NoTrans, f.u, b) }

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
}

const (
	// roundingFloor, relative to the diagonal, is the least residual that can be measured.
	roundingFloor = 0x1p-46
	// deepestFall is how far pivots may fall between two surveys of every node. A
	// pivot far below another node's residual would magnify rounding at that node.
	deepestFall = 1e4
	firstBlock  = 96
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
	level, everyNode := 0.0, true
	for {
		want := min(max(firstBlock, g.Len()/2), g.MaxRank-g.Len())
		if g.Landmarks != Pivoted && g.Tolerance == 0 && g.MaxRank < len(g.diagonal) {
			want = g.MaxRank - g.Len()
		}
		pool := open
		if size := max(1024, 6*want); !everyNode && size < len(open) {
			start := g.random.IntN(len(open) - size)
			pool = open[start : start+size]
		}
		if err := g.survey(ctx, pool); err != nil {
			return err
		}
		met := func(i int) bool { return !(g.excess(i) > 1) }
		surveyedAll := len(pool) == len(open)
		if surveyedAll {
			open = slices.DeleteFunc(open, met)
			pool, level = open, 0
			for _, i := range open {
				level = max(level, g.excess(i))
			}
		} else {
			pool = slices.DeleteFunc(slices.Clone(pool), met)
		}
		if g.Len() == 0 && len(pool) == 0 { // even the tolerance is met: one landmark will do
			g.extend([]int{floats.MaxIdx(g.diagonal)}, 1, 0)
			continue
		}
		if g.Converged = len(open) == 0; g.Converged || want == 0 && len(pool) > 0 {
			break
		}
		if len(pool) == 0 {
			everyNode = true
			continue
		}
		// Pivoting a little past the target spares a last round for a few nodes.
		least := 0.5
		if g.Landmarks == Pivoted {
			least = max(least, level/deepestFall)
		}
		candidates := g.candidates(pool, want)
		everyNode = g.extend(candidates, want, least) < min(want, len(candidates)) && g.Len() < g.MaxRank
		if surveyedAll && least <= 1 && everyNode { // rounding must not keep a node open for ever
			for _, i := range candidates {
				g.residuals[i] = 0
			}
		}
	}
	if err := g.survey(ctx, sample); err != nil {
		return err
	}
	for _, i := range sample {
		g.Residual += g.residuals[i] / float64(len(sample))
	}
	return nil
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
	if !(largest > least) {
		return 0
	}
	pivots := make([]int, size)
	added, _ := lapack.Implementation{}.Dpstrf(gonum.Upper, size, schur.RawMatrix().Data, size, pivots, least, make([]float64, 2*size))
	added = min(added, want)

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
	g.landmarks = blas.Pick(g.x, g.Rows)
	g.sections = g.kernel.Sections(g.landmarks)
	return added
}
