package measure

import (
	"math"

	"gonum.org/v1/gonum/mathext"
)

// Every law but the uniform maps from N(0,1): quantile functions are singular
// at 0 and 1, but smooth in the normal score.

// Normal is the normal distribution.
func Normal[A, B Arg](mean A, sd B) Distribution { return normalLaw.with(param(mean), param(sd)) }

var normalLaw = register(law{
	name: "normal", argNames: []string{"mean", "sd"}, base: StandardNormal, linear: true,
	requires: "sd ≥ 0", valid: func(a []float64) bool { return a[1] >= 0 },
	value: func(z float64, a []float64) float64 { return a[0] + a[1]*z },
})

// LogNormal is the distribution whose logarithm is Normal(meanlog, sdlog).
func LogNormal[A, B Arg](meanlog A, sdlog B) Distribution {
	return logNormalLaw.with(param(meanlog), param(sdlog))
}

var logNormalLaw = register(law{
	name: "lognormal", argNames: []string{"meanlog", "sdlog"}, base: StandardNormal,
	requires: "sdlog ≥ 0", valid: func(a []float64) bool { return a[1] >= 0 },
	value: func(z float64, a []float64) float64 { return math.Exp(a[0] + a[1]*z) },
})

// Uniform is the uniform distribution on (lo, hi).
func Uniform[A, B Arg](lo A, hi B) Distribution { return uniformLaw.with(param(lo), param(hi)) }

var uniformLaw = register(law{
	name: "uniform", argNames: []string{"lo", "hi"}, base: UnitUniform, linear: true,
	requires: "lo ≤ hi", valid: func(a []float64) bool { return a[0] <= a[1] },
	value: func(u float64, a []float64) float64 { return a[0] + (a[1]-a[0])*u },
})

// Gamma is the gamma distribution, of mean shape/rate.
func Gamma[A, B Arg](shape A, rate B) Distribution { return gammaLaw.with(param(shape), param(rate)) }

var gammaLaw = register(law{
	name: "gamma", argNames: []string{"shape", "rate"}, base: StandardNormal,
	requires: "shape > 0 and rate > 0", valid: allPositive,
	score: func(z float64, a []float64) float64 { return logGammaQuantile(z, a[0]) }, shapeArgs: 1,
	value: func(s float64, a []float64) float64 { return max(math.Exp(s)/a[1], math.SmallestNonzeroFloat64) },
})

// Beta is the beta distribution, of mean a/(a+b).
func Beta[A, B Arg](a A, b B) Distribution { return betaLaw.with(param(a), param(b)) }

var betaLaw = register(law{
	name: "beta", argNames: []string{"a", "b"}, base: StandardNormal,
	requires: "a > 0 and b > 0", valid: allPositive,
	score: func(z float64, a []float64) float64 { return logitBetaQuantile(z, a[0], a[1]) }, shapeArgs: 2,
	value: func(s float64, _ []float64) float64 { return proportion(s) },
})

// proportion is the inverse logit of s. It is never 0 or 1, since models take log(p) and log(1 − p).
func proportion(s float64) float64 {
	return min(max(1/(1+math.Exp(-s)), math.SmallestNonzeroFloat64), 1-0x1p-53)
}

// Exponential is the exponential distribution, of mean 1/rate.
func Exponential[A Arg](rate A) Distribution { return exponentialLaw.with(param(rate)) }

var exponentialLaw = register(law{
	name: "exponential", argNames: []string{"rate"}, base: StandardNormal,
	requires: "rate > 0", valid: allPositive,
	value: func(z float64, a []float64) float64 { return -logNormalCDF(-z) / a[0] },
})

// Weibull is the Weibull distribution.
func Weibull[A, B Arg](shape A, scale B) Distribution {
	return weibullLaw.with(param(shape), param(scale))
}

var weibullLaw = register(law{
	name: "weibull", argNames: []string{"shape", "scale"}, base: StandardNormal,
	requires: "shape > 0 and scale > 0", valid: allPositive,
	value: func(z float64, a []float64) float64 { return a[1] * math.Pow(-logNormalCDF(-z), 1/a[0]) },
})

// Student is Student's t distribution with df degrees of freedom, shifted and scaled.
func Student[A, B, C Arg](df A, loc B, scale C) Distribution {
	return studentLaw.with(param(df), param(loc), param(scale))
}

var studentLaw = register(law{
	name: "student", argNames: []string{"df", "loc", "scale"}, base: StandardNormal,
	requires: "df > 0 and scale ≥ 0", valid: func(a []float64) bool { return a[0] > 0 && a[2] >= 0 },
	// With B ~ Beta(df/2, df/2), √df·sinh(logit(B)/2) is t with df degrees (Cacoullos 1965).
	score: func(z float64, a []float64) float64 { return logitBetaQuantile(z, a[0]/2, a[0]/2) }, shapeArgs: 1,
	value: func(s float64, a []float64) float64 { return a[1] + a[2]*math.Sqrt(a[0])*math.Sinh(s/2) },
})

// Triangular is the triangular distribution on (lo, hi).
func Triangular[A, B, C Arg](lo A, mode B, hi C) Distribution {
	return triangularLaw.with(param(lo), param(mode), param(hi))
}

var triangularLaw = register(law{
	name: "triangular", argNames: []string{"lo", "mode", "hi"}, base: StandardNormal,
	requires: "lo ≤ mode ≤ hi", valid: func(a []float64) bool { return a[0] <= a[1] && a[1] <= a[2] },
	value: func(z float64, a []float64) float64 {
		lo, mode, hi := a[0], a[1], a[2]
		if p := normalCDF(z); p*(hi-lo) < mode-lo {
			return lo + math.Sqrt(p*(hi-lo)*(mode-lo))
		}
		return hi - math.Sqrt(normalCDF(-z)*(hi-lo)*(hi-mode))
	},
})

// TruncNormal is Normal(mean, sd) confined to (lo, hi). Either end may be infinite.
func TruncNormal[A, B, C, D Arg](mean A, sd B, lo C, hi D) Distribution {
	return truncNormalLaw.with(param(mean), param(sd), param(lo), param(hi))
}

// farthestCut is how many sd from the mean a truncated normal's range may
// begin before its mass underflows.
const farthestCut = 35

var truncNormalLaw = register(law{
	name: "truncnormal", argNames: []string{"mean", "sd", "lo", "hi"}, base: StandardNormal, infiniteArgs: true,
	requires: "sd > 0 and lo < hi (which may be infinite), within 35 sd of the mean",
	valid: func(a []float64) bool {
		return a[1] > 0 && a[2] < a[3] && !math.IsInf(math.Abs(a[0])+a[1], 0) && max(a[2]-a[0], a[0]-a[3]) < farthestCut*a[1]
	},
	value: func(z float64, a []float64) float64 {
		lo, hi := (a[2]-a[0])/a[1], (a[3]-a[0])/a[1]
		p, q := normalCDF(z), normalCDF(-z)
		// Invert whichever tail is the smaller, as the other has lost its digits.
		var x float64
		if max(-lo, hi) < 0.5 { // both have, in a range that is narrow beside sd
			x = math.Sqrt2 * math.Erfinv(q*math.Erf(lo/math.Sqrt2)+p*math.Erf(hi/math.Sqrt2))
		} else if below := q*normalCDF(lo) + p*normalCDF(hi); below < 0.5 {
			x = mathext.NormalQuantile(max(below, math.SmallestNonzeroFloat64))
		} else {
			x = -mathext.NormalQuantile(max(q*normalCDF(-lo)+p*normalCDF(-hi), math.SmallestNonzeroFloat64))
		}
		return min(max(a[0]+a[1]*x, a[2]), a[3])
	},
})

// Dirichlet is the distribution of a group of proportions that sum to one. Its
// Variable lists one name for each argument, separated by commas.
func Dirichlet[A Arg](alphas ...A) Distribution {
	args := make([]Param, len(alphas))
	for i, alpha := range alphas {
		args[i] = param(alpha)
	}
	return dirichletLaw.with(args...)
}

// dirichletLaw has no map of its own: New breaks a group into beta variables.
var dirichletLaw = register(law{name: "dirichlet", requires: "every alpha > 0", valid: allPositive})

// shareLaw is the logit of one member's share of what its group has left.
var shareLaw = &law{
	name: "dirichlet", argNames: []string{"alpha", "the later alphas"}, base: StandardNormal,
	requires: dirichletLaw.requires, valid: allPositive, score: betaLaw.score, shapeArgs: 2,
	value: func(s float64, _ []float64) float64 { return s },
}

func allPositive(args []float64) bool {
	for _, a := range args {
		if a <= 0 {
			return false
		}
	}
	return true
}

func logNormalCDF(z float64) float64 {
	if z > 0 {
		return math.Log1p(-normalCDF(-z))
	}
	return math.Log(normalCDF(z))
}
