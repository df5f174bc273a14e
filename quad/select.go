package quad

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/gp"
	"github.com/nestquad/nestquad/kernels"
)

// A Selector picks nodes from the rows of a matrix of candidates, one at a
// time. It is not safe for concurrent use.
type Selector interface {
	// Next adds a node and returns its row. It reports false when no candidate
	// improves the rule.
	Next() (row int, ok bool)
	// Rule returns the nodes so far with the selector's own weights. NewRule and
	// ConvexRule find better ones. It is the zero Rule before the first node.
	Rule() Rule
}

// Select adds up to n nodes to s and returns its rule. It refuses a Greedy
// selection that would pass gp.DefaultMaxMemory.
func Select(ctx context.Context, s Selector, n int) (Rule, error) {
	if g, ok := s.(*greedy); ok {
		candidates := len(g.all.variance)
		if err := checkMemory(float64(min(n, candidates))*float64(candidates), gp.Solver{}, "greedy selection", "take fewer nodes or candidates"); err != nil {
			return Rule{}, err
		}
	}
	for range n {
		if err := ctx.Err(); err != nil {
			return Rule{}, err
		}
		if _, ok := s.Next(); !ok {
			break
		}
	}
	rule := s.Rule()
	if rule.Nodes == nil {
		return Rule{}, nestquad.BadInput("no node was selected: ask for at least one, from finite candidates at which the kernel's mean is not zero")
	}
	return rule, nil
}

// Herding returns the Selector whose weights are equal, and whose next node is
// the one that lowers the worst-case error most. It may repeat a node.
func Herding(e kernels.Embedding, candidates *mat.Dense) Selector {
	s := newConditionalGradient(e, candidates)
	s.equal = true
	return s
}

// FrankWolfe returns the Selector that steps towards the candidate at which the
// rule errs most, as far as is best. Its weights are positive and sum to one, and
// no node repeats. NewRule on its nodes is Frank–Wolfe Bayesian quadrature
// (Briol, Oates, Girolami and Osborne 2015).
func FrankWolfe(e kernels.Embedding, candidates *mat.Dense) Selector {
	return newConditionalGradient(e, candidates)
}

// conditionalGradient moves the function g = Σ w_i·k(·, x_i) towards the kernel
// mean z by steps g ← (1 − ρ)·g + ρ·k(·, x).
type conditionalGradient struct {
	candidates     *mat.Dense
	sections       kernels.Sections
	z, g, diagonal []float64 // at each candidate
	section        *mat.Dense
	rows           []int
	weights        []float64
	taken          []bool
	equal          bool
}

func newConditionalGradient(e kernels.Embedding, candidates *mat.Dense) *conditionalGradient {
	n := candidates.RawMatrix().Rows
	s := &conditionalGradient{
		candidates: candidates, sections: e.Kernel.Sections(candidates), section: mat.NewDense(1, n, nil),
		z: e.Means(candidates), g: make([]float64, n), diagonal: make([]float64, n), taken: make([]bool, n),
	}
	e.Kernel.Diagonal(s.diagonal, candidates)
	return s
}

func (s *conditionalGradient) Next() (int, bool) {
	step, curvature := 1/float64(len(s.rows)+1), 0.0
	if s.equal || s.rows == nil { // the step is known, so its second-order term can count
		curvature = step
	}
	best, least := -1, math.Inf(1)
	for j, z := range s.z {
		if v := (1-curvature)*s.g[j] + curvature*s.diagonal[j]/2 - z; v < least && !s.taken[j] {
			best, least = j, v
		}
	}
	if best >= 0 && curvature == 0 {
		step = s.lineSearch(best)
	}
	if best < 0 || !(step > 0) {
		return 0, false
	}
	s.sections(s.section, blas.Rows(s.candidates, best, best+1), 0)
	floats.Scale(1-step, s.g)
	floats.AddScaled(s.g, step, s.section.RawRowView(0))
	floats.Scale(1-step, s.weights)
	s.rows, s.weights, s.taken[best] = append(s.rows, best), append(s.weights, step), !s.equal
	return best, true
}

// lineSearch is ⟨g − z, g − k_x⟩ / ‖g − k_x‖², at most one.
func (s *conditionalGradient) lineSearch(x int) float64 {
	var gg, gz float64
	for i, row := range s.rows {
		gg += s.weights[i] * s.g[row]
		gz += s.weights[i] * s.z[row]
	}
	return min(1, (gg-gz-s.g[x]+s.z[x])/(gg-2*s.g[x]+s.diagonal[x]))
}

func (s *conditionalGradient) Rule() Rule {
	if s.rows == nil {
		return Rule{}
	}
	return Rule{blas.Pick(s.candidates, s.rows), slices.Clone(s.weights)}
}
