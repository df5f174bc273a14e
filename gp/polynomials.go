package gp

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/measure"
)

// Polynomials is a Basis of products of polynomials that are orthonormal under
// a base measure: Legendre's on uniform axes and Hermite's on normal ones.
type Polynomials struct {
	bases []measure.Base
	terms []monomial
	// A table at each point holds 1, then axis a's polynomials of degree 1, 2, … from
	// start[a] on, then the products of two earlier entries that terms build on.
	start         []int
	shared, final []pair // the entries whose products are those, and the terms
}

type pair struct{ a, b int32 }

// A monomial lists the axes of one product, in order, with their degrees.
type monomial []power

type power struct{ axis, degree int }

func newPolynomials(bases []measure.Base, terms []monomial) *Polynomials {
	p := &Polynomials{bases: bases, terms: terms, start: make([]int, len(bases)+1)}
	for _, term := range terms {
		for _, f := range term {
			p.start[f.axis+1] = max(p.start[f.axis+1], f.degree)
		}
	}
	p.start[0] = 1
	for a := range bases {
		p.start[a+1] += p.start[a]
	}
	places := map[pair]int32{}
	for _, term := range terms {
		var product pair
		for _, f := range term {
			if product.a != 0 {
				if places[product] == 0 {
					places[product], p.shared = int32(p.start[len(bases)]+len(p.shared)), append(p.shared, product)
				}
				product.b = places[product]
			}
			product = pair{product.b, int32(p.start[f.axis] + f.degree - 1)}
		}
		p.final = append(p.final, product)
	}
	return p
}

// TotalDegree returns all polynomials up to the given total degree, the constant first.
func TotalDegree(bases []measure.Base, degree int) *Polynomials {
	var terms []monomial
	var extend func(term monomial, axis, left int)
	extend = func(term monomial, axis, left int) {
		terms = append(terms, term)
		for ; axis < len(bases); axis++ {
			for d := 1; d <= left; d++ {
				extend(append(slices.Clip(term), power{axis, d}), axis+1, left-d)
			}
		}
	}
	extend(nil, 0, degree)
	return newPolynomials(bases, terms)
}

// Len implements Basis.
func (p *Polynomials) Len() int { return len(p.terms) }

// Axes lists the axes that any of the polynomials depends on.
func (p *Polynomials) Axes() (axes []int) {
	for a := range p.bases {
		if p.start[a+1] > p.start[a] {
			axes = append(axes, a)
		}
	}
	return axes
}

// Variances returns, for each axis, the variance of the terms that involve it in
// the expansion with the given coefficients: its total Sobol' index, unscaled.
func (p *Polynomials) Variances(coefficients []float64) []float64 {
	variances := make([]float64, len(p.bases))
	for j, term := range p.terms {
		for _, f := range term {
			variances[f.axis] += coefficients[j] * coefficients[j]
		}
	}
	return variances
}

// maxDegree is the highest degree along one axis.
const maxDegree = 64

// recurrences[base][k] is b_k in x·P_k = b_(k+1)·P_(k+1) + b_k·P_(k−1), with
// U(0,1) centred on zero, and its reciprocal.
var recurrences = func() (r [2][maxDegree + 1]struct{ b, inverse float64 }) {
	for k := 1; k <= maxDegree; k++ {
		n := float64(k)
		for base, b := range [2]float64{measure.UnitUniform: n / (2 * math.Sqrt(4*n*n-1)), measure.StandardNormal: math.Sqrt(n)} {
			r[base][k].b, r[base][k].inverse = b, 1/b
		}
	}
	return r
}()

// orthonormal writes the polynomials of degree 1, 2, … at x.
func orthonormal(dst []float64, base measure.Base, x float64) {
	if base == measure.UnitUniform {
		x -= 0.5
	}
	r := &recurrences[base]
	previous, current := 0.0, 1.0
	for k := range dst {
		previous, current = current, (x*r[k+1].inverse)*current-(r[k].b*r[k+1].inverse)*previous
		dst[k] = current
	}
}

// Fill implements Basis.
func (p *Polynomials) Fill(dst, x *mat.Dense) {
	table, axes := make([]float64, p.start[len(p.bases)]+len(p.shared)), p.Axes()
	table[0] = 1
	multiply := func(dst []float64, pairs []pair) {
		dst = dst[:len(pairs)]
		for j, entries := range pairs {
			dst[j] = table[entries.a] * table[entries.b]
		}
	}
	for i := range x.RawMatrix().Rows {
		point := x.RawRowView(i)
		for _, a := range axes {
			orthonormal(table[p.start[a]:p.start[a+1]], p.bases[a], point[a])
		}
		multiply(table[p.start[len(p.bases)]:], p.shared)
		multiply(dst.RawRowView(i), p.final)
	}
}

// Integrate implements Integrable. bases must be the polynomials' own, under
// which every factor of degree one or more has mean zero.
func (p *Polynomials) Integrate(bases []measure.Base, keep []int) (Integrable, []float64) {
	scale, terms := make([]float64, len(p.terms)), make([]monomial, len(p.terms))
	for j, term := range p.terms {
		scale[j] = 1
		for _, f := range term {
			axis := slices.Index(keep, f.axis)
			if axis < 0 {
				scale[j], terms[j] = 0, nil
				break
			}
			terms[j] = append(terms[j], power{axis, f.degree})
		}
	}
	if len(keep) == 0 {
		return nil, scale
	}
	kept := make([]measure.Base, len(keep))
	for i, axis := range keep {
		kept[i] = bases[axis]
	}
	return newPolynomials(kept, terms), scale
}

// withoutZeros returns the expansion with these coefficients, less the terms
// after the first that add nothing.
func (p *Polynomials) withoutZeros(coefficients *mat.Dense) Expansion {
	var terms []monomial
	var kept []float64
	for j, term := range p.terms {
		if row := coefficients.RawRowView(j); j == 0 || floats.Norm(row, 1) > 0 {
			terms, kept = append(terms, term), append(kept, row...)
		}
	}
	return Expansion{newPolynomials(p.bases, terms), mat.NewDense(len(terms), len(kept)/len(terms), kept)}
}
