package gp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/kernels"
	"github.com/nestquad/nestquad/solve"
)

const (
	// entryBytes is a sparse matrix's memory for one value and its column.
	entryBytes = 16
	// A stand-in Wendland kernel is narrowed to between these numbers of neighbours.
	fewestNeighbours, mostNeighbours = 16, 256
)

// sparseBytes is the memory for a sparse system with this many entries in an average row.
func (d *Design) sparseBytes(neighbours int) int64 {
	return int64(d.Len())*int64(solve.SparseRowBytes+entryBytes*neighbours) + d.vectorBytes() + d.trendBytes()
}

// useSparse solves with the prior's Wendland kernel, or one that stands in for
// its Product, in at most the given number of entries for each node.
func (d *Design) useSparse(ctx context.Context, neighbours int) error {
	n := d.Len()
	if err := d.admit(Sparse, d.sparseBytes(min(n, 2*fewestNeighbours))); err != nil {
		return err
	}
	neighbours = int(min(int64(neighbours), (d.solver.Memory()-d.sparseBytes(0))/entryBytes/int64(n)))
	ran := outcome{method: Sparse}
	var kernel kernels.Wendland
	switch k := d.prior.Kernel.(type) {
	case kernels.Wendland:
		kernel = k
	case kernels.Product:
		kernel = k.Wendland()
		if neighbours < n || n > mostNeighbours { // half the room, since the count is an estimate
			kernel = kernel.Narrowed(d.nodes, min(mostNeighbours, neighbours/2))
		}
		ran.standIn, ran.detail = true, fmt.Sprintf(" with a kernel of its own, %v", kernel)
	default:
		return nestquad.BadInput("the sparse solver needs a Wendland, Matérn or Gaussian kernel; the auto solver takes any")
	}
	gram, err := kernel.SparseGram(ctx, d.nodes, neighbours*n)
	if errors.Is(err, kernels.ErrTooDense) {
		return nestquad.BadInput("%w: more than %d for each of %d nodes, which passes the memory limit; %s", err, neighbours, n, d.advice())
	}
	if err != nil {
		return err
	}
	s, err := solve.NewSparse(ctx, gram, d.prior.noiseVariances(n))
	if err != nil {
		return err
	}
	ran.kernel, ran.detail = kernel, fmt.Sprintf("%s, %d entries a row", ran.detail, gram.NNZ()/n)
	return d.useExact(ctx, s, ran)
}

// useCG solves the exact system without storing it: each step evaluates the
// kernel at all pairs, and a Nyström factor is the preconditioner.
func (d *Design) useCG(ctx context.Context) error {
	n, rank := d.Len(), d.largestRank()
	if d.solver.Rank == 0 { // the factor is used at every step, so it should fit
		rank = min(rank, max(smallestRank, min(n/4, int(d.solver.Memory()/32/int64(n)))))
	}
	need := d.lowRankBytes(rank) + d.vectorBytes() + 3*d.trendBytes()
	if err := d.admit(CG, need); err != nil {
		return err
	}
	noise := d.prior.noiseVariances(n)
	factor, err := d.growNystrom(ctx, rank, noise, false)
	if err != nil {
		return err
	}
	diagonal := make([]float64, n)
	d.prior.Kernel.Diagonal(diagonal, d.nodes)
	// The preconditioner's own solve loses digits as its diagonal nears rounding.
	missed := max(factor.Residual, 16*0x1p-52*floats.Sum(diagonal))
	precondition := func(noise []float64) (solve.Preconditioner, error) {
		noise = slices.Clone(noise)
		floats.AddConst(missed, noise)
		f := solve.RowsOf(d.nodes, factor.Len(), factor.Fill)
		f.Keep = d.fits(need + 8*int64(n)*int64(factor.Len()))
		return solve.NewLowRank(ctx, f, noise)
	}
	times := func(ctx context.Context, b *mat.Dense) *mat.Dense {
		return kernels.GramTimes(ctx, d.prior.Kernel, d.nodes, b)
	}
	s, err := solve.NewCG(ctx, times, noise, floats.Sum(diagonal)/float64(n), precondition)
	if err != nil {
		return err
	}
	return d.useExact(ctx, matrixFree{s, d.prior.Kernel, d.nodes, noise, context.Background()}, outcome{method: CG, kernel: d.prior.Kernel, detail: fmt.Sprintf(", preconditioned at rank %d", factor.Len())})
}

// matrixFree is the system of the method CG.
type matrixFree struct {
	*solve.CG
	kernel kernels.Kernel
	nodes  *mat.Dense
	noise  []float64
	ctx    context.Context
}

// WithContext implements solve.Interruptible.
func (s matrixFree) WithContext(ctx context.Context) solve.System {
	s.CG, s.ctx = solve.WithContext(ctx, s.CG), ctx
	return s
}

// InverseDiagonal takes the larger of two estimates from below: the preconditioner's,
// which suits a smooth kernel, and each node's precision given its nearest
// neighbours, which suits a rough one.
func (s matrixFree) InverseDiagonal() []float64 {
	const neighbours = 48
	precisions, sections, n := s.CG.InverseDiagonal(), s.kernel.Sections(s.nodes), s.Len()
	diagonal := make([]float64, n)
	s.kernel.Diagonal(diagonal, s.nodes)
	blas.Tiles(n, 64, func(from, to int) {
		var block solve.Cholesky
		row := mat.NewDense(1, n, nil)
		for i := from; i < to && s.ctx.Err() == nil; i++ {
			sections(row, blas.Rows(s.nodes, i, i+1), 0)
			explained := row.RawRowView(0)
			for j, v := range explained {
				explained[j] = v * v / diagonal[j]
			}
			explained[i] = -1
			rows := append(largest(explained, min(neighbours, n-1)), i)
			points, noise := blas.Pick(s.nodes, rows), blas.Pick(blas.Column(s.noise), rows).RawMatrix().Data
			floats.AddConst(s.Jitter(), noise)
			if block.Factor(s.ctx, func(k *mat.SymDense) { kernels.Gram(k, s.kernel, points) }, noise) == nil {
				last := make([]float64, len(rows))
				last[len(rows)-1] = 1
				block.Whiten(blas.Column(last))
				precisions[i] = max(precisions[i], floats.Dot(last, last))
			}
		}
	})
	return precisions
}

// largest returns the indices of the count largest values, for a small count.
func largest(values []float64, count int) []int {
	best := make([]int, 0, count+1)
	for j, v := range values {
		if len(best) < count || count > 0 && v > values[best[count-1]] {
			place, _ := slices.BinarySearchFunc(best, v, func(i int, v float64) int { return cmp.Compare(v, values[i]) })
			best = slices.Insert(best, place, j)[:min(count, len(best)+1)]
		}
	}
	return best
}
