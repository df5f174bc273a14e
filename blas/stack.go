package blas

import "gonum.org/v1/gonum/mat"

// Stack returns the rows of a and then those of b. If a is nil it returns b itself.
func Stack(a, b *mat.Dense) *mat.Dense {
	if a == nil {
		return b
	}
	var both mat.Dense
	both.Stack(a, b)
	return &both
}
