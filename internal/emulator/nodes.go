package emulator

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/measure"
)

// A Spread moves nodes towards the tails and edges of a base measure, where a
// regression is weakest.
type Spread struct {
	Strength float64 // from 0, which samples the measure itself, to 1
	// Free widens normal axes without limit, for nodes at which g is not run.
	// Otherwise the widening fades by five standard deviations, so that g sees
	// no values that plain sampling could not have produced.
	Free bool
	Only int // if not 0, the one axis to spread, counted from 1
}

// SpreadFor returns the strongest spread whose weights stay even in dim dimensions.
func SpreadFor(dim int) Spread {
	if dim > 12 {
		return Spread{}
	}
	return Spread{Strength: min(1, 2/float64(dim))}
}

// FreeSpreadFor is SpreadFor for integrating a fitted function.
func FreeSpreadFor(dim int) Spread { return Spread{Strength: SpreadFor(dim).Strength, Free: true} }

// Apply maps points of the unit cube, in place, to nodes of the base measure,
// and returns each one's importance weight.
func (s Spread) Apply(points *mat.Dense, bases []measure.Base) []float64 {
	weights := make([]float64, points.RawMatrix().Rows)
	for i := range weights {
		row := points.RawRowView(i)
		weight, exponent := 1.0, 0.0
		for a, base := range bases {
			u := row[a]
			switch {
			case s.Strength == 0 || s.Only != 0 && s.Only != a+1 || s.Free && base == measure.UnitUniform:
				row[a] = base.FromUnit(u)
			case base == measure.UnitUniform: // towards Chebyshev's nodes
				sin, cos := math.Sincos(math.Pi / 2 * u)
				row[a] = min(u+s.Strength*(sin*sin-u), 1-0x1p-53)
				weight *= 1 + s.Strength*(math.Pi*sin*cos-1)
			default:
				z := base.FromUnit(u)
				stretch, slope := 1+0.7*s.Strength, 1+0.7*s.Strength
				if !s.Free {
					bump := 0.6 * s.Strength * math.Exp(-z*z/10)
					stretch, slope = 1+bump, 1+bump*(1-z*z/5)
				}
				row[a] = z * stretch
				weight *= slope
				exponent += z * z * (1 - stretch*stretch) / 2
			}
		}
		weights[i] = weight * math.Exp(exponent)
	}
	return weights
}
