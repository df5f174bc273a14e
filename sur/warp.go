package sur

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A warp is an increasing map under which exact values may suit a Gaussian
// process better. It compresses what lies beyond a scale that is the given number
// of decades below the values' own, and at 0 decades compresses nothing. It
// keeps the value that matters and the slope there, so H keeps its units.
type warp interface {
	// apply returns the warped values, and the log of the Jacobian.
	apply(values []float64, decades int) (warped []float64, logJacobian float64)
	// undo inverts in place the warp that was applied to values.
	undo(warped, values []float64, decades int)
}

const mostDecades = 10

// A shortfallWarp keeps a few terrible values from drowning the detail near an
// optimum. A shortfall d from the best value becomes c·log(1 + d/c).
type shortfallWarp struct{ sense sense }

func (w shortfallWarp) anchor(values []float64, decades int) (best, c float64) {
	best = float64(w.sense) * floats.Max(w.sense.of(values))
	return best, (floats.Max(values) - floats.Min(values)) * math.Pow10(-decades)
}

func (w shortfallWarp) apply(values []float64, decades int) (warped []float64, logJacobian float64) {
	warped = slices.Clone(values)
	if best, c := w.anchor(values, decades); decades > 0 && c > 0 {
		for i, v := range values {
			compressed := math.Log1p(math.Abs(v-best) / c)
			warped[i] = best - float64(w.sense)*c*compressed
			logJacobian -= compressed
		}
	}
	return warped, logJacobian
}

func (w shortfallWarp) undo(warped, values []float64, decades int) {
	best, c := w.anchor(values, decades)
	for i, v := range warped {
		if d := float64(w.sense) * (best - v); decades > 0 && c > 0 && d > 0 {
			warped[i] = best - float64(w.sense)*c*math.Expm1(min(d/c, 50))
		}
	}
}

// A levelWarp is asinh(v/c), a logarithm that takes either sign, rescaled to keep the level.
type levelWarp struct{ level float64 }

func (w levelWarp) anchor(values []float64, decades int) (c, origin, unit float64) {
	c = floats.Norm(values, math.Inf(1)) * math.Pow10(-decades)
	return c, math.Asinh(w.level / c), math.Hypot(w.level, c)
}

func (w levelWarp) apply(values []float64, decades int) (warped []float64, logJacobian float64) {
	warped = slices.Clone(values)
	if c, origin, unit := w.anchor(values, decades); decades > 0 && c > 0 {
		for i, v := range values {
			warped[i] = w.level + unit*(math.Asinh(v/c)-origin)
			logJacobian += math.Log(unit / math.Hypot(v, c))
		}
	}
	// An output such as max(0, x) has a plateau on the level. That is not above it,
	// yet a Gaussian process would put half of it there, so it moves a typical distance down.
	gaps := []float64{}
	for i, v := range values {
		if v != w.level {
			gaps = append(gaps, math.Abs(warped[i]-w.level))
		}
	}
	if len(values)-len(gaps) > 1 {
		drop := 1 + math.Abs(w.level)
		if slices.Sort(gaps); len(gaps) > 0 {
			drop = gaps[len(gaps)/2]
		}
		for i, v := range values {
			if v == w.level {
				warped[i] -= drop
			}
		}
	}
	return warped, logJacobian
}

func (w levelWarp) undo(warped, values []float64, decades int) {
	if c, origin, unit := w.anchor(values, decades); decades > 0 && c > 0 {
		for i, v := range warped {
			warped[i] = c * math.Sinh(min(max(origin+(v-w.level)/unit, -50), 50))
		}
	}
}

// noWarp serves noisy values, whose mean a warp would change, and functionals that have no warp of their own.
type noWarp struct{}

func (noWarp) apply(values []float64, _ int) ([]float64, float64) { return slices.Clone(values), 0 }
func (noWarp) undo(_, _ []float64, _ int)                         {}

func warpFor(h Functional) warp {
	switch h := h.(type) {
	case Optimizer:
		return shortfallWarp{h.sense()}
	case Excursion:
		return levelWarp{h.level()}
	}
	return noWarp{}
}
