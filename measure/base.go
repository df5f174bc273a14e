// Package measure declares random variables as maps from a base measure.
//
// Each axis of the base measure is U(0,1) or N(0,1), independently of the
// others. Kernel means under it are known in closed form, and since it does not
// depend on θ, one set of inner weights serves every outer point.
package measure

import (
	"math"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/mathext"
)

// A Base is the distribution of one axis of a base measure.
type Base uint8

// The two base distributions.
const (
	UnitUniform    Base = iota // U(0,1)
	StandardNormal             // N(0,1)
)

func (b Base) String() string { return [...]string{"uniform", "normal"}[b] }

// FromUnit is the quantile function of b.
func (b Base) FromUnit(u float64) float64 {
	if b == StandardNormal {
		return mathext.NormalQuantile(u)
	}
	return u
}

// ToUnit is the distribution function of b.
func (b Base) ToUnit(x float64) float64 {
	if b == StandardNormal {
		return normalCDF(x)
	}
	return x
}

// FromUnit maps points of the unit cube, in place, to points of the base
// measure whose axes are bases, and returns them.
func FromUnit(points *mat.Dense, bases []Base) *mat.Dense {
	for i := range points.RawMatrix().Rows {
		row := points.RawRowView(i)
		for j, b := range bases {
			row[j] = b.FromUnit(row[j])
		}
	}
	return points
}

func normalCDF(z float64) float64 { return 0.5 * math.Erfc(-z/math.Sqrt2) }
