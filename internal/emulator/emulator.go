package emulator

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/gp"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/points"
)

// A Sample is a set of evaluations, one row for each. Fits that cannot use
// every row take the first ones, so each prefix should be spread evenly.
type Sample struct {
	Bases   []measure.Base
	Base    *mat.Dense // the points, in the base measure
	Values  *mat.Dense // the variables there; nil if they are linear in Base
	Y       *mat.Dense // the outputs
	Weights []float64  // turn the points' distribution into the base measure
	// Crowding, if not nil, is each point's share of the measure over what its
	// weight implies: below 1 where points were crowded on purpose. Fits ignore it,
	// so that they are best there.
	Crowding []float64
	// Sensitivity, if not nil, is how much each of Y's entries moves the answer.
	Sensitivity *mat.Dense
	// Probe, if set, exposes fits that run wild away from the points.
	Probe Probe
	// Unseen is how many of the last rows are kept out of every fit.
	Unseen int
	// Bounded keeps the fit of an output that has one sign to that sign, and of
	// one that is at most 1 below 1, at the price of closed forms.
	Bounded bool

	inherited []*mat.Dense // for each output, draws of Y's own error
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

// An Effort bounds the time that Fit takes.
type Effort struct {
	TrendPoints  int  // for polynomials
	KernelPoints int  // for a kernel's linear system
	SearchPoints int  // for a kernel's likelihood
	Kernels      int  // how many views get a kernel of their own
	Creases      bool // whether to look for kinks and jumps
	Solver       gp.Solver
}

// Survey is the effort for a first look: every view, on few points.
func Survey(solver gp.Solver) Effort { return Effort{2048, 512, 160, 3, true, solver} }

// Thorough is the effort for a final fit to n points, best made after a Survey.
func Thorough(n int, solver gp.Solver) Effort {
	switch {
	case n <= 8192:
		return Effort{trendPoints, 2048, 256, 1, true, solver}
	case n <= 1<<16:
		return Effort{trendPoints, 2560, 384, 1, true, solver}
	}
	return Effort{trendPoints, 4096, 768, 1, true, solver}
}

// An Emulator stands in for a function with one or more outputs. It is safe for
// concurrent use.
type Emulator struct {
	// Residuals is each output less its fit, and HeldOut less its prediction from
	// the other points. Both are nil in an Emulator from Conditional.
	Residuals, HeldOut *mat.Dense

	parts    []part
	bounded  bool
	unfitted *unfitted
}

// A part emulates one output, less its parent output if it has one.
type part struct {
	parent      int // −1 for none
	chart       chart
	link        link
	mean, paths gp.Function
	description string
	points      int // that the fit read
	standings   []standing
	local       localError
}

// largestOutput keeps sums of squares finite.
const largestOutput = 1e150

// Fit returns the best emulator of each output. earlier may be nil, or a fit to a
// prefix of the sample, which then saves trying what did badly there.
func Fit(ctx context.Context, s Sample, effort Effort, earlier *Emulator, seed uint64) (*Emulator, error) {
	n, outputs := s.Y.Dims()
	if size := max(mat.Max(s.Y), -mat.Min(s.Y)); size > largestOutput {
		return nil, nestquad.BadInput("an output reaches %.3g, and a fit takes sizes up to %g; divide it by a constant", size, largestOutput)
	}
	e := &Emulator{mat.NewDense(n, outputs, nil), mat.NewDense(n, outputs, nil), make([]part, outputs), s.Bounded, nil}
	winners := make([]*candidate, outputs)
	for k := range e.parts {
		e.parts[k].parent = s.parentOf(k)
	}
	err := blas.Try(ctx, outputs, func(k int) (err error) {
		p := &e.parts[k]
		r := race{y: mat.Col(nil, k, s.Y), importance: s.importance(k), probe: s.Probe, last: s.inherited != nil, effort: effort}
		if p.parent >= 0 {
			floats.Sub(r.y, mat.Col(nil, p.parent, s.Y))
		}
		if earlier != nil && earlier.parts[k].parent == p.parent {
			r.earlier = earlier.parts[k].standings
		}
		if err := r.run(ctx, s.views(r.y)); err != nil {
			return err
		}
		var inherited *mat.Dense
		if s.inherited != nil {
			inherited = s.inherited[k]
		}
		w := r.entries[0]
		winners[k], p.standings, p.local, p.points = w, r.standings(), w.localError(), len(w.latentHeldOut)
		p.chart, p.link, p.mean, p.description = w.view.chart, w.link, w.mean, w.String()
		// One seed for all outputs keeps their errors as correlated as their residuals.
		p.paths, err = w.withPaths(r.y, inherited, points.Split(seed))
		return err
	})
	if err != nil {
		return nil, err
	}
	for k, w := range winners {
		e.Residuals.SetCol(k, w.residuals)
		e.HeldOut.SetCol(k, w.heldOut)
	}
	e.addParents(e.Residuals)
	e.addParents(e.HeldOut)
	return e, nil
}

// parentOf returns an earlier output that output k follows closely, or −1. Their
// difference is then fitted, so that it keeps its accuracy however large they are.
func (s Sample) parentOf(k int) int {
	y := mat.Col(nil, k, s.Y)
	parent, least := -1, 0.1*stat.PopVariance(y, s.Weights)
	for j := 0; j < k && s.inherited == nil && !s.Bounded; j++ {
		difference := mat.Col(nil, j, s.Y)
		floats.Sub(difference, y)
		if variance := stat.PopVariance(difference, s.Weights); variance < least {
			parent, least = j, variance
		}
	}
	return parent
}

// importance is the share that a squared residual at each point has in the
// answer's variance, with a floor so that no region is ignored.
func (s Sample) importance(k int) []float64 {
	importance := slices.Clone(s.Weights)
	floats.Scale(inverseSize(mat.Col(nil, k, s.Y)), importance)
	if s.Sensitivity == nil {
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

func (p part) at(base, values *mat.Dense) []float64 {
	y := p.mean.At(p.chart.coordinates(base, values)).RawMatrix().Data
	p.link.apply(y)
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

func (p part) withPaths(base, values *mat.Dense) *mat.Dense {
	paths := p.paths.At(p.chart.coordinates(base, values))
	for i := range paths.RawMatrix().Rows {
		p.link.applyToPaths(paths.RawRowView(i))
	}
	return paths
}

// Cost is the work for each point, in units of one kernel value.
func (e *Emulator) Cost() (cost int) {
	for _, p := range e.parts {
		cost += p.cost()
	}
	return cost
}

func (p part) cost() int {
	cost := 30 * len(p.chart.creases)
	for _, e := range p.mean {
		if cost += e.Basis.Len(); isPolynomial(e) {
			cost += 4 * e.Basis.Len()
		}
	}
	return cost
}

func isPolynomial(e gp.Expansion) bool {
	_, ok := e.Basis.(*gp.Polynomials)
	return ok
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
		if descriptions[k] = p.description; p.parent >= 0 {
			descriptions[k] += fmt.Sprintf(", as a difference from output %d", p.parent+1)
		}
	}
	return descriptions
}
