package measure

import (
	"math"

	"gonum.org/v1/gonum/mathext"
)

// gonum's gamma and beta quantiles fail in the tails, so these work on the log
// and logit scales, where both laws are log-concave.

// tinyLog is the log of an x below which P(X ≤ x) is its leading power to
// double precision.
const tinyLog = -200

// largeShape is where gonum's incomplete gamma and beta functions begin to lose
// digits, and asymptotic expansions have gained them.
const largeShape = 2e4

// logGammaQuantile is log x where P(Gamma(shape, 1) ≤ x) = Φ(z).
func logGammaQuantile(z, shape float64) float64 {
	if shape > largeShape {
		return math.Log(shape) + cornishFisher(z, logGammaCumulants(shape))
	}
	lgamma, _ := math.Lgamma(shape)
	leading := (logNormalCDF(z) + lgamma + math.Log(shape)) / shape
	if leading < tinyLog {
		return leading
	}
	start := leading
	if cube := 1 - 1/(9*shape) + z/(3*math.Sqrt(shape)); cube > 0 { // Wilson–Hilferty
		start = max(leading, math.Log(shape)+3*math.Log(cube))
	}
	return invertTail(z, start, func(s float64) (tail, logDensity float64) {
		x := math.Exp(s)
		if z <= 0 {
			return mathext.GammaIncReg(shape, x), shape*s - x - lgamma
		}
		return mathext.GammaIncRegComp(shape, x), shape*s - x - lgamma
	})
}

// logitBetaQuantile is logit x where P(Beta(a, b) ≤ x) = Φ(z).
func logitBetaQuantile(z, a, b float64) float64 {
	switch {
	case min(a, b) > largeShape: // logit x is the difference of two log-gamma variables
		ka, kb := logGammaCumulants(a), logGammaCumulants(b)
		return math.Log(a/b) + cornishFisher(z, [5]float64{ka[0] - kb[0], ka[1] + kb[1], ka[2] - kb[2], ka[3] + kb[3], ka[4] - kb[4]})
	case dwarfs(b, a):
		// −n·log(1 − x) is nearly Gamma(a); with this correction the error is O(n⁻⁴).
		n, logG := b+(a-1)/2, logGammaQuantile(z, a)
		logY := logG + math.Log1p((a-1)/n*(a+1+math.Exp(logG))/(24*n)) - math.Log(n)
		if logY < tinyLog {
			return logY
		}
		return math.Log(math.Expm1(math.Exp(logY)))
	case dwarfs(a, b):
		return -logitBetaQuantile(-z, b, a)
	case z > 0:
		return -lowerLogitBetaQuantile(-z, b, a)
	}
	return lowerLogitBetaQuantile(z, a, b)
}

func dwarfs(large, small float64) bool { return large > 1e3*(small+50) }

// logGammaCumulants are the first five of log(X/shape) for X ~ Gamma(shape, 1),
// from the asymptotic series of the polygamma functions.
func logGammaCumulants(shape float64) [5]float64 {
	r := 1 / shape
	return [5]float64{-r/2 - r*r/12, r * (1 + r/2 + r*r/6), -r * r * (1 + r), r * r * r * (2 + 3*r), -6 * r * r * r * r}
}

// cornishFisher is the quantile at normal score z of a nearly normal law with
// cumulants k (Abramowitz and Stegun 26.2.49).
func cornishFisher(z float64, k [5]float64) float64 {
	sd, z2 := math.Sqrt(k[1]), z*z
	g1, g2, g3 := k[2]/k[1]/sd, k[3]/k[1]/k[1], k[4]/k[1]/k[1]/sd
	return k[0] + sd*(z+g1*(z2-1)/6+g2*z*(z2-3)/24-g1*g1*z*(2*z2-5)/36+
		g3*(z2*z2-6*z2+3)/120-g1*g2*(z2*z2-5*z2+2)/24+g1*g1*g1*(12*z2*z2-53*z2+17)/324)
}

// lowerLogitBetaQuantile is logitBetaQuantile for z ≤ 0 and moderate shapes.
func lowerLogitBetaQuantile(z, a, b float64) float64 {
	lbeta := mathext.Lbeta(a, b)
	leading := (logNormalCDF(z) + lbeta + math.Log(a)) / a
	if leading < tinyLog {
		return leading
	}
	start := max(leading, math.Log(a/b)+z*math.Sqrt(1/a+1/b))
	return invertTail(z, start, func(s float64) (tail, logDensity float64) {
		logX, logRest := -softplus(-s), -softplus(s)
		switch {
		case logRest < tinyLog:
			tail = -math.Expm1(b*logRest - lbeta - math.Log(b))
		case s > 12: // x has rounded towards 1
			tail = 1 - mathext.RegIncBeta(b, a, math.Exp(logRest))
		default:
			tail = mathext.RegIncBeta(a, b, math.Exp(logX))
		}
		return tail, a*logX + b*logRest - lbeta
	})
}

func softplus(s float64) float64 { return max(s, 0) + math.Log1p(math.Exp(-math.Abs(s))) }

// invertTail finds the s whose tail probability, the lower one if z ≤ 0, is
// Φ(−|z|). It takes Newton steps on the tail's logarithm, inside a bracket.
func invertTail(z, s float64, at func(s float64) (tail, logDensity float64)) float64 {
	target, sign := logNormalCDF(-math.Abs(z)), 1.0
	if z > 0 {
		sign = -1
	}
	lo, hi := math.Inf(-1), math.Inf(1)
	for range 200 {
		tail, logDensity := at(s)
		excess := sign * (math.Log(tail) - target)
		if excess > 0 {
			hi = s
		} else {
			lo = s
		}
		step := -excess * math.Exp(math.Log(tail)-logDensity)
		if math.Abs(excess) < 1e-9 {
			return s + step
		}
		if reach := 1 + math.Abs(s)/2; !(math.Abs(step) < reach) {
			step = math.Copysign(reach, -excess)
		}
		if s += step; s <= lo || s >= hi {
			if s = (lo + hi) / 2; hi-lo < 1e-15*math.Abs(s) {
				break
			}
		}
	}
	return s
}
