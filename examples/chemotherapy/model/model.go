// Package model is the chemotherapy decision model of Heath, Kunst and Jackson
// (2024) in Go: standard care against a novel drug with fewer side effects.
package model

import (
	"math"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/measure"
)

// WillingnessToPay is the value of a quality-adjusted life year (QALY), in pounds.
const WillingnessToPay = 20000

// The columns of the variables.
const (
	sideEffects = iota
	logOddsRatio
	admission
	hospitalDeath
	homeRecovery
	hospitalRecovery
	deathRate
	homeCost
	hospitalCost
	deathCost
	recoveredUtility
	homeUtility
	hospitalUtility
)

const weeks = 52

// Variables returns the thirteen independent inputs, named as in the model files.
func Variables() []measure.Variable {
	return []measure.Variable{
		sideEffects:      measure.Var("p1", measure.Beta(53, 60)),
		logOddsRatio:     measure.Var("L", measure.Normal(math.Log(0.54), 0.3)),
		admission:        measure.Var("ph", measure.Beta(44, 10)),
		hospitalDeath:    measure.Var("pd", measure.Beta(9, 36)),
		homeRecovery:     measure.Var("lh", measure.Beta(38.5, 144.833333)),
		hospitalRecovery: measure.Var("ls", measure.Beta(20.6327219, 667.1246746)),
		deathRate:        measure.Var("r", measure.Gamma(2.25625, 47.5)),
		homeCost:         measure.Var("ch", logNormalWith(830, 150)),
		hospitalCost:     measure.Var("cs", logNormalWith(2400, 1880)),
		deathCost:        measure.Var("cd", logNormalWith(1710, 760)),
		recoveredUtility: measure.Var("ur", measure.Beta(23.03, 0.47)),
		homeUtility:      measure.Var("uh", measure.Beta(6.65, 2.85)),
		hospitalUtility:  measure.Var("us", measure.Beta(1.8, 4.2)),
	}
}

func logNormalWith(mean, variance float64) measure.Distribution {
	logVariance := math.Log1p(variance / (mean * mean))
	return measure.LogNormal(math.Log(mean)-logVariance/2, math.Sqrt(logVariance))
}

// Outcomes returns the integrand whose outputs are the cost and the effect of
// standard care, then those of the novel drug.
func Outcomes() nestquad.Integrand { return nestquad.VectorFunc(4, outcomes) }

// NovelRisk is the risk of side effects under the novel drug, p2, at the variables x.
func NovelRisk(x []float64) float64 {
	return 1 / (1 + math.Exp(-x[logOddsRatio])*(1-x[sideEffects])/x[sideEffects])
}

func outcomes(dst, x []float64) {
	cost, qalys, dead := followPatient(x)
	laterDeaths := -math.Expm1(-38 * x[deathRate])
	laterCost := x[deathCost] * laterDeaths
	laterQALYs := x[homeUtility] * math.Exp(-2*x[deathRate]) * laterDeaths / x[deathRate]
	wellQALYs := x[recoveredUtility] * (weeks + 1) / weeks
	for k, option := range []struct{ price, risk float64 }{{120, x[sideEffects]}, {1975, NovelRisk(x)}} {
		alive := 1 - option.risk*dead
		dst[2*k] = option.price + option.risk*cost + alive*laterCost
		dst[2*k+1] = option.risk*qalys + (1-option.risk)*wellQALYs + alive*laterQALYs
	}
}

// followPatient runs the weekly Markov chain of a patient with side effects.
// As published, it divides 53 weekly values, and the cost of a death, by 52.
func followPatient(x []float64) (cost, qalys, dead float64) {
	admit := 1 - math.Pow(1-x[admission], 1.0/weeks)
	surviveHospital := math.Pow(1-x[hospitalDeath], 1.0/weeks)
	surviveRecovered := math.Exp(-x[deathRate] / weeks)
	home, hospital, recovered := 1.0, 0.0, 0.0
	cost, qalys = x[homeCost], x[homeUtility]
	for range weeks {
		atHome, inHospital := home*(1-admit), hospital*surviveHospital
		recovered = recovered*surviveRecovered + atHome*x[homeRecovery] + inHospital*x[hospitalRecovery]
		hospital = inHospital*(1-x[hospitalRecovery]) + home*admit
		home = atHome * (1 - x[homeRecovery])
		cost += x[homeCost]*home + x[hospitalCost]*hospital
		qalys += x[homeUtility]*home + x[hospitalUtility]*hospital + x[recoveredUtility]*recovered
	}
	dead = 1 - home - hospital - recovered
	return (cost + x[deathCost]*dead) / weeks, qalys / weeks, dead
}
