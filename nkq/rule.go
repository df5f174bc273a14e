package nkq

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/gp"
	"github.com/nestquad/nestquad/internal/emulator"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/points"
)

// Nodes returns n nodes of this kind for the base measure whose axes are bases.
func (p Points) Nodes(bases []measure.Base, n int, seed uint64) *mat.Dense {
	if p != Designed || len(bases) > 1 {
		return p.extensibleNodes(bases, n, seed)
	}
	nodes := points.Take(points.NewIID(1, seed), 0, n)
	shift := 0.2 + 0.6*nodes.At(0, 0) // no node strays far from the rest
	for i := range n {
		nodes.Set(i, 0, (float64(i)+shift)/float64(n))
	}
	nodeSpread(bases).Apply(nodes, bases)
	return nodes
}

// extensibleNodes is Nodes such that every prefix is a good set too.
func (p Points) extensibleNodes(bases []measure.Base, n int, seed uint64) *mat.Dense {
	nodes := points.Take(p.sequence(len(bases), seed), 0, n)
	if p != Designed {
		return measure.FromUnit(nodes, bases)
	}
	nodeSpread(bases).Apply(nodes, bases)
	return nodes
}

// nodeSpread is milder under a normal than for a pooled fit, since one stage has few nodes.
func nodeSpread(bases []measure.Base) emulator.Spread {
	spread := emulator.SpreadFor(len(bases))
	if len(bases) > 1 || bases[0] == measure.StandardNormal {
		spread.Strength *= 0.7
	}
	return spread
}

// A Rule is a kernel quadrature rule for a base measure. Since the measure does
// not depend on θ, one Rule serves every outer node, and any number of calls.
// It is safe for concurrent use, and must not be changed.
type Rule struct {
	Nodes   *mat.Dense
	Weights []float64

	// The first row of functionals is Weights. Each of the others maps the values
	// at the nodes to a draw of the rule's error.
	functionals *mat.Dense
	description string
}

// NewRule returns the rule on the rows of nodes that is optimal under prior,
// whose kernel must be kernels.Separable.
func NewRule(ctx context.Context, nodes *mat.Dense, bases []measure.Base, prior gp.Prior, solver gp.Solver) (*Rule, error) {
	if dim := nodes.RawMatrix().Cols; dim != len(bases) {
		return nil, nestquad.BadInput("the nodes have %d columns, and the measure %d axes", dim, len(bases))
	}
	design, err := gp.NewDesign(ctx, nodes, prior, solver)
	if err != nil {
		return nil, err
	}
	rule, err := design.Rule(ctx, bases)
	if err != nil {
		return nil, err
	}
	n := design.Len()
	r := &Rule{nodes, rule.Weights, mat.NewDense(1+emulator.Paths, n, nil), design.String()}
	r.functionals.SetRow(0, rule.Weights)

	// With r the leave-one-out residuals, Σ ±errorShare_i·r_i is a draw of the error.
	// It is linear in the values, so the draws at different θ are as correlated as
	// the errors are: r = diag(variances)·Q·y, where Q is the precision.
	signs := emulator.Signs(n, 0)
	_, _, variances, err := design.HoldOut(ctx, blas.Column(rule.Weights))
	if err != nil {
		return nil, err
	}
	for i, variance := range variances {
		floats.Scale(caution(nodes)*errorShare(rule, variances, i)*variance, signs.RawRowView(i))
	}
	_, residuals, _, err := design.HoldOut(ctx, signs)
	if err != nil {
		return nil, err
	}
	for i, variance := range variances {
		for b, v := range residuals.RawRowView(i) {
			r.functionals.Set(1+b, i, v/variance)
		}
	}
	return r, nil
}

// errorShare is how much node i's leave-one-out residual counts towards a rule's
// error. The first term spreads the posterior variance evenly over the
// standardised residuals, which trusts the amplitude to be the same everywhere.
// In the tails and at kinks it is not, so a node counts for at least its weight.
func errorShare(rule gp.Rule, variances []float64, i int) float64 {
	return max(math.Sqrt(rule.Variance/variances[i]/float64(len(variances))), math.Abs(rule.Weights[i]))
}

// caution widens residuals for the lengthscales having been tuned to the same
// nodes, which matters when there are few nodes for each. The factor was set by
// "go run ./bench/accuracy -method nkq".
func caution(nodes *mat.Dense) float64 {
	n, dim := nodes.Dims()
	return min(1+4*float64(dim)/float64(n), 4)
}

// apply writes to dst, with paths, the integral of each block of rows of values.
// A block may hold more rows than the rule has nodes; it reads the first ones.
func (r *Rule) apply(dst, values *mat.Dense) {
	blocks, n := dst.RawMatrix().Rows, len(r.Weights)
	size, outputs := values.RawMatrix().Rows/blocks, values.RawMatrix().Cols
	blas.Tiles(blocks, 1+32768/n, func(from, to int) {
		for t := from; t < to; t++ {
			blas.AddProduct(mat.NewDense(1+emulator.Paths, outputs, dst.RawRowView(t)), 1, r.functionals, blas.Rows(values, t*size, t*size+n))
		}
	})
}
