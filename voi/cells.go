package voi

import (
	"cmp"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/nestquad/nestquad/blas"
)

// partition splits the rows of x into at most count leaves of a k-d tree, each
// time at the mean of the widest axis. It returns each leaf's rows and centre.
func partition(x *mat.Dense, count int) (leaves [][]int, centres *mat.Dense) {
	n, dim := x.Dims()
	var means []float64
	var split func(rows []int, count int)
	split = func(rows []int, count int) {
		centre, spread, share := make([]float64, dim), make([]float64, dim), 1/float64(len(rows))
		for _, i := range rows {
			for a, v := range x.RawRowView(i) {
				centre[a] += share * v
				spread[a] += share * v * v
			}
		}
		for a, mean := range centre {
			spread[a] -= mean * mean
		}
		below, widest := 0, floats.MaxIdx(spread)
		for k := 0; k < len(rows) && count > 1; k++ {
			if x.RawRowView(rows[k])[widest] < centre[widest] {
				rows[below], rows[k] = rows[k], rows[below]
				below++
			}
		}
		if 0 < below && below < len(rows) {
			split(rows[:below], count/2)
			split(rows[below:], count/2)
			return
		}
		leaves, means = append(leaves, rows), append(means, centre...)
	}
	split(someRows(n, n), count)
	return leaves, mat.NewDense(len(leaves), dim, means)
}

// cells summarise some values over the leaves of a partition.
type cells struct {
	centres *mat.Dense
	means   []float64
	shares  []float64 // the variance of each mean, as a share of within
	within  float64   // the variance of the values about their cells' means
}

func newCells(x *mat.Dense, y []float64, count int) (c cells) {
	var leaves [][]int
	var scatters []float64
	leaves, c.centres = partition(x, count)
	for _, rows := range leaves {
		mean, variance := stat.PopMeanVariance(blas.Pick(blas.Column(y), rows).RawMatrix().Data, nil)
		c.means, scatters = append(c.means, mean), append(scatters, variance*float64(len(rows)))
	}
	c.within = floats.Sum(scatters) / float64(max(len(y)-len(leaves), 1))
	// The noise often varies. Each cell's own estimate is drawn towards the common one by this many rows.
	const borrowed = 20
	for k, rows := range leaves {
		count := float64(len(rows))
		c.shares = append(c.shares, (scatters[k]/cmp.Or(c.within, 1)+borrowed)/(count-1+borrowed)/count)
	}
	return c
}
