package emulator

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/internal/moments"
	"github.com/nestquad/nestquad/measure"
)

// A Sample is a set of evaluations, one row for each. Fits that cannot use
// every row take the first ones, so each prefix should be spread evenly.
type Sample struct {
	Bases   []measure.Base
	Base    *mat.Dense // the points, in the base measure
	Values  *mat.Dense // the variables there; may be nil if they are linear in Base
	Linear  bool       // they are, so only a gate gains from them
	Y       *mat.Dense // the outputs
	Weights []float64  // turn the points' distribution into the base measure
	// Crowding, if not nil, is each point's share of the measure over what its
	// weight implies: below 1 where points were crowded on purpose. Fits ignore it,
	// so that they are best there.
	Crowding []float64
	// Sensitivity, if not nil, is how much each of Y's entries moves the answer.
	Sensitivity *mat.Dense
	// Relative, if not nil, marks the outputs that the answer divides by or takes
	// the logarithm of, so that their small values matter as much as their large ones.
	Relative []bool
	// Probe, if set, exposes fits that run wild away from the points.
	Probe Probe
	// Leading is how many of the first axes keep a linear term, however noisy the outputs.
	Leading int
	// Unseen is how many of the last rows are kept out of every fit.
	Unseen int
	// Bounded keeps the fit of an output that has one sign to that sign, and of
	// one that is at most 1 below 1, at the price of closed forms.
	Bounded bool

	inherited []*mat.Dense // for each output, draws of Y's own error
	carriers  []int        // for each output, one that it must be fitted in proportion to, or −1
}

// A Probe is weighted points of the measure at which the outputs are not known.
type Probe struct {
	Base, Values *mat.Dense
	Weights      []float64
}

// Warped reports whether any of the listed variables of joint, or of all if
// none is listed, is not linear in the base point.
func Warped(joint *measure.Joint, names ...string) bool {
	all := joint.Names()
	for column, info := range joint.Infos() {
		if !info.Linear && (names == nil || slices.Contains(names, all[column])) {
			return true
		}
	}
	return false
}

// Pick returns the listed rows of s, without the errors that they inherited.
func (s Sample) Pick(rows []int) Sample {
	s.Base, s.Values, s.Y, s.Sensitivity = pickRows(s.Base, rows), pickRows(s.Values, rows), pickRows(s.Y, rows), pickRows(s.Sensitivity, rows)
	s.Weights, s.inherited = pickValues(s.Weights, rows), nil
	if s.Crowding != nil {
		s.Crowding = pickValues(s.Crowding, rows)
	}
	return s
}

// pickRows is blas.Pick for a matrix that may be nil.
func pickRows(m *mat.Dense, rows []int) *mat.Dense {
	if m == nil {
		return nil
	}
	return blas.Pick(m, rows)
}

func pickValues(values []float64, rows []int) []float64 {
	return blas.Pick(blas.Column(values), rows).RawMatrix().Data
}

// wide reports whether output k is Relative, never negative, and spans orders of magnitude.
func (s Sample) wide(k int) bool {
	if !s.Relative[k] {
		return false
	}
	y := slices.Sorted(slices.Values(mat.Col(nil, k, s.Y)))
	return y[0] >= 0 && y[len(y)*9/10] > 30*y[len(y)/10]
}

// handicap favours a logarithm for a wide output. Held-out points seldom show what
// other fits risk in its small values, and the risk is greatest if it may divide
// another output, or is J itself, which is read far beyond its points.
func (s Sample) handicap(k int) float64 {
	switch {
	case !s.wide(k):
		return 0
	case len(s.Relative) > 1 || s.inherited != nil:
		return 100
	}
	return 3
}

// parentOf returns an earlier output that output k follows closely, or −1. Their
// difference is then fitted, so that it keeps its accuracy however large they are.
func (s Sample) parentOf(k int) int {
	y := mat.Col(nil, k, s.Y)
	parent, least := -1, math.Sqrt(0.1)*moments.StdDev(y, s.Weights)
	for j := 0; j < k && !s.Relative[k] && s.inherited == nil && !s.Bounded; j++ {
		difference := mat.Col(nil, j, s.Y)
		floats.Sub(difference, y)
		if spread := moments.StdDev(difference, s.Weights); spread < least {
			parent, least = j, spread
		}
	}
	return parent
}

// importance is the share that a squared residual at each point has in the
// answer's variance, with a floor so that no region is ignored.
func (s Sample) importance(k int) []float64 {
	importance, y := slices.Clone(s.Weights), mat.Col(nil, k, s.Y)
	floats.Scale(inverseSize(y), importance)
	if s.Sensitivity == nil {
		if mean := stat.Mean(y, s.Weights); s.wide(k) { // otherwise the few largest values would decide
			for i, v := range y {
				importance[i] *= (mean / (mean + v)) * (mean / (mean + v))
			}
		}
		return importance
	}
	squares := mat.Col(nil, k, s.Sensitivity)
	floats.Scale(inverseSize(squares), squares)
	floats.Mul(squares, squares)
	typical := slices.Sorted(slices.Values(squares))[len(squares)/2]
	floats.AddConst(0.02*cmp.Or(typical, stat.Mean(squares, s.Weights), 1), squares)
	floats.Mul(importance, s.Weights)
	floats.Mul(importance, squares)
	for i, crowding := range s.Crowding {
		importance[i] *= crowding * crowding
	}
	return importance
}

// inverseSize is 1 unless the squares of values would underflow or overflow, as
// a likelihood's do. Then it is the power of two that brings the largest near 1.
func inverseSize(values []float64) float64 {
	if _, exponent := math.Frexp(floats.Norm(values, math.Inf(1))); exponent < -300 || exponent > 300 {
		return math.Ldexp(1, -max(exponent, -1000))
	}
	return 1
}
