package measure

import (
	"errors"
	"math"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
)

// A Correlation is the correlation Rho of the normal scores of variables A and B.
type Correlation struct {
	A, B string
	Rho  float64
}

// ErrCorrelation matches every fault in Spec.Correlations.
var ErrCorrelation = errors.New("correlation")

// A term is one base axis's share of a correlated normal score.
type term struct {
	axis   int
	weight float64
}

// correlate factors the copula's matrix with the outer variables first, so
// that inner scores are drawn conditionally on the outer ones.
func (j *Joint) correlate() error {
	if len(j.spec.Correlations) == 0 {
		return nil
	}
	fault := func(format string, args ...any) error {
		return nestquad.BadInput("%w: "+format, append([]any{ErrCorrelation}, args...)...)
	}
	involved := map[string]bool{}
	for _, c := range j.spec.Correlations {
		for _, name := range []string{c.A, c.B} {
			if _, ok := j.column[name]; !ok {
				return fault("%q is not a variable; the variables are %s", name, strings.Join(j.names, ", "))
			}
			involved[name] = true
		}
		if c.A == c.B || !(math.Abs(c.Rho) < 1) {
			return fault("[%s, %s, %v] needs two different variables and a value strictly between -1 and 1", c.A, c.B, c.Rho)
		}
	}
	var members []*node
	var names []string
	position := map[string]int{}
	for i := range j.nodes {
		n := &j.nodes[i]
		if name := j.names[n.column]; involved[name] {
			if n.group {
				return fault("%s belongs to a dirichlet group, which cannot be correlated further", name)
			}
			position[name] = len(members)
			members, names = append(members, n), append(names, name)
		}
	}
	matrix := mat.NewSymDense(len(members), nil)
	for i := range members {
		matrix.SetSym(i, i, 1)
	}
	given := map[[2]int]bool{}
	for _, c := range j.spec.Correlations {
		a, b := min(position[c.A], position[c.B]), max(position[c.A], position[c.B])
		if given[[2]int{a, b}] && matrix.At(a, b) != c.Rho {
			return fault("%s and %s are given both %v and %v; keep one", c.A, c.B, matrix.At(a, b), c.Rho)
		}
		given[[2]int{a, b}] = true
		matrix.SetSym(a, b, c.Rho)
	}
	var factor mat.Cholesky
	if !factor.Factorize(matrix) {
		return fault("the matrix of %s is not positive definite, so no distribution has these correlations; pairs left out count as 0", strings.Join(names, ", "))
	}
	upper := factor.RawU()
	for i, n := range members {
		j.bases[n.axis] = StandardNormal
		for k := range i + 1 {
			if weight := upper.At(k, i); weight != 0 {
				n.loading = append(n.loading, term{members[k].axis, weight})
			}
		}
	}
	return nil
}
