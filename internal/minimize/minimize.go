// Package minimize finds a local minimum inside a box. gonum has no bounded
// quasi-Newton method, and its line searches give up on likelihoods whose last
// digits are rounding noise.
package minimize

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A Problem is a function to minimise between Lower and Upper.
type Problem struct {
	// Func returns the value at x and writes the gradient. It may return +Inf or
	// NaN where it is undefined.
	Func         func(gradient, x []float64) float64
	Lower, Upper []float64
	MaxStep      float64 // the most that a coordinate moves in one step
	Tolerance    float64 // stop after two steps in a row that gain less
	MaxCalls     int
}

// memory is the number of steps that shape the curvature estimate.
const memory = 12

type secant struct{ step, change []float64 }

// Run improves x in place by projected L-BFGS, and returns the value there.
func (p Problem) Run(x []float64) float64 {
	n := len(x)
	gradient, trial, trialGradient := make([]float64, n), make([]float64, n), make([]float64, n)
	p.clamp(x)
	value := p.Func(gradient, x)
	var history []secant
	for calls, stalls := 1, 0; calls < p.MaxCalls && stalls < 2 && value < math.Inf(1); {
		direction := p.direction(x, gradient, history)
		longest := floats.Norm(direction, math.Inf(1))
		if !(longest > 0) {
			break
		}
		length := min(1, p.MaxStep/longest)
		if history == nil {
			length = p.MaxStep / 2 / longest
		}
		improved := false
		for tries := 0; tries < 5 && !improved && calls < p.MaxCalls; tries++ {
			p.clamp(floats.AddScaledTo(trial, x, length, direction))
			calls++
			next := p.Func(trialGradient, trial)
			if improved = next < value; improved {
				if stalls++; value-next >= p.Tolerance {
					stalls = 0
				}
				value = next
			}
			length /= 4
		}
		if !improved {
			if history == nil {
				break
			}
			history = nil
			stalls++
			continue
		}
		s := secant{floats.SubTo(make([]float64, n), trial, x), floats.SubTo(make([]float64, n), trialGradient, gradient)}
		if floats.Dot(s.step, s.change) > 1e-8*floats.Norm(s.step, 2)*floats.Norm(s.change, 2) {
			history = append(history[max(0, len(history)+1-memory):], s)
		}
		copy(x, trial)
		copy(gradient, trialGradient)
	}
	return value
}

func (p Problem) clamp(x []float64) {
	for i := range x {
		x[i] = min(max(x[i], p.Lower[i]), p.Upper[i])
	}
}

// direction is Nocedal's two-loop recursion, over the coordinates that no bound holds.
func (p Problem) direction(x, gradient []float64, history []secant) []float64 {
	freeze := func(v []float64) {
		for i := range v {
			if x[i] <= p.Lower[i] && gradient[i] >= 0 || x[i] >= p.Upper[i] && gradient[i] <= 0 {
				v[i] = 0
			}
		}
	}
	d := floats.ScaleTo(make([]float64, len(x)), -1, gradient)
	freeze(d)
	alphas := make([]float64, len(history))
	for i, s := range slices.Backward(history) {
		alphas[i] = floats.Dot(s.step, d) / floats.Dot(s.step, s.change)
		floats.AddScaled(d, -alphas[i], s.change)
	}
	if len(history) > 0 {
		last := history[len(history)-1]
		floats.Scale(floats.Dot(last.step, last.change)/floats.Dot(last.change, last.change), d)
	}
	for i, s := range history {
		floats.AddScaled(d, alphas[i]-floats.Dot(s.change, d)/floats.Dot(s.step, s.change), s.step)
	}
	freeze(d)
	return d
}
