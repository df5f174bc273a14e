package sur

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/measure"
)

// steps are the normal scores at which a discrete variable changes its value. The
// function is a staircase in the score, but often smooth over the stairs' middles,
// so the regression sees only those (Garrido-Merchán and Hernández-Lobato 2020).
type steps []float64

// newSteps returns nil unless the variable has an axis to itself, and few enough values for them to matter.
func newSteps(joint *measure.Joint, column int) steps {
	const grid, mostSteps, bisections = 1024, 256, 40
	margin, err := joint.Margin(measure.Value(joint.Names()[column]))
	if err != nil || len(margin.Axes) != 1 {
		return nil
	}
	base := joint.Bases()[margin.Axes[0]]
	at := func(scores ...float64) []float64 {
		x := make([]float64, len(scores))
		for i, z := range scores {
			x[i] = base.FromUnit(normalCDF(z))
		}
		values, err := margin.Map(blas.Column(x))
		if err != nil { // the design will meet it too, and report it
			return make([]float64, len(x))
		}
		return values.RawMatrix().Data
	}
	scores := floats.Span(make([]float64, grid), -farthestScore, farthestScore)
	values := at(scores...)
	if distinctCount(values) > mostSteps {
		return nil
	}
	var edges steps
	for i, above := range values[1:] {
		if above == values[i] {
			continue
		}
		low, high := scores[i], scores[i+1]
		for range bisections {
			if middle := (low + high) / 2; at(middle)[0] == above {
				high = middle
			} else {
				low = middle
			}
		}
		edges = append(edges, high)
	}
	return edges
}

// middle returns the middle of the stair that holds the score z.
func (s steps) middle(z float64) float64 {
	if s == nil {
		return z
	}
	switch i, _ := slices.BinarySearch(s, z); i {
	case 0:
		return max(s[0]-0.5, -farthestScore)
	case len(s):
		return min(s[i-1]+0.5, farthestScore)
	default:
		return (s[i-1] + s[i]) / 2
	}
}
