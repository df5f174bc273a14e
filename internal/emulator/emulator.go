package emulator

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// An Emulator stands in for a function with one or more outputs. It is safe for
// concurrent use.
type Emulator struct {
	// Residuals is each output less its fit, and HeldOut less its prediction from
	// the other points. Both are nil in an Emulator from Conditional.
	Residuals, HeldOut *mat.Dense

	parts    []part
	bounded  bool
	relative []bool
	unfitted *unfitted
}

// addParents turns a matrix of parts, with or without paths, into one of outputs.
func (e *Emulator) addParents(m *mat.Dense) *mat.Dense {
	for k, p := range e.parts {
		for i := 0; p.parent >= 0 && i < m.RawMatrix().Rows; i++ {
			row := m.RawRowView(i)
			for block := 0; block < len(row); block += len(e.parts) {
				row[block+k] += row[block+p.parent]
			}
		}
	}
	return m
}

// partSlopes turns derivatives in the outputs into derivatives in the parts.
func (e *Emulator) partSlopes(slopes *mat.Dense) *mat.Dense {
	slopes = mat.DenseCopyOf(slopes)
	for k, p := range slices.Backward(e.parts) {
		for i := 0; p.parent >= 0 && i < slopes.RawMatrix().Rows; i++ {
			slopes.RawRowView(i)[p.parent] += slopes.At(i, k)
		}
	}
	return slopes
}

// At returns the outputs at the rows of base, whose variables are values. values
// may be nil if the Sample had none.
func (e *Emulator) At(base, values *mat.Dense) *mat.Dense {
	return e.addParents(e.partsAt(base, values))
}

func (e *Emulator) partsAt(base, values *mat.Dense) *mat.Dense {
	return e.byPart(part.at, base, values)
}

func (e *Emulator) byPart(column func(p part, base, values *mat.Dense) []float64, base, values *mat.Dense) *mat.Dense {
	y := mat.NewDense(base.RawMatrix().Rows, len(e.parts), nil)
	for k, p := range e.parts {
		y.SetCol(k, column(p, base, values))
	}
	return y
}

// WithPaths is At followed by Paths draws of the emulator's error.
func (e *Emulator) WithPaths(base, values *mat.Dense) *mat.Dense {
	return e.addParents(e.partsWithPaths(base, values))
}

func (e *Emulator) partsWithPaths(base, values *mat.Dense) *mat.Dense {
	n, outputs := base.RawMatrix().Rows, len(e.parts)
	y := mat.NewDense(n, (1+Paths)*outputs, nil)
	for k, p := range e.parts {
		paths := p.withPaths(base, values)
		for i := range n {
			for b, v := range paths.RawRowView(i) {
				y.Set(i, b*outputs+k, v)
			}
		}
	}
	return y
}

// Cost is the work for each point, in units of one kernel value.
func (e *Emulator) Cost() (cost int) {
	for _, p := range e.parts {
		cost += p.cost()
	}
	return cost
}

// Points is the most points that any output's fit read.
func (e *Emulator) Points() (points int) {
	for _, p := range e.parts {
		points = max(points, p.points)
	}
	return points
}

// ClosedForm reports whether every output can be integrated exactly.
func (e *Emulator) ClosedForm() bool {
	return !slices.ContainsFunc(e.parts, func(p part) bool { return !p.closedForm() })
}

// Describe says what was chosen for each output.
func (e *Emulator) Describe() []string {
	descriptions := make([]string, len(e.parts))
	for k, p := range e.parts {
		if descriptions[k] = p.description; p.carrier != nil {
			descriptions[k] += fmt.Sprintf(", times output %d", p.carrier.output+1)
		}
		if p.gate != nil {
			descriptions[k] += fmt.Sprintf(", and a jump %v", p.gate)
		}
		if p.parent >= 0 {
			descriptions[k] += fmt.Sprintf(", as a difference from output %d", p.parent+1)
		}
	}
	return descriptions
}

// Scales gives, for each output, the Relative output in proportion to which it
// was fitted, which may be itself, or −1.
func (e *Emulator) Scales() []int {
	scales := slices.Repeat([]int{-1}, len(e.parts))
	for k, p := range e.parts {
		if p.carrier != nil {
			scales[k] = p.carrier.output
		} else if p.link.kind == logarithm && e.relative[k] {
			scales[k] = k
		}
	}
	return scales
}
