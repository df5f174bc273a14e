package kernels

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/blas"
)

// Plus returns the embedding of the kernel e + weight·other. Both must be under
// the same measure, and weight must not be negative.
func (e Embedding) Plus(weight float64, other Embedding) Embedding {
	whole := func(x *mat.Dense) *mat.Dense { return x }
	return join(e, other, whole, whole, func(dst, v []float64) { floats.AddScaled(dst, weight, v) })
}

// Times returns the embedding of the product of the two kernels under the
// product of their measures: e takes the first columns of a point, and other the rest.
func (e Embedding) Times(columns int, other Embedding) Embedding {
	head := func(x *mat.Dense) *mat.Dense { return blas.Block(x, 0, 0, x.RawMatrix().Rows, columns) }
	tail := func(x *mat.Dense) *mat.Dense {
		return blas.Block(x, 0, columns, x.RawMatrix().Rows, x.RawMatrix().Cols-columns)
	}
	return join(e, other, head, tail, floats.Mul)
}

// joined is a kernel made of two, each of which sees its own view of a point.
type joined struct {
	first, second         Kernel
	firstView, secondView func(x *mat.Dense) *mat.Dense
	fold                  func(dst, v []float64)
}

func join(a, b Embedding, aView, bView func(*mat.Dense) *mat.Dense, fold func(dst, v []float64)) Embedding {
	means := func(x *mat.Dense) []float64 {
		z := a.Means(aView(x))
		fold(z, b.Means(bView(x)))
		return z
	}
	integral := []float64{a.Integral}
	fold(integral, []float64{b.Integral})
	return Embedding{joined{a.Kernel, b.Kernel, aView, bView, fold}, means, integral[0]}
}

func (joined) String() string { return "a sum or product of kernels" }

func (k joined) Sections(y *mat.Dense) Sections {
	first, second := k.first.Sections(k.firstView(y)), k.second.Sections(k.secondView(y))
	return func(dst, x *mat.Dense, from int) {
		rows, cols := dst.Dims()
		other := mat.NewDense(rows, cols, nil)
		first(dst, k.firstView(x), from)
		second(other, k.secondView(x), from)
		for i := range rows {
			k.fold(dst.RawRowView(i), other.RawRowView(i))
		}
	}
}

func (k joined) Diagonal(dst []float64, x *mat.Dense) {
	other := make([]float64, len(dst))
	k.first.Diagonal(dst, k.firstView(x))
	k.second.Diagonal(other, k.secondView(x))
	k.fold(dst, other)
}
