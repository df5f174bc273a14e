package quad

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/internal/emulator"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/points"
)

// corrected returns the emulator's integral plus the mean of its residuals. The
// error is that of the held-out residuals, or of the emulator's paths if larger.
func (s *surrogate) corrected(ctx context.Context) (estimate, error) {
	n, outputs := s.sample.Y.Dims()
	e := estimate{make([]float64, outputs), make([]float64, outputs), mat.NewDense(n, outputs, nil)}
	paths, err := s.paths(ctx)
	if err != nil {
		return e, err
	}
	total := floats.Sum(s.weights)
	tails := s.tailBias(ctx, total)
	inside, widest := floats.Sum(s.sample.Weights)/total, 0.0 // the most that any standard error is multiplied by
	only, rare := mat.NewDense(n, outputs, nil), mat.NewDense(outputs, outputs, nil)
	for k := range outputs {
		if err := ctx.Err(); err != nil {
			return e, err
		}
		only.SetCol(k, slices.Repeat([]float64{inside}, n))
		c := s.emulator.Correct(s.sample.Weights, only)
		rare.Set(k, k, emulator.RareHalfWidth(blas.Columns(s.sample.Y, []int{k}), blas.Columns(only, []int{k}), n))
		only.SetCol(k, make([]float64, n))
		e.means[k] = c.Shift
		spread := s.emulator.SpreadAfter(c, floats.Norm(mat.Col(nil, k, paths), 2)/math.Sqrt(emulator.Paths), n)
		e.halfWidths[k] = s.optimism * max(c.HalfWidth(), emulator.StudentFactor(emulator.Paths)*spread)
		// Residuals that lean further than the correction went are a bias.
		e.halfWidths[k] += math.Abs(inside*stat.Mean(mat.Col(nil, k, s.emulator.HeldOut), s.sample.Weights)-c.Shift) + tails[k]
		if c.StdErr > 0 {
			widest = max(widest, e.halfWidths[k]/c.StdErr)
		}
	}
	for i, w := range s.sample.Weights {
		floats.ScaleTo(e.errors.RawRowView(i), widest*w/total, s.emulator.HeldOut.RawRowView(i))
	}
	e = e.plus(newEstimate(make([]float64, outputs), rare))
	if s.emulator.Creased() {
		e = e.plus(s.cliffs())
	}
	if s.gate != nil {
		edge, err := edgeError(ctx, s.gate, s.joint, s.emulator, points.Split(s.seed, edgeStream))
		if err != nil {
			return e, err
		}
		e = e.plus(edge)
	}
	integral, err := s.integral(ctx, floats.ScaleTo(make([]float64, outputs), 0.03, e.halfWidths), len(s.weights))
	if err != nil {
		return e, err
	}
	return e.plus(integral), nil
}

// extrapolation is how far the error beyond the outermost points may pass theirs,
// set by the lognormal case of "go run ./bench/quad other".
const extrapolation = 3

// closeness is minus each point's squared distance along the normal axes.
func (s *surrogate) closeness(base *mat.Dense) []float64 {
	closeness := make([]float64, base.RawMatrix().Rows)
	for i := range closeness {
		for a, z := range base.RawRowView(i) {
			if s.bases[a] == measure.StandardNormal {
				closeness[i] -= z * z
			}
		}
	}
	return closeness
}

// tailBias bounds, for each output, the error beyond the outermost points, where
// no residual can show it. It adds a multiple of those points' residuals to how
// far the emulator and the earlier one part out there.
func (s *surrogate) tailBias(ctx context.Context, total float64) []float64 {
	bias := make([]float64, s.sample.Y.RawMatrix().Cols)
	if !slices.Contains(s.bases, measure.StandardNormal) {
		return bias
	}
	add := func(weight float64, errors []float64) {
		for k, v := range errors {
			bias[k] += weight * math.Abs(v)
		}
	}
	closeness := s.closeness(s.sample.Base)
	for _, i := range smallest(closeness, 12) {
		add(extrapolation*s.sample.Weights[i]/total, s.emulator.HeldOut.RawRowView(i))
	}
	if s.gate != nil { // outside a gate, fits are free to part
		return bias
	}
	const count = 2048
	base, weights := (&scrambles{bases: s.bases, count: 1, seed: s.seed, spread: emulator.FreeSpreadFor(len(s.bases))}).take(0, count)
	gaps, err := s.onBase(ctx, gapBetween(s.emulator, s.earlier))(base)
	for i, c := range s.closeness(base) {
		if err == nil && c < closeness[0] { // where the variables have no values, there is nothing to compare
			add(weights[0][i]/count, gaps.RawRowView(i))
		}
	}
	return bias
}

// cliffs is the error from steep steps of the emulator that fall between the
// points. They leave no residual, yet could lie anywhere in the gap. A point is
// next to one if the second difference there does not shrink with the step, as it
// does at least in proportion for a kink.
func (s *surrogate) cliffs() estimate {
	step, total := 8/float64(len(s.weights)), floats.Sum(s.weights) // in standard deviations: a few gaps
	centre, signs := s.emulator.At(s.sample.Base, s.sample.Values), emulator.Signs(len(s.sample.Weights), s.seed)
	moved := func(m *mat.Dense, by float64) *mat.Dense {
		if m == nil {
			return nil
		}
		_, spread := columnScales(m)
		var x mat.Dense
		x.Apply(func(i, a int, v float64) float64 { return v + by*spread[a]*signs.At(i, a%emulator.Paths) }, m)
		return &x
	}
	bend := func(by float64) *mat.Dense {
		sum := s.emulator.At(moved(s.sample.Base, by), moved(s.sample.Values, by))
		sum.Add(sum, s.emulator.At(moved(s.sample.Base, -by), moved(s.sample.Values, -by)))
		floats.AddScaled(sum.RawMatrix().Data, -2, centre.RawMatrix().Data)
		return sum
	}
	near, far := bend(step), bend(4*step)
	near.Apply(func(i, k int, v float64) float64 {
		if math.Abs(v) > 0.3*math.Abs(far.At(i, k)) {
			return v * s.sample.Weights[i] / total
		}
		return 0
	}, near)
	return newEstimate(make([]float64, near.RawMatrix().Cols), near)
}

// paths returns draws of the error in the emulator's integral, one to a row.
func (s *surrogate) paths(ctx context.Context) (*mat.Dense, error) {
	known, rest := s.split()
	if rest != nil {
		sampled, err := s.sampleFreely(ctx, rest.WithPaths, func(*scrambles) bool { return true })
		if err != nil {
			return nil, err
		}
		floats.Add(known, sampled.means)
	}
	outputs := len(known) / (1 + emulator.Paths)
	return mat.NewDense(emulator.Paths, outputs, known[outputs:]), nil
}
