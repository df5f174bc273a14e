package sur

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A warp is an increasing map under which exact values may suit a Gaussian
// process better. It compresses what lies beyond a scale that is some decades
// below the values' own, and at 0 decades compresses nothing. It keeps the value
// that matters and the slope there, so H keeps its units.
type warp struct {
	shape   shape // nil for noisy values, whose mean a warp would change
	decades int
}

const mostDecades = 10

// A shape returns a warp's map for some values, its inverse and its slope, where
// share is the scale over the values' own.
type shape func(values []float64, share float64) (forward, inverse, slope func(float64) float64)

// shapesFor lists the shapes that suit h, the most usual first.
func shapesFor(h Functional) []shape {
	switch h := h.(type) {
	case Optimizer:
		return []shape{shortfall(h.sense())}
	case Excursion:
		// An output that has had a constant added is logarithmic from one of its ends.
		zero := func([]float64) float64 { return 0 }
		return []shape{logarithm(h.level(), zero), logarithm(h.level(), floats.Min), logarithm(h.level(), floats.Max)}
	}
	return nil
}

// apply returns the warped values, and the log of the Jacobian.
func (w warp) apply(values []float64) (warped []float64, logJacobian float64) {
	warped = slices.Clone(values)
	if w.decades > 0 {
		forward, _, slope := w.shape(values, math.Pow10(-w.decades))
		for i, v := range values {
			warped[i] = forward(v)
			logJacobian += math.Log(slope(v))
		}
	}
	return warped, logJacobian
}

// undo inverts in place the warp that was applied to values.
func (w warp) undo(warped, values []float64) {
	if w.decades > 0 {
		_, inverse, _ := w.shape(values, math.Pow10(-w.decades))
		for i, v := range warped {
			warped[i] = inverse(v)
		}
	}
}

// shortfall keeps a few terrible values from drowning the detail near an optimum.
// A shortfall d from the best value becomes c·log(1 + d/c).
func shortfall(s sense) shape {
	return func(values []float64, share float64) (forward, inverse, slope func(float64) float64) {
		best, c := float64(s)*floats.Max(s.of(values)), -float64(s)*share*(floats.Max(values)-floats.Min(values))
		return func(v float64) float64 { return best + c*math.Log1p((v-best)/c) },
			func(v float64) float64 {
				if d := (v - best) / c; d > 0 {
					return best + c*math.Expm1(min(d, 50))
				}
				return v
			},
			func(v float64) float64 { return 1 / (1 + (v-best)/c) }
	}
}

// logarithm is asinh((v − origin)/c), which takes either sign, rescaled to keep the level.
func logarithm(level float64, originOf func(values []float64) float64) shape {
	return func(values []float64, share float64) (forward, inverse, slope func(float64) float64) {
		origin := originOf(values)
		c := share * max(floats.Max(values)-origin, origin-floats.Min(values))
		atLevel, unit := math.Asinh((level-origin)/c), math.Hypot(level-origin, c)
		return func(v float64) float64 { return level + unit*(math.Asinh((v-origin)/c)-atLevel) },
			func(v float64) float64 { return origin + c*math.Sinh(min(max(atLevel+(v-level)/unit, -50), 50)) },
			func(v float64) float64 { return unit / math.Hypot(v-origin, c) }
	}
}

// lowerPlateau moves values that repeat the level a typical distance down. An
// output such as max(0, x) has a plateau there. That is not above the level, yet a
// Gaussian process would put half of it so.
func lowerPlateau(values []float64, level float64) {
	var gaps []float64
	for _, v := range values {
		if v != level {
			gaps = append(gaps, math.Abs(v-level))
		}
	}
	drop := 1 + math.Abs(level)
	if slices.Sort(gaps); len(gaps) > 0 {
		drop = gaps[len(gaps)/2]
	}
	for i, v := range values {
		if v == level && len(values)-len(gaps) > 1 {
			values[i] -= drop
		}
	}
}
