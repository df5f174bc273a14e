package emulator

import (
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/blas"
)

// Paths is the number of draws that stand for the error of a fit.
//
// A matrix with paths has 1+Paths blocks of columns, each with a column for
// every output: the values, then each draw of their error.
const Paths = 16

// PathBlock returns a view of one block of a matrix with paths: 0 for the values, 1+b for draw b.
func PathBlock(m *mat.Dense, block int) *mat.Dense {
	n, columns := m.Dims()
	outputs := columns / (1 + Paths)
	return blas.Block(m, 0, block*outputs, n, outputs)
}

// Signs returns an n × Paths matrix of independent random signs.
func Signs(n int, seed uint64) *mat.Dense {
	signs, source := make([]float64, n*Paths), rand.NewPCG(seed, Paths)
	for i := range signs {
		signs[i] = float64(source.Uint64()>>63)*2 - 1
	}
	return mat.NewDense(n, Paths, signs)
}

// Perturb adds to the error paths of y each row's residuals under random signs.
// A linear smoother then turns them into draws of its own error: the wild
// bootstrap (Wu 1986), which follows noise that varies and outputs that move together.
func Perturb(y, residuals *mat.Dense, seed uint64) {
	n, outputs := residuals.Dims()
	signs := Signs(n, seed)
	for i := range n {
		row := y.RawRowView(i)[outputs:]
		for b, sign := range signs.RawRowView(i) {
			for k, r := range residuals.RawRowView(i) {
				row[b*outputs+k] += sign * r
			}
		}
	}
}
