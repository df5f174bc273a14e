package blas

import (
	"math/bits"
	"sync"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"
)

// scratch[k] holds buffers of up to 2^k numbers, and more than half that.
var scratch [bits.UintSize]sync.Pool

// Borrow returns a matrix with arbitrary entries, to be handed back to Return.
func Borrow(rows, cols int) *mat.Dense {
	m, ok := scratch[bits.Len(uint(rows*cols-1))].Get().(*mat.Dense)
	if !ok || cap(m.RawMatrix().Data) < rows*cols {
		return NewLarge(rows, cols)
	}
	m.SetRawMatrix(blas64.General{Rows: rows, Cols: cols, Stride: cols, Data: m.RawMatrix().Data[:rows*cols]})
	return m
}

// Return takes back a matrix from Borrow.
func Return(m *mat.Dense) { scratch[bits.Len(uint(cap(m.RawMatrix().Data)-1))].Put(m) }

// NewLarge is mat.NewDense for a matrix of zeros that may be many megabytes. It
// asks for huge pages, without which first touching it costs more than filling it.
func NewLarge(rows, cols int) *mat.Dense {
	data := make([]float64, rows*cols)
	if len(data) >= 1<<19 && adviseHugePages != nil {
		adviseHugePages(data)
	}
	return mat.NewDense(rows, cols, data)
}

// adviseHugePages is set where the system takes such advice.
var adviseHugePages func(data []float64)

// MapRows returns the matrix of the given width that fill makes of x, a block
// of rows at a time and in parallel.
func MapRows(x *mat.Dense, cols int, fill func(dst, x *mat.Dense)) *mat.Dense {
	n := x.RawMatrix().Rows
	dst := NewLarge(n, cols)
	Tiles(n, tile, func(from, to int) { fill(Rows(dst, from, to), Rows(x, from, to)) })
	return dst
}
