// Package blas chooses the linear-algebra back end and owns the thread policy.
//
// Importing it points gonum at OpenBLAS, through netlib. With the purego build
// tag or CGO_ENABLED=0, gonum keeps its own Go routines and no C is compiled.
//
// OpenBLAS rounds differently for each thread count, and its threads fight with
// goroutines, so it is held to one thread for the whole process. Work is spread
// over cores by Parallel instead, in tiles that do not depend on how many there are.
package blas

import (
	gonum "gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"
)

// Block returns the rows × cols view of m whose corner is at (i, j).
func Block(m *mat.Dense, i, j, rows, cols int) *mat.Dense {
	return m.Slice(i, i+rows, j, j+cols).(*mat.Dense)
}

// Rows returns the view of rows from to to−1 of m.
func Rows(m *mat.Dense, from, to int) *mat.Dense {
	return Block(m, from, 0, to-from, m.RawMatrix().Cols)
}

// Columns returns a copy of the listed columns of m.
func Columns(m *mat.Dense, columns []int) *mat.Dense {
	dst := mat.NewDense(m.RawMatrix().Rows, len(columns), nil)
	for i := range m.RawMatrix().Rows {
		from, to := m.RawRowView(i), dst.RawRowView(i)
		for k, j := range columns {
			to[k] = from[j]
		}
	}
	return dst
}

// Pick returns a copy of the listed rows of m.
func Pick(m *mat.Dense, rows []int) *mat.Dense {
	dst := mat.NewDense(len(rows), m.RawMatrix().Cols, nil)
	for k, i := range rows {
		dst.SetRow(k, m.RawRowView(i))
	}
	return dst
}

// Column returns v as a matrix of one column that shares its storage.
func Column(v []float64) *mat.Dense { return mat.NewDense(len(v), 1, v) }

// AddProduct adds alpha·a·b to dst.
func AddProduct(dst *mat.Dense, alpha float64, a, b *mat.Dense) {
	if b.RawMatrix().Cols == 1 {
		blas64.Gemv(gonum.NoTrans, alpha, a.RawMatrix(), vector(b), 1, vector(dst))
		return
	}
	blas64.Gemm(gonum.NoTrans, gonum.NoTrans, alpha, a.RawMatrix(), b.RawMatrix(), 1, dst.RawMatrix())
}

// vector views a matrix of one column as a vector.
func vector(m *mat.Dense) blas64.Vector {
	raw := m.RawMatrix()
	return blas64.Vector{N: raw.Rows, Inc: raw.Stride, Data: raw.Data}
}

// AddInnerProducts adds alpha·aᵀ·b to dst, in parallel.
func AddInnerProducts(dst *mat.Dense, alpha float64, a, b *mat.Dense) {
	if b.RawMatrix().Cols == 1 {
		blas64.Gemv(gonum.Trans, alpha, a.RawMatrix(), vector(b), 1, vector(dst))
		return
	}
	inner, rows := a.Dims()
	Tiles(rows, tile, func(from, to int) {
		blas64.Gemm(gonum.Trans, gonum.NoTrans, alpha, Block(a, 0, from, inner, to-from).RawMatrix(), b.RawMatrix(), 1, Rows(dst, from, to).RawMatrix())
	})
}
