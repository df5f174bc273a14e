package blas

import "gonum.org/v1/gonum/mat"

// Stack returns the rows of each matrix in turn. A first one that is nil is
// skipped, and a lone one is returned itself.
func Stack(top *mat.Dense, rest ...*mat.Dense) *mat.Dense {
	if top == nil && len(rest) > 0 {
		return Stack(rest[0], rest[1:]...)
	}
	if len(rest) == 0 {
		return top
	}
	rows := top.RawMatrix().Rows
	for _, m := range rest {
		rows += m.RawMatrix().Rows
	}
	all := mat.NewDense(rows, top.RawMatrix().Cols, nil)
	filled, _ := all.Copy(top)
	for _, m := range rest {
		copied, _ := Rows(all, filled, rows).Copy(m)
		filled += copied
	}
	return all
}
