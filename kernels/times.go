package kernels

import (
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/blas"
)

// Times returns Cross(k, x, y)·b, holding only a small block of that matrix at a time.
func Times(k Kernel, x, y, b *mat.Dense) *mat.Dense {
	const blockRows, blockColumns = 64, 512
	rows, cols := x.RawMatrix().Rows, y.RawMatrix().Rows
	product, sections := mat.NewDense(rows, b.RawMatrix().Cols, nil), k.Sections(y)
	blas.Tiles(rows, blockRows, func(from, to int) {
		buffer := blas.Borrow(to-from, blockColumns)
		defer blas.Return(buffer)
		for start := 0; start < cols; start += blockColumns {
			end := min(cols, start+blockColumns)
			block := blas.Block(buffer, 0, 0, to-from, end-start)
			sections(block, blas.Rows(x, from, to), start)
			blas.AddProduct(blas.Rows(product, from, to), 1, block, blas.Rows(b, start, end))
		}
	})
	return product
}
