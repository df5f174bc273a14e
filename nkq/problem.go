package nkq

import (
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/measure"
)

// A Problem is the nested expectation E_θ[F(E_{x|θ}[G(x,θ)])].
type Problem struct {
	Measure *measure.Joint // its outer variables are θ
	G       nestquad.Integrand
	F       Outer // nil is the identity, for a G with one output
}

// An Outer is the cheap function f. It must be safe for concurrent use.
type Outer interface {
	// Apply sets dst[i] from row i of j, the inner expectations of g's outputs,
	// and row i of theta, the outer variables in the order of Spec.Outer. Where
	// f is undefined it gives NaN or an infinity. theta is nil if there are no
	// outer variables.
	Apply(dst []float64, j, theta *mat.Dense)
}

// OuterFunc is an Outer that takes one point at a time.
type OuterFunc func(j, theta []float64) float64

// Apply implements Outer.
func (f OuterFunc) Apply(dst []float64, j, theta *mat.Dense) {
	for i := range dst {
		var at []float64
		if theta != nil {
			at = theta.RawRowView(i)
		}
		dst[i] = f(j.RawRowView(i), at)
	}
}
