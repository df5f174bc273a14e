package nkq

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/internal/emulator"
)

// A fence is the range of f that a fit can vouch for. Where f divides by an output
// that the fit cannot tell from zero, its value is arbitrarily large and means
// nothing, and a single such θ would swamp the integral. A nil fence holds nothing back.
type fence struct {
	outerStage
	lo, middle, hi float64
}

// newFence returns the fence for J, with paths, at the nodes, or nil if f has no
// pole to fear. Nodes whose paths leave it lose their weight, and halfWidth allows for them.
func (o outerStage) newFence(paths *mat.Dense, nodes emulator.Probe) (f *fence, halfWidth float64) {
	if !slices.Contains(o.relative, true) {
		return nil, 0
	}
	values, reach := o.reach(paths, nodes.Values)
	defined, weights := definedOnly(values, nodes.Weights)
	usual := quantiles(defined, weights, 0.02, 0.5, 0.98)
	f = &fence{o, usual[0], usual[1], usual[2]}
	for i, v := range values {
		if f.vouches(v, reach[i]) {
			f.lo, f.hi = min(f.lo, v), max(f.hi, v)
		}
	}
	if !(f.lo < f.hi) {
		return nil, 0
	}
	var wild []int
	mass := 0.0
	for i, v := range values {
		if f.beyond(v-reach[i]) || f.beyond(v+reach[i]) {
			wild, mass = append(wild, i), mass+nodes.Weights[i]
		}
	}
	if mass /= floats.Sum(nodes.Weights); mass > 0.5 { // the fit is vague everywhere, and its paths say so
		return f, 0
	}
	for _, i := range wild {
		nodes.Weights[i] = 0
	}
	return f, mass * (usual[2] - usual[0]) * 2
}

// reach returns f at each row of J, with paths, and the farthest that they move it.
func (o outerStage) reach(paths, theta *mat.Dense) (values, reach []float64) {
	mean := emulator.PathBlock(paths, 0)
	values, reach = o.apply(mean, theta), make([]float64, paths.RawMatrix().Rows)
	for b := range 2 * emulator.Paths {
		for i, v := range o.applyShifted(values, mean, emulator.PathBlock(paths, 1+b/2), theta, float64(b%2*2-1)) {
			reach[i] = max(reach[i], math.Abs(v-values[i]))
		}
	}
	return values, reach
}

func (f *fence) vouches(v, reach float64) bool { return reach < math.Abs(v-f.middle)/4 }

// beyond reports whether v lies more than the fence's own width outside it.
func (f *fence) beyond(v float64) bool {
	return f != nil && finite(v) && max(f.lo-v, v-f.hi) > f.hi-f.lo
}

// hold moves to the fence the values of f at the nodes that lie far beyond it,
// unless j's paths vouch for them.
func (f *fence) hold(values []float64, j emulator.Function, nodes emulator.Probe) {
	var far []int
	for i, v := range values {
		if f.beyond(v) {
			far = append(far, i)
		}
	}
	if far == nil {
		return
	}
	theta := blas.Pick(nodes.Values, far)
	_, reach := f.reach(j.WithPaths(blas.Pick(nodes.Base, far), theta), theta)
	for k, i := range far {
		if !f.vouches(values[i], reach[k]) {
			values[i] = min(max(values[i], f.lo), f.hi)
		}
	}
}
