package kernels

import (
	"math"

	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/native"
)

// Every formula here sums positive terms, so that it keeps its relative
// accuracy at any lengthscale and far from the measure's mass.

// AxisMean implements Separable.
func (k Product) AxisMean(axis int, base measure.Base, x float64) float64 {
	a, p := k.Family.rate(k.Lengthscales[axis]), native.Shape(k.Family).Polynomial()
	switch {
	case a == 0:
		return 1
	case k.Family == Gaussian && base == measure.StandardNormal:
		return math.Exp(-a*a*x*x/(1+2*a*a)) / math.Sqrt(1+2*a*a)
	case k.Family == Gaussian:
		near, far := min(x, 1-x), max(x, 1-x)
		if a*near < -0.5 {
			return math.SqrtPi / (2 * a) * (math.Erfc(-a*near) - math.Erfc(a*far))
		}
		return math.SqrtPi / (2 * a) * (math.Erf(a*near) + math.Erf(a*far))
	case base == measure.StandardNormal:
		return maternHalfNormal(p, a, x) + maternHalfNormal(p, a, -x)
	case x >= 0 && x <= 1:
		return (maternArea(p, a*x, 0) + maternArea(p, a*(1-x), 0)) / a
	}
	// Outside the box, expand p about the distance to the nearer end.
	gap := a * max(-x, x-1)
	for i := range len(p) - 1 {
		for m := len(p) - 2; m >= i; m-- {
			p[m] += gap * p[m+1]
		}
	}
	return math.Exp(-gap) * maternArea(p, a, 0) / a
}

// AxisIntegral implements Separable.
func (k Product) AxisIntegral(axis int, base measure.Base) float64 {
	lengthscale := k.Lengthscales[axis]
	a, p := k.Family.rate(lengthscale), native.Shape(k.Family).Polynomial()
	switch {
	case a == 0:
		return 1
	case base == measure.StandardNormal: // x − y is N(0, 2)
		return Product{k.Family, []float64{lengthscale / math.Sqrt2}}.AxisMean(0, base, 0)
	case k.Family == Gaussian: // |x − y| has density 2(1 − r)
		return math.SqrtPi*math.Erf(a)/a + math.Expm1(-a*a)/(a*a)
	}
	return 2 * (maternArea(p, a, 0) - maternArea(p, a, 1)/a) / a
}

// maternArea is ∫₀ᵗ s^power p(s) exp(−s) ds, for power 0 or 1.
func maternArea(p [4]float64, t float64, power int) float64 {
	// lower[m] is the incomplete gamma function γ(m+1, t), and edge[m] is t^m·exp(−t).
	var lower, edge [6]float64
	edge[0] = math.Exp(-t)
	for m := 1; m < len(edge); m++ {
		edge[m] = edge[m-1] * t
	}
	if t > 2 {
		lower[0] = 1 - edge[0]
		for m := 1; m < 5; m++ {
			lower[m] = float64(m)*lower[m-1] - edge[m]
		}
	} else { // the recurrence would cancel: sum the top one's series, and descend
		term := edge[5] / 5
		for n := 6.0; term > 0x1p-54*lower[4]; n++ {
			lower[4] += term
			term *= t / n
		}
		for m := 4; m > 0; m-- {
			lower[m-1] = (lower[m] + edge[m]) / float64(m)
		}
	}
	area := 0.0
	for m, c := range p {
		area += c * lower[m+power]
	}
	return area
}

// maternHalfNormal is ∫₀^∞ p(ar) exp(−ar) φ(x + r) dr. It needs the moments
// M_m = φ(x) ∫₀^∞ r^m exp(−tr − r²/2) dr at t = x + a, for which
// M_(m+1) = m·M_(m−1) − t·M_m.
func maternHalfNormal(p [4]float64, a, x float64) float64 {
	t, density := x+a, math.Exp(-x*x/2)/(math.Sqrt2*math.SqrtPi)
	var moment [4]float64
	if t < 3 {
		moment[0] = math.Exp(a*(x+a/2)) * math.Erfc(t/math.Sqrt2) / 2
		moment[1] = density - t*moment[0]
		moment[2] = moment[0] - t*moment[1]
		moment[3] = 2*moment[1] - t*moment[2]
	} else { // upwards would cancel: get the ratios from Laplace's continued fraction
		ratio := 0.0
		for m := int((20/t + 3) * (20/t + 3)); m > 0; m-- {
			if ratio = float64(m) / (t + ratio); m < len(moment) {
				moment[m] = ratio
			}
		}
		moment[0] = density / (t + ratio)
		for m := 1; m < len(moment); m++ {
			moment[m] *= moment[m-1]
		}
	}
	return p[0]*moment[0] + a*(p[1]*moment[1]+a*(p[2]*moment[2]+a*p[3]*moment[3]))
}
