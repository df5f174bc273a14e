package nkq

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/blas"
)

// batchEntries bounds the numbers in one batch of g, and so the memory of a sweep.
const batchEntries = 1 << 21

// batchRows is the most evaluations in one batch.
func (r *run) batchRows() int { return max(1, batchEntries/(len(r.bases)+r.outputs)) }

// A sweep evaluates g on the same number of inner nodes at each outer node.
type sweep struct {
	outer *mat.Dense
	count int
	// inner returns the inner nodes of outer node t. It is called concurrently,
	// and not at all if every variable is outer.
	inner func(t int) *mat.Dense
	// take receives g at the outer nodes first, first+1, …, count rows for each.
	take func(first int, values *mat.Dense) error
}

func (r *run) sweep(ctx context.Context, s sweep) error {
	total, outerDim := s.outer.Dims()
	dim, step := len(r.bases), max(1, r.batchRows()/s.count)
	for first := 0; first < total; first += step {
		nodes := min(step, total-first)
		base := make([]float64, nodes*s.count*dim)
		blas.Tiles(nodes, 1+8192/s.count, func(from, to int) {
			for t := from; t < to; t++ {
				block, theta := base[t*s.count*dim:], s.outer.RawRowView(first+t)
				for a, v := range theta {
					for i := range s.count {
						block[i*dim+a] = v
					}
				}
				if dim > outerDim {
					inner := s.inner(first + t).RawMatrix()
					for a := range inner.Cols {
						for i := range s.count {
							block[i*dim+outerDim+a] = inner.Data[i*inner.Stride+a]
						}
					}
				}
			}
		})
		_, values, err := r.evaluate(ctx, mat.NewDense(nodes*s.count, dim, base))
		if err != nil {
			return err
		}
		if err := s.take(first, values); err != nil {
			return err
		}
	}
	return nil
}
