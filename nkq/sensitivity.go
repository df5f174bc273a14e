package nkq

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/internal/moments"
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
		column := mat.Col(nil, k, j)
		floats.Div(column, o.units(j, k))
		centre, spread := moments.Spread(column, shares)
		if o.scales != nil && o.scales[k] >= 0 {
			rule.resolution[k] = 0
		}
		if o.scales != nil && o.scales[k] == k {
			spread = 1
		}
		rule.steps[k] = 0.25 * cmp.Or(max(spread, 16*resolution[k], 1e-9*math.Abs(centre)), 1)
		size, rms := sizes(rule.slope(values, j, theta, k), shares)
		for range 4 {
			rule.steps[k] /= 4
			finerSize, finerRMS := sizes(rule.slope(values, j, theta, k), shares)
			if finerSize < 0.6*size || finerRMS/finerSize > math.Sqrt2*rms/size {
				rule.steps[k] *= 4
				break
			}
			size, rms = finerSize, finerRMS
		}
	}
	return rule
}

// units returns, for each row of j, the unit of a step in output k.
func (o outerStage) units(j *mat.Dense, k int) []float64 {
	units := slices.Repeat([]float64{1}, j.RawMatrix().Rows)
	for i := 0; o.scales != nil && o.scales[k] >= 0 && i < len(units); i++ {
		units[i] = max(math.Abs(j.At(i, o.scales[k])), 1e-290)
	}
	return units
}

// slopes is an emulator.Slopes.
func (o outerStage) slopes(j, theta *mat.Dense, weights []float64) (*mat.Dense, float64) {
	shares, resolution := normalised(weights), make([]float64, j.RawMatrix().Cols)
	for k := range resolution {
		resolution[k] = 1e-3 * moments.StdDev(mat.Col(nil, k, j), shares)
	}
	return o.slopeRule(j, theta, shares, resolution).at(j, theta), moments.StdDev(definedOnly(o.apply(j, theta), shares))
}

// relativeOutputs marks the outputs in which f goes on changing as they near zero,
// as it does in a divisor or under a logarithm. The first rows of y stand in for J.
func (o outerStage) relativeOutputs(y, theta *mat.Dense) []bool {
	n, outputs := y.Dims()
	n = min(n, 64)
	relative := make([]bool, outputs)
	for k := range relative {
		j := mat.DenseCopyOf(blas.Rows(y, 0, n))
		var values [3][]float64
		for step := range values {
			values[step] = o.apply(j, blas.Rows(theta, 0, n))
			for i := range n {
				j.RawRowView(i)[k] *= 1e-6
			}
		}
		for i := range n {
			first, second := math.Abs(values[1][i]-values[0][i]), math.Abs(values[2][i]-values[1][i])
			relative[k] = relative[k] || y.At(i, k) > 0 && first > 0 && finite(first+second) && second > first/2
		}
	}
	return relative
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
			if s.nearPole(j.RawRowView(i)) {
				clear(block.RawRowView(i))
			}
		}
	})
	return slopes
}

// nearPole reports whether f may be dividing by an output that the data cannot tell
// from zero. No slope holds over the error there.
func (s slopeRule) nearPole(j []float64) bool {
	for k, relative := range s.relative {
		if relative && len(j) > 1 && math.Abs(j[k]) < 16*s.resolution[k] {
			return true
		}
	}
	return false
}

// sizes returns the mean size of the values, and their root mean square.
func sizes(values, shares []float64) (size, rms float64) {
	for i, v := range values {
		size += shares[i] * math.Abs(v)
	}
	return size / floats.Sum(shares), moments.RMS(values, shares)
}

// slope is the difference of f in output k. Near the edge of f's domain it
// takes a step that is small beside the distance to the edge. A slope that is
// steep only over a range that the data cannot resolve would wreck the
// correction, so at that scale the difference becomes one-sided.
func (s slopeRule) slope(values []float64, j, theta *mat.Dense, k int) []float64 {
	slopes, size, units := make([]float64, len(values)), s.steps[k], s.units(j, k)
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
				moved.Set(row, k, centre+multiple*size*units[pending[row]])
			}
			sides[side] = s.apply(moved, at)
			for row := 0; s.relative != nil && s.relative[k] && row < len(centres); row++ {
				if (moved.At(row, k) > 0) != (centres[row] > 0) { // past the pole
					sides[side][row] = math.NaN()
				}
			}
		}
		var failed []int
		for row, i := range pending {
			up, down, step := sides[2][row], sides[3][row], size*units[i]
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
		pending, size = failed, size/4
	}
	return slopes
}
