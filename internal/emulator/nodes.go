package emulator

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/points"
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

// OrNone calls use with s and, if that fails, with no spread. Far in the tails, a
// conditional distribution may get an impossible argument.
func (s Spread) OrNone(use func(Spread) error) error {
	if use(s) == nil {
		return nil
	}
	return use(Spread{})
}

// NewProbe returns the Sobol points from … from+count−1, freely spread over the
// axes bases, with the variables that toValues makes of them.
func NewProbe(bases []measure.Base, toValues func(*mat.Dense) (*mat.Dense, error), seed uint64, from, count int) (p Probe, err error) {
	err = FreeSpreadFor(len(bases)).OrNone(func(spread Spread) (err error) {
		p.Base = points.Take(points.NewSobol(len(bases), seed), from, count)
		p.Weights = spread.Apply(p.Base, bases)
		p.Values, err = toValues(p.Base)
		return err
	})
	return p, err
}

// Apply maps points of the unit cube, in place, to nodes of the base measure,
// and returns each one's importance weight.
func (s Spread) Apply(unit *mat.Dense, bases []measure.Base) []float64 {
	weights := make([]float64, unit.RawMatrix().Rows)
	for i := range weights {
		row := unit.RawRowView(i)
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
