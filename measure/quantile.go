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
		return logGammaSeries(z, shape)
	}
	lgamma, _ := math.Lgamma(shape)
	leading := (logNormalCDF(z) + lgamma + math.Log(shape)) / shape
	if leading < tinyLog {
		return leading
	}
	start := leading
	if seriesError(z, shape) < 1 {
		start = logGammaSeries(z, shape)
	} else if cube := 1 - 1/(9*shape) + z/(3*math.Sqrt(shape)); cube > 0 { // Wilson–Hilferty
		start = max(leading, math.Log(shape)+3*math.Log(cube))
	}
	// The upper tail is several times dearer at small shapes, so it waits until the lower has lost two digits.
	upper := z > 2.5
	return invertTail(z, upper, start, func(s float64) (tail, logDensity, slope float64) {
		x := math.Exp(s)
		if upper {
			return mathext.GammaIncRegComp(shape, x), shape*s - x - lgamma, shape - x
		}
		return mathext.GammaIncReg(shape, x), shape*s - x - lgamma, shape - x
	})
}

// logitBetaQuantile is logit x where P(Beta(a, b) ≤ x) = Φ(z).
func logitBetaQuantile(z, a, b float64) float64 {
	switch {
	case min(a, b) > largeShape:
		return logitBetaSeries(z, a, b)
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

// logGammaSeries is logGammaQuantile to within seriesError.
func logGammaSeries(z, shape float64) float64 {
	return math.Log(shape) + cornishFisher(z, logGammaCumulants(shape))
}

// logitBetaSeries is logitBetaQuantile to within seriesError of the smaller shape.
// The logit is the difference of two log-gamma variables.
func logitBetaSeries(z, a, b float64) float64 {
	ka, kb := logGammaCumulants(a), logGammaCumulants(b)
	return math.Log(a/b) + cornishFisher(z, [5]float64{ka[0] - kb[0], ka[1] + kb[1], ka[2] - kb[2], ka[3] + kb[3], ka[4] - kb[4]})
}

// seriesError is several times the first term that cornishFisher leaves out. It
// is +Inf where the terms have stopped falling.
func seriesError(z, shape float64) float64 {
	size := (4 + z*z) / shape
	if size > 1 {
		return math.Inf(1)
	}
	return size * size * math.Sqrt(size) / 50
}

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
	if seriesError(z, min(a, b)) < 1 {
		start = logitBetaSeries(z, a, b)
	}
	return invertTail(z, false, start, func(s float64) (tail, logDensity, slope float64) {
		shared := math.Log1p(math.Exp(-math.Abs(s)))
		logX, logRest := min(s, 0)-shared, min(-s, 0)-shared
		x := math.Exp(logX)
		switch {
		case logRest < tinyLog:
			tail = -math.Expm1(b*logRest - lbeta - math.Log(b))
		case s > 12: // x has rounded towards 1
			tail = 1 - mathext.RegIncBeta(b, a, math.Exp(logRest))
		default:
			tail = mathext.RegIncBeta(a, b, x)
		}
		return tail, a*logX + b*logRest - lbeta, a - (a+b)*x
	})
}

// invertTail finds the s at which the distribution function is Φ(z), from its
// upper tail or its lower one. It takes Halley's steps on the tail's logarithm,
// inside a bracket. slope is the derivative of logDensity.
func invertTail(z float64, upper bool, s float64, at func(s float64) (tail, logDensity, slope float64)) float64 {
	sign := 1.0
	if upper {
		sign = -1
	}
	target, lo, hi := logNormalCDF(sign*z), math.Inf(-1), math.Inf(1)
	for range 200 {
		tail, logDensity, slope := at(s)
		logTail := math.Log(tail)
		excess, hazard := sign*(logTail-target), math.Exp(logDensity-logTail)
		if excess > 0 {
			hi = s
		} else {
			lo = s
		}
		step := -excess / hazard
		bend := step * (slope - sign*hazard) / 2
		if math.Abs(bend) < 0.5 {
			step /= 1 + bend
		}
		if max(math.Abs(excess), math.Abs(bend), math.Abs(step)) < 1e-5 { // what is left is about its cube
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
