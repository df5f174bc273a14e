package emulator

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/gp"
	"github.com/nestquad/nestquad/measure"
)

// Split integrates over all axes what has a closed form, and returns that as one
// row with paths. The integral of rest, which is nil if nothing is left, completes it.
func (e *Emulator) Split(bases []measure.Base) (known []float64, rest *Emulator) {
	outputs := len(e.parts)
	integral, left := mat.NewDense(1, (1+Paths)*outputs, nil), &Emulator{parts: slices.Clone(e.parts)}
	zero := func(columns int) gp.Function {
		return gp.Function{{Basis: gp.TotalDegree(bases, 0), Coefficients: mat.NewDense(1, columns, nil)}}
	}
	for k, p := range e.parts {
		if !p.closedForm() {
			rest = left
			continue
		}
		for b, v := range p.paths.Integral(bases) {
			integral.Set(0, b*outputs+k, v)
		}
		left.parts[k].mean, left.parts[k].paths = zero(1), zero(1+Paths)
	}
	return e.addParents(integral).RawRowView(0), rest
}

// Creased reports whether any output's fit has a kink or a jump.
func (e *Emulator) Creased() bool {
	return slices.ContainsFunc(e.parts, func(p part) bool { return p.chart.creases != nil })
}
