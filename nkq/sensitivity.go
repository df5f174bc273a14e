package nkq

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/nestquad/nestquad/blas"
)

// sensitivity returns the derivative of the statistic in each entry of j, for
// points whose weights sum to one. Where f is undefined it is zero.
//
// f is a black box that may jump, so its slope is a central difference. The step
// starts wide enough to spread a jump over many points, and shrinks for as long
// as the slopes neither spike nor vanish.
func (o outerStage) sensitivity(j, theta *mat.Dense, weights []float64) *mat.Dense {
	n, outputs := j.Dims()
	values, slopes := o.apply(j, theta), mat.NewDense(n, outputs, nil)
	for k := range outputs {
		centre, spread := stat.PopMeanStdDev(mat.Col(nil, k, j), weights)
		step := 0.25 * cmp.Or(max(spread, 1e-6*math.Abs(centre)), 1)
		column := o.slope(values, j, theta, k, step)
		for range 4 {
			step /= 4
			finer := o.slope(values, j, theta, k, step)
			size, energy := moments(column, weights)
			if finerSize, finerEnergy := moments(finer, weights); finerSize < 0.6*size || finerEnergy*size*size > 2*energy*finerSize*finerSize {
				break
			}
			column = finer
		}
		slopes.SetCol(k, column)
	}
	if o.statistic != (Statistic{}) {
		known, knownWeights := slices.Clone(values), slices.Clone(weights)
		for i, v := range values {
			if !finite(v) {
				known[i], knownWeights[i] = 0, 0
			}
		}
		for i, m := range o.statistic.influence(known, knownWeights) {
			floats.Scale(m, slopes.RawRowView(i))
		}
	}
	return slopes
}

func moments(slopes, weights []float64) (size, energy float64) {
	for i, s := range slopes {
		size, energy = size+weights[i]*math.Abs(s), energy+weights[i]*s*s
	}
	return size, energy
}

// slope is the central difference of f in output k. Near the edge of f's domain
// it takes a step that is small beside the distance to the edge.
func (o outerStage) slope(values []float64, j, theta *mat.Dense, k int, step float64) []float64 {
	slopes := make([]float64, len(values))
	var pending []int
	for i, v := range values {
		if finite(v) {
			pending = append(pending, i)
		}
	}
	for tries := 0; len(pending) > 0 && tries < 30; tries++ {
		at, moved := blas.Pick(theta, pending), blas.Pick(j, pending)
		centres := mat.Col(nil, k, moved)
		var sides [4][]float64
		for side, multiple := range [4]float64{1, -1, 3, -3} {
			for row, centre := range centres {
				moved.Set(row, k, centre+multiple*step)
			}
			sides[side] = o.apply(moved, at)
		}
		var failed []int
		for row, i := range pending {
			if finite(sides[0][row] + sides[1][row] + sides[2][row] + sides[3][row]) {
				slopes[i] = (sides[0][row] - sides[1][row]) / (2 * step)
			} else {
				failed = append(failed, i)
			}
		}
		pending, step = failed, step/8
	}
	return slopes
}
