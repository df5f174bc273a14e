package kernels

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/blas"
)

// A block of this size stays in the second-level cache.
const blockRows, blockColumns = 64, 512

// eachBlock hands use the values of sections from to to−1 at x, a block of columns at a time.
func eachBlock(sections Sections, x *mat.Dense, from, to int, use func(block *mat.Dense, start, end int)) {
	rows := x.RawMatrix().Rows
	buffer := blas.Borrow(rows, blockColumns)
	defer blas.Return(buffer)
	for start := from; start < to; start += blockColumns {
		end := min(to, start+blockColumns)
		block := blas.Block(buffer, 0, 0, rows, end-start)
		sections(block, x, start)
		use(block, start, end)
	}
}

// Times returns Cross(k, x, y)·b, holding only a small block of that matrix at a time.
func Times(k Kernel, x, y, b *mat.Dense) *mat.Dense { return times(context.Background(), k, x, y, b) }

// Combination returns Σ_j weights[j]·k(x_i, centre_j) for each row of x. The sums
// are unfinished if ctx has ended.
func Combination(ctx context.Context, k Kernel, x, centres *mat.Dense, weights []float64) []float64 {
	return times(ctx, k, x, centres, blas.Column(weights)).RawMatrix().Data
}

func times(ctx context.Context, k Kernel, x, y, b *mat.Dense) *mat.Dense {
	rows := x.RawMatrix().Rows
	product, sections := mat.NewDense(rows, b.RawMatrix().Cols, nil), k.Sections(y)
	blas.Tiles(rows, blockRows, func(from, to int) {
		if ctx.Err() != nil {
			return
		}
		eachBlock(sections, blas.Rows(x, from, to), 0, y.RawMatrix().Rows, func(block *mat.Dense, start, end int) {
			blas.AddProduct(blas.Rows(product, from, to), 1, block, blas.Rows(b, start, end))
		})
	})
	return product
}

// GramTimes is Times(k, x, x, b) from half as many values of the kernel. The
// product is unfinished if ctx has ended.
func GramTimes(ctx context.Context, k Kernel, x, b *mat.Dense) *mat.Dense {
	n, cols := b.Dims()
	// Each lane sums its own bands of rows, so rounding does not depend on the cores.
	lanes, sections := make([]*mat.Dense, max(2, 8/cols)), k.Sections(x)
	blas.Parallel(len(lanes), func(lane int) {
		product := mat.NewDense(n, cols, nil)
		for from := lane * blockRows; from < n && ctx.Err() == nil; from += len(lanes) * blockRows {
			to := min(n, from+blockRows)
			eachBlock(sections, blas.Rows(x, from, to), from, n, func(block *mat.Dense, start, end int) {
				blas.AddProduct(blas.Rows(product, from, to), 1, block, blas.Rows(b, start, end))
				if below := max(start, to); below < end {
					blas.AddInnerProducts(blas.Rows(product, below, end), 1, blas.Block(block, 0, below-start, to-from, end-below), blas.Rows(b, from, to))
				}
			})
		}
		lanes[lane] = product
	})
	for _, lane := range lanes[1:] {
		lanes[0].Add(lanes[0], lane)
	}
	return lanes[0]
}
