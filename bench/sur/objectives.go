package main

import (
	"math"
	"slices"

	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/sur"
)

// An objective is a function to minimise.
type objective struct {
	name    string
	box     *measure.Joint
	f       func(x []float64) float64
	minimum float64
	budget  int
}

func cube(dim int, lower, upper float64) *measure.Joint {
	return must(sur.Box(slices.Repeat([]float64{lower}, dim), slices.Repeat([]float64{upper}, dim)))
}

func square(v float64) float64 { return v * v }

var branin = objective{"Branin", must(sur.Box([]float64{-5, 0}, []float64{10, 15})), func(x []float64) float64 {
	return square(x[1]-5.1*square(x[0]/(2*math.Pi))+5*x[0]/math.Pi-6) + 10*(1-1/(8*math.Pi))*math.Cos(x[0]) + 10
}, 5 / (4 * math.Pi), 40}

var hartmann = objective{"Hartmann-6", cube(6, 0, 1), func(x []float64) (sum float64) {
	rates := [4][6]float64{{10, 3, 17, 3.5, 1.7, 8}, {0.05, 10, 17, 0.1, 8, 14}, {3, 3.5, 1.7, 10, 17, 8}, {17, 8, 0.05, 10, 0.1, 14}}
	centres := [4][6]float64{
		{1312, 1696, 5569, 124, 8283, 5886}, {2329, 4135, 8307, 3736, 1004, 9991},
		{2348, 1451, 3522, 2883, 3047, 6650}, {4047, 8828, 8732, 5743, 1091, 381},
	}
	for i, depth := range []float64{1, 1.2, 3, 3.2} {
		distance := 0.0
		for a, v := range x {
			distance += rates[i][a] * square(v-centres[i][a]/1e4)
		}
		sum -= depth * math.Exp(-distance)
	}
	return sum
}, -3.32236801141551, 100}

var ackley = objective{"Ackley", cube(2, -32.768, 32.768), func(x []float64) float64 {
	return 20 + math.E - 20*math.Exp(-0.2*math.Hypot(x[0], x[1])/math.Sqrt2) - math.Exp((math.Cos(2*math.Pi*x[0])+math.Cos(2*math.Pi*x[1]))/2)
}, 0, 60}

var dropWave = objective{"Drop-Wave", cube(2, -5.12, 5.12), func(x []float64) float64 {
	r := math.Hypot(x[0], x[1])
	return -(1 + math.Cos(12*r)) / (r*r/2 + 2)
}, -1, 60}

var cosine8 = objective{"Cosine8", cube(8, -1, 1), func(x []float64) (sum float64) {
	for _, v := range x {
		sum += v*v - 0.1*math.Cos(5*math.Pi*v)
	}
	return sum
}, -0.8, 80}

var camel = objective{"six-hump camel", must(sur.Box([]float64{-3, -2}, []float64{3, 2})), func(x []float64) float64 {
	a, b := x[0], x[1]
	return (4-2.1*a*a+square(a*a)/3)*a*a + a*b + 4*(b*b-1)*b*b
}, -1.031628453489877, 50}

var goldsteinPrice = objective{"Goldstein-Price", cube(2, -2, 2), func(x []float64) float64 {
	a, b := x[0], x[1]
	return (1 + square(a+b+1)*(19-14*a+3*a*a-14*b+6*a*b+3*b*b)) * (30 + square(2*a-3*b)*(18-32*a+12*a*a+48*b-36*a*b+27*b*b))
}, 3, 50}

var rosenbrock = objective{"Rosenbrock-4", cube(4, -2, 2), func(x []float64) (sum float64) {
	for i, v := range x[1:] {
		sum += 100*square(v-x[i]*x[i]) + square(1-x[i])
	}
	return sum
}, 0, 80}
