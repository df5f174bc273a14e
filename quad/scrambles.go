package quad

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/internal/emulator"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/points"
)

// A batchFunc gives a row of values for each point of the base measure.
type batchFunc func(base *mat.Dense) (*mat.Dense, error)

// scrambles is randomised quasi-Monte Carlo: the running means of a function
// over independent scrambles of the Sobol sequence. Without a spread each is unbiased.
type scrambles struct {
	bases  []measure.Base
	count  int
	width  int // the numbers that the function holds for each point, which sets the size of a batch
	seed   uint64
	spread emulator.Spread

	length  int        // points taken from each
	level   []float64  // the first values, taken off so that long sums keep their digits
	reach   []float64  // the largest distance from level
	sums    *mat.Dense // a row for each scramble
	weights []float64
}

// extend takes each scramble to the given length. It calls f on few, large
// batches, one at a time.
func (s *scrambles) extend(ctx context.Context, length int, f batchFunc) error {
	const batchEntries = 1 << 21
	for s.length < length {
		if err := ctx.Err(); err != nil {
			return err
		}
		n := min(length-s.length, max(1, batchEntries/(s.count*(len(s.bases)+s.width+8))))
		base, weights := s.take(s.length, n)
		values, err := f(base)
		if err != nil {
			return err
		}
		s.add(values, weights)
	}
	return nil
}

// add counts values at the points that take returned.
func (s *scrambles) add(values *mat.Dense, weights [][]float64) {
	if s.sums == nil {
		s.level, s.weights = mat.Row(nil, 0, values), make([]float64, s.count)
		s.sums, s.reach = mat.NewDense(s.count, len(s.level), nil), make([]float64, len(s.level))
	}
	n := len(weights[0])
	for r := range s.count {
		sums := s.sums.RawRowView(r)
		s.weights[r] += floats.Sum(weights[r])
		for i, w := range weights[r] {
			for k, v := range values.RawRowView(r*n + i) {
				sums[k] += w * (v - s.level[k])
				s.reach[k] = max(s.reach[k], math.Abs(v-s.level[k]))
			}
		}
	}
	s.length += n
}

// take returns n points of each scramble, one scramble after another, with their weights.
func (s *scrambles) take(from, n int) (*mat.Dense, [][]float64) {
	base, weights := mat.NewDense(s.count*n, len(s.bases), nil), make([][]float64, s.count)
	blas.Parallel(s.count, func(r int) {
		rows := blas.Rows(base, r*n, (r+1)*n)
		points.NewSobol(len(s.bases), points.Split(s.seed, r)).Fill(rows, from)
		weights[r] = s.spread.Apply(rows, s.bases)
	})
	return base, weights
}

// estimate returns the mean over the scrambles, with the error that their scatter shows.
func (s *scrambles) estimate() estimate {
	means, deviations := make([]float64, len(s.level)), mat.DenseCopyOf(s.sums)
	for r, total := range s.weights {
		floats.Scale(1/total, deviations.RawRowView(r))
		floats.AddScaled(means, 1/float64(s.count), deviations.RawRowView(r))
	}
	for r := range s.count {
		floats.Sub(deviations.RawRowView(r), means)
	}
	floats.Add(means, s.level)
	deviations.Scale(emulator.StudentFactor(float64(s.count-1))/math.Sqrt(float64(s.count*(s.count-1))), deviations)
	// A step along one axis takes one of two sums, so the scrambles can agree
	// exactly. Then the rule of three bounds the chance of the other.
	for k, reach := range s.reach {
		if floor := 3 * reach / float64(s.count*s.length); floats.Norm(mat.Col(nil, k, deviations), 2) < 1e-9*floor {
			deviations.Set(0, k, floor)
		}
	}
	return newEstimate(means, deviations)
}
