package blas

import "gonum.org/v1/gonum/mat"

// Stack returns the rows of each matrix in turn. A first one that is nil is
// skipped, and a lone one is returned itself.
func Stack(top *mat.Dense, rest ...*mat.Dense) *mat.Dense {
	for _, bottom := range rest {
		if top != nil {
			both := new(mat.Dense)
			both.Stack(top, bottom)
			bottom = both
		}
		top = bottom
	}
	return top
}
