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

// logGammaQuantile is log x where P(Gamma(shape, 1) ≤ x) = Φ(z).
func logGammaQuantile(z, shape float64) float64 {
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
	if z > 0 {
		return -logitBetaQuantile(-z, b, a)
	}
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
		case s > 8: // x has rounded towards 1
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
