// Package moments gives a weighted sample's spread at any scale. gonum's squares
// underflow near 1e-160, and its variance of equal values can be negative.
package moments

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// RMS is the root mean square. weights may be nil.
func RMS(values, weights []float64) float64 {
	size := floats.Norm(values, math.Inf(1))
	if size == 0 {
		return 0
	}
	squares := make([]float64, len(values))
	for i, v := range values {
		squares[i] = (v / size) * (v / size)
	}
	return size * math.Sqrt(stat.Mean(squares, weights))
}

// Spread returns the mean and the population's standard deviation, which is
// exactly zero for equal values. weights may be nil.
func Spread(values, weights []float64) (mean, stdDev float64) {
	deviations := slices.Clone(values)
	floats.AddConst(-values[0], deviations)
	shift := stat.Mean(deviations, weights)
	floats.AddConst(-shift, deviations)
	return values[0] + shift, RMS(deviations, weights)
}

// StdDev is Spread's second result.
func StdDev(values, weights []float64) float64 {
	_, stdDev := Spread(values, weights)
	return stdDev
}
