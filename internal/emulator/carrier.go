package emulator

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/nestquad/nestquad/blas"
)

// A carrier is a positive output that is a factor of another, as a likelihood is
// of each moment that it weights. Fitting the other's ratio to it keeps their
// quotient accurate where both are tiny, and their errors then cancel in it.
type carrier struct {
	part
	output int
}

// carrierOf returns the output that may carry y, which stands for output k, or −1.
func (s Sample) carrierOf(k int, y []float64, fits []fitted) int {
	canCarry := func(j int) bool {
		return j >= 0 && j != k && s.Relative[j] && fits[j].link.kind == logarithm && fits[j].link.factor > 0 && (j < k || !s.Relative[k])
	}
	if s.carriers != nil && canCarry(s.carriers[k]) {
		return s.carriers[k]
	}
	best, least := -1, 1.0
	for j := 0; j < len(fits) && !fits[k].settled; j++ {
		if !canCarry(j) {
			continue
		}
		var logs, logRatios []float64
		for i, v := range y {
			if size := s.Y.At(i, j); min(size, math.Abs(v)) >= smallestPositive {
				logs, logRatios = append(logs, math.Log(math.Abs(v))), append(logRatios, math.Log(math.Abs(v))-math.Log(size))
			}
		}
		if left := stat.Variance(logRatios, nil) / stat.Variance(logs, nil); len(logs) >= fewestRows && left < least {
			best, least = j, left
		}
	}
	return best
}

// carry fits t's values in proportion to a carrier, and returns that fit unless
// the one without it is far better.
func (t task) carry(ctx context.Context, s Sample, alone fitted, c *carrier, factor fitted) (fitted, error) {
	sizes := mat.Col(nil, c.output, s.Y)
	var rows []int
	for i, size := range sizes {
		if size >= smallestPositive {
			rows = append(rows, i)
		}
	}
	ratio, known := t.on(s, rows)
	for r, i := range rows {
		ratio.y[r], ratio.importance[r] = ratio.y[r]/sizes[i], ratio.importance[r]*sizes[i]*sizes[i]
	}
	if floats.Norm(ratio.y, math.Inf(1)) > largestOutput {
		return alone, nil
	}
	if t.inherited != nil {
		ratio.inherited = blas.Pick(t.inherited, rows)
		for r, i := range rows {
			floats.AddScaled(ratio.inherited.RawRowView(r), -ratio.y[r], s.inherited[c.output].RawRowView(i))
			floats.Scale(1/sizes[i], ratio.inherited.RawRowView(r))
		}
	}
	f, err := ratio.fit(ctx, known)
	if err != nil {
		return f, err
	}
	if alone.innerStandings = f.standings; s.carriers == nil && ratio.score(f.heldOut) > 1e3*alone.score {
		return alone, nil
	}
	product := func(ratioErrors, factorErrors []float64) []float64 {
		errs := slices.Clone(t.y) // where the carrier underflows, the fit is zero
		for r, i := range rows {
			errs[i] = ratioErrors[r]*(sizes[i]-factorErrors[i]) + ratio.y[r]*factorErrors[i]
		}
		return errs
	}
	f.residuals, f.heldOut = product(f.residuals, factor.residuals), product(f.heldOut, factor.heldOut)
	f.carrier, f.standings, f.innerStandings = c, alone.standings, f.standings
	return f, nil
}

// multiplyPaths multiplies each row of dst, a value and its paths, by that of factor.
func multiplyPaths(dst, factor *mat.Dense) {
	for i := range dst.RawMatrix().Rows {
		row, other := dst.RawRowView(i), factor.RawRowView(i)
		value := row[0]
		floats.Scale(other[0], row)
		floats.AddScaled(row[1:], value, other[1:])
	}
}
