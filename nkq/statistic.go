package nkq

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nestquad/nestquad"
)

// A Statistic is a summary of the distribution of f(J(θ)). The zero value is the mean.
type Statistic struct {
	kind  string
	level float64
}

// Quantile is the value at risk: the least v with P(f ≤ v) ≥ level.
func Quantile(level float64) Statistic { return Statistic{"quantile", level} }

// Shortfall is the expected shortfall: the mean of the quantiles above level.
func Shortfall(level float64) Statistic { return Statistic{"shortfall", level} }

func (s Statistic) String() string {
	if s.kind == "" {
		return "mean"
	}
	return fmt.Sprintf("%s at %v", s.kind, s.level)
}

func (s Statistic) check() error {
	if s.kind != "" && !(s.level > 0 && s.level < 1) {
		return nestquad.BadInput("the level of a %s must lie strictly between 0 and 1, such as 0.99; got %v", s.kind, s.level)
	}
	return nil
}

// of returns the statistic of a weighted sample.
func (s Statistic) of(values, weights []float64) float64 {
	if s.kind == "" {
		sum := 0.0 // about the first value, so that a large level costs no digits
		for i, v := range values {
			sum += weights[i] * (v - values[0])
		}
		return values[0] + sum/floats.Sum(weights)
	}
	quantile := quantiles(values, weights, s.level)[0]
	if s.kind == "quantile" {
		return quantile
	}
	excess := 0.0 // Rockafellar and Uryasev's form, which holds with ties too
	for i, v := range values {
		excess += weights[i] * max(v-quantile, 0)
	}
	return quantile + excess/floats.Sum(weights)/(1-s.level)
}

// influence returns m such that a small change δ in f moves the statistic by
// E[m(f)·δ]: a window around a quantile, or everything above it for a shortfall.
func (s Statistic) influence(values, weights []float64) func(f float64) float64 {
	if s.kind == "" {
		return func(float64) float64 { return 1 }
	}
	band := min(s.level, 1-s.level) / 2
	ends, mass := quantiles(values, weights, s.level-band, s.level, s.level+band), 2*band
	if s.kind == "shortfall" {
		ends[0], ends[2], mass = ends[1], math.Inf(1), 1-s.level
	}
	return func(f float64) float64 {
		if ends[0] <= f && f <= ends[2] {
			return 1 / mass
		}
		return 0
	}
}

// quantiles returns a weighted sample's quantiles at increasing levels. Each
// value stands at the middle of its weight, which takes away a bias of half a step.
func quantiles(values, weights []float64, levels ...float64) []float64 {
	type atom struct{ value, weight float64 }
	atoms := make([]atom, len(values))
	for i, v := range values {
		atoms[i] = atom{v, weights[i]}
	}
	slices.SortFunc(atoms, func(a, b atom) int { return cmp.Compare(a.value, b.value) })
	found, total, below, i := make([]float64, len(levels)), floats.Sum(weights), atoms[0].weight/2, 0
	for k, level := range levels {
		for ; i+1 < len(atoms) && below+(atoms[i].weight+atoms[i+1].weight)/2 < level*total; i++ {
			below += (atoms[i].weight + atoms[i+1].weight) / 2
		}
		if found[k] = atoms[i].value; i+1 < len(atoms) && below < level*total {
			found[k] += (atoms[i+1].value - atoms[i].value) * (level*total - below) * 2 / (atoms[i].weight + atoms[i+1].weight)
		}
	}
	return found
}
