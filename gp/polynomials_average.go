package gp

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/blas"
)

// AverageOver is Marginal for a sample: it returns f with the listed axes averaged
// over the rows of x. The result takes the same points as f, and ignores those
// axes. It panics unless every Basis is Polynomials.
func (f Function) AverageOver(x *mat.Dense, axes []int) Function {
	n := x.RawMatrix().Rows
	weights, average := blas.Column(slices.Repeat([]float64{1 / float64(n)}, n)), make(Function, len(f))
	for i, e := range f {
		p := e.Basis.(*Polynomials)
		kept, averaged := make([]monomial, p.Len()), make([]monomial, p.Len())
		for j, term := range p.terms {
			for _, factor := range term {
				if slices.Contains(axes, factor.axis) {
					averaged[j] = append(averaged[j], factor)
				} else {
					kept[j] = append(kept[j], factor)
				}
			}
		}
		average[i] = Expansion{newPolynomials(p.bases, kept), mat.DenseCopyOf(e.Coefficients)}
		for j, mean := range weightedSums(newPolynomials(p.bases, averaged), x, weights) {
			floats.Scale(mean, average[i].Coefficients.RawRowView(j))
		}
	}
	return average
}
