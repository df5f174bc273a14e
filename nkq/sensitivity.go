package nkq

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/nestquad/nestquad/blas"
)

// A slopeRule gives the derivative of the statistic in J(θ). f is a black box
// that may jump, so its slope is a central difference.
type slopeRule struct {
	outerStage
	steps, resolution []float64 // for each output
	influence         func(f float64) float64
}

// slopeRule picks the steps, from J at a weighted sample of θ. Each starts wide
// enough to spread a jump over many points, and shrinks for as long as the
// slopes neither spike nor vanish.
func (o outerStage) slopeRule(j, theta *mat.Dense, shares, resolution []float64) slopeRule {
	n := min(len(shares), 1<<13)
	j, theta, shares = blas.Rows(j, 0, n), blas.Rows(theta, 0, n), shares[:n]
	values := o.apply(j, theta)
	rule := slopeRule{o, make([]float64, len(resolution)), resolution, o.statistic.influence(definedOnly(values, shares))}
	for k := range rule.steps {
		centre, spread := stat.PopMeanStdDev(mat.Col(nil, k, j), shares)
		rule.steps[k] = 0.25 * cmp.Or(max(spread, 16*resolution[k], 1e-9*math.Abs(centre)), 1)
		size, energy := moments(rule.slope(values, j, theta, k), shares)
		for range 4 {
			rule.steps[k] /= 4
			finerSize, finerEnergy := moments(rule.slope(values, j, theta, k), shares)
			if finerSize < 0.6*size || finerEnergy*size*size > 2*energy*finerSize*finerSize {
				rule.steps[k] *= 4
				break
			}
			size, energy = finerSize, finerEnergy
		}
	}
	return rule
}

// at returns the derivative in each entry of j. Where f is undefined it is zero.
func (s slopeRule) at(j, theta *mat.Dense) *mat.Dense {
	n, outputs := j.Dims()
	slopes := mat.NewDense(n, outputs, nil)
	blas.Tiles(n, 4096, func(from, to int) {
		j, theta, block := blas.Rows(j, from, to), blas.Rows(theta, from, to), blas.Rows(slopes, from, to)
		values := s.apply(j, theta)
		for k := range outputs {
			block.SetCol(k, s.slope(values, j, theta, k))
		}
		for i, v := range values {
			floats.Scale(s.influence(v), block.RawRowView(i))
		}
	})
	return slopes
}

func moments(values, shares []float64) (size, energy float64) {
	for i, v := range values {
		size, energy = size+shares[i]*math.Abs(v), energy+shares[i]*v*v
	}
	return size, energy
}

// slope is the difference of f in output k. Near the edge of f's domain it
// takes a step that is small beside the distance to the edge. A slope that is
// steep only over a range that the data cannot resolve would wreck the
// correction, so at that scale the difference becomes one-sided.
func (s slopeRule) slope(values []float64, j, theta *mat.Dense, k int) []float64 {
	slopes, step := make([]float64, len(values)), s.steps[k]
	var pending []int
	for i, v := range values {
		if finite(v) {
			pending = append(pending, i)
		}
	}
	for tries := 0; len(pending) > 0 && tries < 40; tries++ {
		at, moved := blas.Pick(theta, pending), blas.Pick(j, pending)
		centres := mat.Col(nil, k, moved)
		var sides [4][]float64
		for side, multiple := range [4]float64{1, -1, 3, -3} {
			for row, centre := range centres {
				moved.Set(row, k, centre+multiple*step)
			}
			sides[side] = s.apply(moved, at)
		}
		var failed []int
		for row, i := range pending {
			up, down := sides[2][row], sides[3][row]
			switch unresolved := step < s.resolution[k]; {
			case finite(up + down + sides[0][row] + sides[1][row]):
				slopes[i] = (sides[0][row] - sides[1][row]) / (2 * step)
			case unresolved && finite(up):
				slopes[i] = (up - values[i]) / (3 * step)
			case unresolved && finite(down):
				slopes[i] = (values[i] - down) / (3 * step)
			default:
				failed = append(failed, i)
			}
		}
		pending, step = failed, step/4
	}
	return slopes
}
