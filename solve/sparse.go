package solve

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"github.com/james-bowman/sparse"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/blas"
)

// NewSparse returns the system of k, which holds both triangles.
//
// The preconditioner is a sparse factor of the inverse, GᵀG (Vecchia 1988;
// Kolotilina and Yeremin 1993): in a random order, each unknown is regressed on
// the earlier ones with which it has the largest entries.
func NewSparse(ctx context.Context, k *sparse.CSR, d []float64) (*CG, error) {
	times := func(_ context.Context, b *mat.Dense) *mat.Dense { return multiplySparse(k, false, b) }
	return NewCG(ctx, times, d, k.Trace()/float64(len(d)), func(d []float64) (Preconditioner, error) {
		p := &localInverse{k: k, d: d, ctx: context.Background()}
		return p, p.factor(ctx)
	})
}

// multiplySparse returns a·b, or aᵀ·b, for a square a.
func multiplySparse(a *sparse.CSR, transpose bool, b *mat.Dense) *mat.Dense {
	n, cols := b.Dims()
	raw, product := a.RawMatrix(), mat.NewDense(n, cols, nil)
	blas.Parallel(cols, func(c int) {
		in, out := mat.Col(nil, c, b), make([]float64, n)
		if transpose {
			a.MulVecTo(out, true, in)
		} else {
			blas.Tiles(n, 1024, func(from, to int) {
				sparse.NewCSR(to-from, n, raw.Indptr[from:to+1], raw.Ind, raw.Data).MulVecTo(out[from:to], false, in)
			})
		}
		product.SetCol(c, out)
	})
	return product
}

// localInverse approximates the inverse of K + diag(d) from small dense blocks of it.
type localInverse struct {
	k   *sparse.CSR
	d   []float64
	g   *sparse.CSR
	ctx context.Context // see WithContext
}

func (p *localInverse) Len() int      { return len(p.d) }
func (*localInverse) Jitter() float64 { return 0 }

func (p *localInverse) WithContext(ctx context.Context) System {
	view := *p
	view.ctx = ctx
	return &view
}

const (
	// SparseRowBytes is the memory that NewSparse takes for each unknown, beyond k.
	SparseRowBytes = 16*(factorNeighbours+1) + 128

	factorNeighbours   = 40
	diagonalNeighbours = 64
)

func (p *localInverse) factor(ctx context.Context) error {
	n := len(p.d)
	position, starts := rand.New(rand.NewPCG(1, 2)).Perm(n), make([]int, n+1)
	earlier := func(i, j int) bool { return position[j] < position[i] }
	for i := range n {
		count := 0
		p.k.DoRowNonZero(i, func(i, j int, _ float64) {
			if earlier(i, j) {
				count++
			}
		})
		starts[i+1] = starts[i] + min(count, factorNeighbours) + 1
	}
	columns, values := make([]int, starts[n]), make([]float64, starts[n])
	p.g = sparse.NewCSR(n, n, starts, columns, values)
	return p.regress(ctx, factorNeighbours, earlier, func(i int, unknowns []int, coefficients []float64) {
		copy(columns[starts[i]:], unknowns)
		copy(values[starts[i]:], coefficients)
	})
}

// regress takes each unknown i with its most strongly coupled allowed ones, i
// last, and hands use the last column of U⁻¹, where UᵀU is their block.
func (p *localInverse) regress(ctx context.Context, most int, allowed func(i, j int) bool, use func(i int, unknowns []int, coefficients []float64)) error {
	n, raw := len(p.d), p.k.RawMatrix()
	lanes := min(16, 1+n/256)
	return blas.Try(ctx, lanes, func(lane int) error {
		var (
			block             Cholesky
			entries, unknowns []int
			place             = make([]uint8, n) // 1 + an unknown's place in the block
		)
		for i := lane; i < n && ctx.Err() == nil; i += lanes {
			entries, unknowns = entries[:0], unknowns[:0]
			for e := raw.Indptr[i]; e < raw.Indptr[i+1]; e++ {
				if allowed(i, raw.Ind[e]) {
					entries = append(entries, e)
				}
			}
			slices.SortFunc(entries, func(a, b int) int { return cmp.Compare(raw.Data[b]*raw.Data[b], raw.Data[a]*raw.Data[a]) })
			for _, e := range entries[:min(most, len(entries))] {
				unknowns = append(unknowns, raw.Ind[e])
			}
			unknowns = append(unknowns, i)
			if err := p.factorBlock(ctx, &block, unknowns, place); err != nil {
				return err
			}
			coefficients := make([]float64, len(unknowns))
			coefficients[len(unknowns)-1] = 1
			block.SolveUpper(blas.Column(coefficients))
			use(i, unknowns, coefficients)
		}
		return ctx.Err()
	})
}

// factorBlock factors the block of the listed unknowns. place is all zeros, before and after.
func (p *localInverse) factorBlock(ctx context.Context, block *Cholesky, unknowns []int, place []uint8) error {
	raw, d := p.k.RawMatrix(), make([]float64, len(unknowns))
	for a, i := range unknowns {
		place[i], d[a] = uint8(a+1), p.d[i]
	}
	err := block.Factor(ctx, func(k *mat.SymDense) {
		var row [1 << 8]float64 // entry 0 takes what lies outside the block
		to := k.RawSymmetric()
		for a, i := range unknowns {
			clear(row[:len(unknowns)+1])
			values := raw.Data[raw.Indptr[i]:raw.Indptr[i+1]]
			for e, j := range raw.Ind[raw.Indptr[i]:raw.Indptr[i+1]] {
				row[place[j]] = values[e]
			}
			copy(to.Data[a*to.Stride:][:len(unknowns)], row[1:])
		}
	}, d)
	for _, i := range unknowns {
		place[i] = 0
	}
	return err
}

func (p *localInverse) Solve(b *mat.Dense) error {
	b.Copy(multiplySparse(p.g, true, multiplySparse(p.g, false, b)))
	return nil
}

// InverseDiagonal is each unknown's precision given its neighbours, which is a lower bound.
func (p *localInverse) InverseDiagonal() []float64 {
	diagonal := make([]float64, len(p.d))
	// Blocks of a matrix whose iteration converged cannot fail to factor.
	_ = p.regress(p.ctx, diagonalNeighbours, func(i, j int) bool { return i != j }, func(i int, _ []int, coefficients []float64) {
		last := coefficients[len(coefficients)-1]
		diagonal[i] = last * last
	})
	return diagonal
}
