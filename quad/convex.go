package quad

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/gp"
	"github.com/nestquad/nestquad/kernels"
	"github.com/nestquad/nestquad/solve"
)

// ConvexRule returns the rule of least worst-case error among those whose
// weights are not negative and sum to one. Such weights never amplify noise,
// and keep an estimate within the range of the values.
//
// With C the Gram matrix of the functions k(·, x_i) − z, the weights are
// proportional to the v ≥ 0 that minimises vᵀ(C + τ11ᵀ)v − 2·1ᵀv, for any τ > 0.
// Lawson and Hanson's active-set method finds it.
func ConvexRule(ctx context.Context, nodes *mat.Dense, e kernels.Embedding) (Rule, error) {
	if err := checkRows(nodes, nodes); err != nil {
		return Rule{}, err
	}
	n := nodes.RawMatrix().Rows
	if err := checkMemory(2*float64(n)*float64(n), gp.Solver{}, "a convex rule", "select fewer nodes first"); err != nil {
		return Rule{}, err
	}
	s := activeSet{gram: kernels.Cross(e.Kernel, nodes, nodes), v: make([]float64, n)}
	z, tau := e.Means(nodes), mat.Trace(s.gram)/float64(n*n)
	for i := range n {
		floats.Sub(s.gram.RawRowView(i), z)
		floats.AddConst(e.Integral-z[i]+tau, s.gram.RawRowView(i))
		s.free = append(s.free, i)
	}
	// From v = 0 the first descent drops every negative weight at once, which
	// leaves few nodes to admit one by one.
	for range 3 * n {
		if err := s.descend(ctx); err != nil {
			return Rule{}, err
		}
		if !s.admit() {
			break
		}
	}
	floats.Scale(1/floats.Sum(s.v), s.v)
	return Rule{nodes, s.v}, nil
}

type activeSet struct {
	gram   *mat.Dense
	v      []float64
	free   []int // where v may be positive
	system solve.Cholesky
	last   float64 // Σv at the previous minimum; it rises as the objective falls
}

// descend moves v to the minimum over the free entries, fixing those that reach zero on the way.
func (s *activeSet) descend(ctx context.Context) error {
	for {
		assemble := func(k *mat.SymDense) {
			for a, i := range s.free {
				for b, j := range s.free[a:] {
					k.SetSym(a, a+b, s.gram.At(i, j))
				}
			}
		}
		if err := s.system.Factor(ctx, assemble, make([]float64, len(s.free))); err != nil {
			return err
		}
		target := slices.Repeat([]float64{1}, len(s.free))
		if err := s.system.Solve(blas.Column(target)); err != nil || floats.Min(target) > 0 {
			for a, i := range s.free {
				s.v[i] = target[a]
			}
			return err
		}
		reach := func(a int) float64 { return s.v[s.free[a]] / max(s.v[s.free[a]]-target[a], 1e-300) }
		step := 1.0
		for a, t := range target {
			if t <= 0 {
				step = min(step, reach(a))
			}
		}
		var kept []int
		for a, i := range s.free {
			if target[a] <= 0 && reach(a) <= step {
				s.v[i] = 0
				continue
			}
			s.v[i] += step * (target[a] - s.v[i])
			kept = append(kept, i)
		}
		s.free = kept
	}
}

// admit frees the fixed entry along which the objective falls fastest, unless
// there is none or rounding has stopped the progress.
func (s *activeSet) admit() bool {
	total := floats.Sum(s.v)
	if !(total > s.last) {
		return false
	}
	s.last = total
	best, least := -1, 1.0
	for i, v := range s.v {
		if slope := floats.Dot(s.gram.RawRowView(i), s.v); v == 0 && slope < least {
			best, least = i, slope
		}
	}
	if best >= 0 {
		s.free = append(s.free, best)
	}
	return best >= 0
}
