package sur

import (
	"context"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/gp"
	"github.com/nestquad/nestquad/kernels"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/nkq"
)

// plane is the base measure of a batch's two standardised outcomes.
var plane = []measure.Base{measure.StandardNormal, measure.StandardNormal}

// A rule integrates over the plane.
type rule struct{ x, y, weights []float64 }

// tilt is the change of variables that every method uses, since improvements
// come from the upper tail. It returns the new point and its density ratio.
func tilt(z []float64) (x, y, ratio float64) {
	const stretch, shift = 1.35, 0.5
	x, y = stretch*z[0]+shift, stretch*z[1]+shift
	return x, y, stretch * stretch * math.Exp((z[0]*z[0]+z[1]*z[1]-x*x-y*y)/2)
}

// tilted applies tilt to a rule, and keeps it exact for constants. It overwrites weights.
func tilted(nodes *mat.Dense, weights []float64) rule {
	r := rule{make([]float64, len(weights)), make([]float64, len(weights)), weights}
	for i := range weights {
		var ratio float64
		r.x[i], r.y[i], ratio = tilt(nodes.RawRowView(i))
		weights[i] *= ratio
	}
	floats.Scale(1/floats.Sum(weights), weights)
	return r
}

func samplingRule(kind nkq.Points, n int, seed uint64) rule {
	return tilted(kind.Nodes(plane, n, seed), slices.Repeat([]float64{1}, n))
}

// kernelRules holds a kernel quadrature rule for each size in use. In base
// coordinates one rule serves every outcome, batch and step.
var kernelRules sync.Map

func kernelRule(n int) (rule, error) {
	once, _ := kernelRules.LoadOrStore(n, sync.OnceValues(func() (rule, error) {
		// A sunflower spiral is as even as a lattice, and has no direction for a kink to follow.
		// It thins out slowly, since a rare improvement has its mass far from the centre.
		nodes, reach := mat.NewDense(n, 2, nil), 2.9+math.Log(float64(n)/64)/4
		for i := range n {
			radius := reach * math.Pow((float64(i)+0.5)/float64(n), 0.65)
			sin, cos := math.Sincos(2 * math.Pi * math.Phi * float64(i))
			nodes.SetRow(i, []float64{radius * cos, radius * sin})
		}
		kernel := kernels.Product{Family: kernels.Matern32, Lengthscales: []float64{1, 1}}
		r, err := nkq.NewRule(context.Background(), nodes, plane, gp.Prior{Kernel: kernel, ZeroMean: true}, dense)
		if err != nil {
			return rule{}, err
		}
		return tilted(nodes, slices.Clone(r.Weights)), nil
	}))
	return once.(func() (rule, error))()
}
