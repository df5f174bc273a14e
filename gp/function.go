package gp

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/kernels"
	"github.com/nestquad/nestquad/measure"
)

// A Basis is a list of functions. It is safe for concurrent use.
type Basis interface {
	Len() int
	// Fill sets dst[i, j] to function j at row i of x.
	Fill(dst, x *mat.Dense)
}

// An Integrable is a Basis whose axes can be integrated out in closed form.
type Integrable interface {
	Basis
	// Integrate integrates out every axis that keep does not list, under the
	// measure whose axes are bases. Function j becomes scale[j] times function j
	// of rest, whose axes are those in keep. If keep is empty, rest is nil.
	Integrate(bases []measure.Base, keep []int) (rest Integrable, scale []float64)
}

// sections is the Basis k(·, centre_j). It is Integrable if the kernel is Separable.
type sections struct {
	kernel  kernels.Kernel
	centres *mat.Dense
	fill    kernels.Sections
}

func newSections(k kernels.Kernel, centres *mat.Dense) sections {
	return sections{k, centres, k.Sections(centres)}
}

func (s sections) Len() int               { return s.centres.RawMatrix().Rows }
func (s sections) Fill(dst, x *mat.Dense) { s.fill(dst, x, 0) }

func (s sections) Integrate(bases []measure.Base, keep []int) (Integrable, []float64) {
	kernel := s.kernel.(kernels.Separable)
	var out []int
	var outBases []measure.Base
	for axis, base := range bases {
		if !slices.Contains(keep, axis) {
			out, outBases = append(out, axis), append(outBases, base)
		}
	}
	scale := slices.Repeat([]float64{1}, s.Len())
	if out != nil {
		scale = kernels.Means(kernel.Restrict(out), blas.Columns(s.centres, out), outBases)
	}
	if len(keep) == 0 {
		return nil, scale
	}
	return newSections(kernel.Restrict(keep), blas.Columns(s.centres, keep)), scale
}

// An Expansion is the vector-valued function Σ_j basis_j(x) · Coefficients[j, :].
type Expansion struct {
	Basis        Basis
	Coefficients *mat.Dense
}

// A Function is a sum of one or more expansions with the same number of
// outputs. It is safe for concurrent use.
type Function []Expansion

// Outputs is the number of values at each point.
func (f Function) Outputs() int { return f[0].Coefficients.RawMatrix().Cols }

// Len is the number of basis functions, which sets the cost of one point.
func (f Function) Len() (n int) {
	for _, e := range f {
		n += e.Basis.Len()
	}
	return n
}

// blockEntries keeps a block of basis values in the second-level cache.
const blockEntries = 1 << 16

// At returns the function's outputs at each row of x.
func (f Function) At(x *mat.Dense) *mat.Dense {
	n := x.RawMatrix().Rows
	dst := mat.NewDense(n, f.Outputs(), nil)
	blas.Tiles(n, min(max(16, blockEntries/f.Len()), 2048), func(from, to int) {
		for _, e := range f {
			values := blas.Borrow(to-from, e.Basis.Len())
			e.Basis.Fill(values, blas.Rows(x, from, to))
			blas.AddProduct(blas.Rows(dst, from, to), 1, values, e.Coefficients)
			blas.Return(values)
		}
	})
	return dst
}

// Marginal integrates out every axis that keep does not list, under the measure
// whose axes are bases. The result's axes are those in keep, of which there
// must be one or more. It panics unless every Basis is Integrable.
func (f Function) Marginal(bases []measure.Base, keep []int) Function {
	marginal := make(Function, len(f))
	for i, e := range f {
		rest, scale := e.Basis.(Integrable).Integrate(bases, keep)
		coefficients := mat.DenseCopyOf(e.Coefficients)
		for j, s := range scale {
			floats.Scale(s, coefficients.RawRowView(j))
		}
		marginal[i] = Expansion{rest, coefficients}
		if p, ok := rest.(*Polynomials); ok {
			marginal[i] = p.withoutZeros(coefficients)
		}
	}
	return marginal
}

// Integral returns each output's mean under the measure whose axes are bases.
// It panics unless every Basis is Integrable.
func (f Function) Integral(bases []measure.Base) []float64 {
	integral := make([]float64, f.Outputs())
	for _, e := range f {
		_, means := e.Basis.(Integrable).Integrate(bases, nil)
		for j, mean := range means {
			floats.AddScaled(integral, mean, e.Coefficients.RawRowView(j))
		}
	}
	return integral
}

// evaluate returns the matrix of b's functions at the rows of x.
func evaluate(b Basis, x *mat.Dense) *mat.Dense {
	n := x.RawMatrix().Rows
	dst := mat.NewDense(n, b.Len(), nil)
	blas.Tiles(n, max(16, blockEntries/b.Len()), func(from, to int) { b.Fill(blas.Rows(dst, from, to), blas.Rows(x, from, to)) })
	return dst
}
