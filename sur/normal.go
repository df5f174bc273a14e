package sur

import (
	"math"

	"gonum.org/v1/gonum/integrate/quad"

	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/native"
)

func normalDensity(z float64) float64 { return math.Exp(-z*z/2) / (math.Sqrt2 * math.SqrtPi) }

func normalCDF(z float64) float64 { return measure.StandardNormal.ToUnit(z) }

// improvement is E max(0, lead + sd·Z), for a standard normal Z.
func improvement(lead, sd float64) float64 {
	if !(math.Abs(lead) < 37*sd) { // the density underflows
		return max(lead, 0)
	}
	z := lead / sd
	return sd * (normalDensity(z) + z*normalCDF(z))
}

// logImprovement is the logarithm of improvement, and finite wherever sd > 0.
func logImprovement(lead, sd float64) float64 {
	if sd == 0 || lead > -30*sd {
		return math.Log(improvement(lead, sd))
	}
	// This is φ(z)·(1 − |z|·√(π/2)·erfcx(|z|/√2)), by the asymptotic series of erfcx.
	r := (sd / lead) * (sd / lead)
	return math.Log(sd*r*(1-3*r*(1-5*r*(1-7*r*(1-9*r))))/(math.Sqrt2*math.SqrtPi)) - 1/(2*r)
}

const legendreOrder = 12

var legendreNodes, legendreWeights = func() (nodes, weights [legendreOrder]float64) {
	quad.Legendre{}.FixedLocations(nodes[:], weights[:], 0, 1)
	return nodes, weights
}()

// An orthantSum adds up terms w·(Φ₂(a, b; ρ) − Φ(a)Φ(b)): covariances between
// the indicators of two correlated normals. Each is Sheppard's integral
//
//	(1/2π) ∫ exp(−(a² + b² − 2ab·sin t) / 2cos²t) dt, from 0 to asin ρ,
//
// in the variable tan(t/2), which needs no trigonometry. Terms are buffered so
// that their exponentials are taken as a vector.
type orthantSum struct {
	exponents, factors [64 * legendreOrder]float64
	used               int
	sum                float64
}

func (s *orthantSum) add(w, a, b, rho float64) {
	if s.used == len(s.exponents) {
		s.total()
	}
	rho = min(max(rho, -1), 1)
	end := rho / (1 + math.Sqrt(1-rho*rho))
	exponents, factors := s.exponents[s.used:][:legendreOrder], s.factors[s.used:][:legendreOrder]
	squares, cross := (a*a+b*b)/2, 2*a*b
	for k := range legendreOrder {
		u := end * legendreNodes[k]
		plus, minus := 1+u*u, (1-u*u)*(1-u*u)
		inverse := 1 / (plus * minus)
		exponents[k] = (cross*u - squares*plus) * plus * plus * inverse
		factors[k] = w * end * legendreWeights[k] * minus * inverse
	}
	s.used += legendreOrder
}

func (s *orthantSum) total() float64 {
	native.Exp(s.exponents[:s.used])
	for k, e := range s.exponents[:s.used] {
		s.sum += e * s.factors[k]
	}
	s.used = 0
	return s.sum / math.Pi
}
