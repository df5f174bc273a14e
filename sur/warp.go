package sur

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A warp compresses the bad values of an exact objective, so that a few huge ones
// do not drown the detail near the optimum. A shortfall d from the best value
// becomes c·log(1 + d/c), which leaves the best value and the slope there alone.
type warp struct {
	sense   sense // 0 if the values are not an objective's
	decades int   // c is the range of the values over 10^decades; 0 is no warp
}

const mostDecades = 6

// anchor returns the best of the values, and c.
func (w warp) anchor(values []float64) (best, c float64) {
	best = float64(w.sense) * floats.Max(w.sense.of(values))
	return best, (floats.Max(values) - floats.Min(values)) * math.Pow10(-w.decades)
}

// apply returns the warped values, and the log of the warp's Jacobian.
func (w warp) apply(values []float64) (warped []float64, logJacobian float64) {
	warped = slices.Clone(values)
	if best, c := w.anchor(values); w.decades > 0 && c > 0 {
		for i, v := range values {
			compressed := math.Log1p(math.Abs(v-best) / c)
			warped[i] = best - float64(w.sense)*c*compressed
			logJacobian -= compressed
		}
	}
	return warped, logJacobian
}

// undo inverts in place the warp that was applied to values.
func (w warp) undo(warped, values []float64) []float64 {
	best, c := w.anchor(values)
	for i, v := range warped {
		if d := float64(w.sense) * (best - v); w.decades > 0 && c > 0 && d > 0 {
			warped[i] = best - float64(w.sense)*c*math.Expm1(min(d/c, 50))
		}
	}
	return warped
}
