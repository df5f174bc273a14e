package measure

import (
	"math"

	"gonum.org/v1/gonum/mathext"
)

// Discrete laws map from U(0,1), so that a grid gives each value its share.

// Bernoulli is 1 with probability p, and otherwise 0.
func Bernoulli[A Arg](p A) Distribution { return bernoulliLaw.with(param(p)) }

var bernoulliLaw = register(law{
	name: "bernoulli", argNames: []string{"p"}, base: UnitUniform, discrete: true,
	requires: "0 ≤ p ≤ 1", valid: func(a []float64) bool { return 0 <= a[0] && a[0] <= 1 },
	value: func(u float64, a []float64) float64 {
		if u > 1-a[0] {
			return 1
		}
		return 0
	},
})

// Binomial is the number of successes in n trials.
func Binomial[A, B Arg](n A, p B) Distribution { return binomialLaw.with(param(n), param(p)) }

// maxCount keeps counts where the distribution functions are accurate.
const maxCount = 1e12

var binomialLaw = register(law{
	name: "binomial", argNames: []string{"n", "p"}, base: UnitUniform, discrete: true,
	requires: "a whole n from 0 to 1e12 and 0 ≤ p ≤ 1",
	valid: func(a []float64) bool {
		return 0 <= a[0] && a[0] <= maxCount && a[0] == math.Floor(a[0]) && 0 <= a[1] && a[1] <= 1
	},
	value: func(u float64, a []float64) float64 {
		if a[1] > 0.5 {
			return a[0] - binomialQuantile(1-u, a[0], 1-a[1])
		}
		return binomialQuantile(u, a[0], a[1])
	},
})

// Poisson is the Poisson distribution, of mean rate.
func Poisson[A Arg](rate A) Distribution { return poissonLaw.with(param(rate)) }

var poissonLaw = register(law{
	name: "poisson", argNames: []string{"rate"}, base: UnitUniform, discrete: true,
	requires: "0 ≤ rate ≤ 1e12", valid: func(a []float64) bool { return 0 <= a[0] && a[0] <= maxCount },
	value: func(u float64, a []float64) float64 {
		rate := a[0]
		if rate < summedMean {
			return sumMasses(u, math.Exp(-rate), rate, 0)
		}
		// P(X ≤ k) = P(Gamma(k+1, 1) > rate).
		z, logRate := countScore(u), math.Log(rate)
		return searchCount(z, rate, rate, 1, math.Inf(1), func(k float64) bool {
			if margin := logGammaSeries(-z, k+1) - logRate; math.Abs(margin) > seriesError(z, k+1) {
				return margin >= 0
			}
			return logGammaQuantile(-z, k+1) >= logRate
		})
	},
})

// summedMean is the mean below which adding up masses from zero is cheaper
// than evaluating the distribution function.
const summedMean = 100

func binomialQuantile(u, n, p float64) float64 {
	if n*p < summedMean {
		odds := p / (1 - p)
		return min(n, sumMasses(u, math.Exp(n*math.Log1p(-p)), n*odds, odds))
	}
	// P(X ≤ k) = P(Beta(k+1, n−k) > p).
	z, logOdds := countScore(u), math.Log(p/(1-p))
	return searchCount(z, n*p, n*p*(1-p), 1-2*p, n, func(k float64) bool {
		if margin := logitBetaSeries(-z, k+1, n-k) - logOdds; math.Abs(margin) > seriesError(z, min(k+1, n-k)) {
			return margin >= 0
		}
		return logitBetaQuantile(-z, k+1, n-k) >= logOdds
	})
}

// sumMasses returns the least k with P(X ≤ k) ≥ u, where P(0) = mass and
// P(k+1) = P(k)·(a − b·k)/(k+1).
func sumMasses(u, mass, a, b float64) float64 {
	k := 0.0
	for total := mass; total < u; k++ {
		mass *= (a - b*k) / (k + 1)
		if total+mass <= total {
			break
		}
		total += mass
	}
	return k
}

// countScore is the normal score of u, kept finite.
func countScore(u float64) float64 { return mathext.NormalQuantile(min(max(u, 0x1p-60), 1-0x1p-53)) }

// searchCount returns the least k ≤ top that covers the quantile at score z,
// starting from the Cornish–Fisher guess. The third cumulant is skew·variance.
func searchCount(z, mean, variance, skew, top float64, covers func(k float64) bool) float64 {
	k := min(max(0, math.Round(mean+math.Sqrt(variance)*z+skew*(z*z-1)/6)), top)
	for k < top && !covers(k) {
		k++
	}
	for k > 0 && covers(k-1) {
		k--
	}
	return k
}
