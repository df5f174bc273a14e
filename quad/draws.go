package quad

import (
	"encoding/binary"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/blas"
)

// distinct holds rows with their repeats merged, in the order of first appearance.
type distinct struct {
	points, values *mat.Dense // values are means over the repeats
	noise          []float64  // one over the number of repeats
	node           []int      // for each original row
}

func mergeRepeats(x, y *mat.Dense) distinct {
	d, seen := distinct{node: make([]int, x.RawMatrix().Rows)}, map[string]int{}
	var first []int
	var key []byte
	for i := range d.node {
		key = key[:0]
		for _, v := range x.RawRowView(i) {
			key = binary.LittleEndian.AppendUint64(key, math.Float64bits(v))
		}
		node, ok := seen[string(key)]
		if !ok {
			node, first, d.noise = len(first), append(first, i), append(d.noise, 0)
			seen[string(key)] = node
		}
		d.node[i] = node
		d.noise[node]++
	}
	for node, count := range d.noise {
		d.noise[node] = 1 / count
	}
	d.points, d.values = blas.Pick(x, first), mat.NewDense(len(first), y.RawMatrix().Cols, nil)
	for i, node := range d.node {
		floats.AddScaled(d.values.RawRowView(node), d.noise[node], y.RawRowView(i))
	}
	return d
}

func (d distinct) len() int { return len(d.noise) }

// pick returns the listed nodes, which no longer know their original rows.
func (d distinct) pick(nodes []int) distinct {
	return distinct{points: blas.Pick(d.points, nodes), values: blas.Pick(d.values, nodes), noise: blas.Pick(blas.Column(d.noise), nodes).RawMatrix().Data}
}

// fold splits 0 … n−1 into the k-th of some runs and the rest. Runs, unlike
// scattered rows, are nearly independent of the rest of a chain.
func fold(n, k, folds int) (kept, held []int) {
	for i := range n {
		if i*folds/n == k {
			held = append(held, i)
		} else {
			kept = append(kept, i)
		}
	}
	return kept, held
}

// whiten returns the points of a Stein kernel: draws x with their scores s, after
// a linear change of variables that gives x mean zero and unit covariance. With
// covariance UᵀU the rows become (x − mean)·U⁻¹ and s·Uᵀ.
func whiten(draws, scores *mat.Dense) (*mat.Dense, error) {
	n, dim := draws.Dims()
	points := mat.NewDense(n, 2*dim, nil)
	x, s := blas.Block(points, 0, 0, n, dim), blas.Block(points, 0, dim, n, dim)
	for a := range dim {
		column := mat.Col(nil, a, draws)
		if allEqual(column) {
			return nil, nestquad.BadInput("variable %d is %g in every draw, so it has no density; leave it out", a+1, column[0])
		}
		floats.AddConst(-stat.Mean(column, nil), column)
		spread := floats.Norm(column, 2) / math.Sqrt(float64(n))
		for i, v := range column {
			x.Set(i, a, v/spread)
			s.Set(i, a, scores.At(i, a)*spread)
		}
	}
	var correlation mat.SymDense
	var factor mat.Cholesky
	var inverse mat.TriDense
	correlation.SymOuterK(1/float64(n), x.T())
	// Any invertible change is valid, so where the full one is ill-determined the scaling is enough.
	if n > 4*dim && factor.Factorize(&correlation) && factor.Cond() < 1e12 && inverse.InverseTri(factor.RawU()) == nil {
		x.Mul(mat.DenseCopyOf(x), &inverse)
		s.Mul(mat.DenseCopyOf(s), factor.RawU().T())
	}
	return points, nil
}
