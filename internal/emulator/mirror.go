package emulator

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/nestquad/nestquad/internal/moments"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/points"
)

// A mirror is a reflection of the inner normal axes, which leaves their
// distribution alone. It turns the first of them, where Sobol points are most
// even, along the integrand's mean gradient (after Imai and Tan 2006). A kink
// across a sum of normals then costs little more than one along an axis.
type mirror struct {
	axes   []int
	normal []float64 // a unit vector; nil reflects nothing
	// dominant is set if the gradient explains so much that weights along other
	// axes would add more variation than they remove.
	dominant bool
}

// newMirror finds the mean gradient of the first part, which under a normal is
// its covariance with the axes (Stein's lemma).
func (s *innerSampler) newMirror() (m mirror) {
	for axis := s.joint.OuterDim(); axis < len(s.bases); axis++ {
		if s.bases[axis] == measure.StandardNormal {
			m.axes = append(m.axes, axis)
		}
	}
	if len(m.axes) < 2 {
		return mirror{}
	}
	base := measure.FromUnit(points.Take(points.NewSobol(len(s.bases), points.Split(s.seed, 2)), 0, min(8192, (1<<20)/len(s.bases))), s.bases)
	values, err := s.joint.Map(base)
	if err != nil {
		return mirror{}
	}
	y := s.parts[0].at(base, values)
	for _, axis := range m.axes {
		m.normal = append(m.normal, stat.Covariance(mat.Col(nil, axis, base), y, nil))
	}
	// Householder's vector, with the sign that does not cancel.
	length := floats.Norm(m.normal, 2)
	if !(length > 0.1*moments.StdDev(y, nil)) {
		return mirror{}
	}
	m.dominant = length > 0.5*moments.StdDev(y, nil)
	if m.normal[0] < 0 {
		length = -length
	}
	m.normal[0] += length
	floats.Scale(1/floats.Norm(m.normal, 2), m.normal)
	return m
}

func (m mirror) reflect(base *mat.Dense) {
	for i := 0; m.normal != nil && i < base.RawMatrix().Rows; i++ {
		row, along := base.RawRowView(i), 0.0
		for k, axis := range m.axes {
			along += m.normal[k] * row[axis]
		}
		for k, axis := range m.axes {
			row[axis] -= 2 * along * m.normal[k]
		}
	}
}
