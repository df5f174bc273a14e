package quad

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/gp"
	"github.com/nestquad/nestquad/kernels"
	"github.com/nestquad/nestquad/measure"
)

// A Reduction is the criterion of greedy variance reduction for a design that
// already exists: how far one more node would lower the posterior variance of
// the integral. It is valid until the design changes, and safe for concurrent use.
type Reduction struct {
	// Variance is the integral's present variance, at unit amplitude.
	Variance float64

	design *gp.Design
	// The rule's witness is the covariance of its error with the process at each
	// point, and known is the part of that which the nodes predict.
	rule      Rule
	embedding kernels.Embedding
	known     gp.Function
}

// NewReduction prepares the criterion for the measure whose axes are bases. The
// design's kernel must be kernels.Separable.
func NewReduction(ctx context.Context, design *gp.Design, bases []measure.Base) (*Reduction, error) {
	rule, err := design.Rule(ctx, bases)
	if err != nil {
		return nil, err
	}
	prior := design.Prior()
	r := &Reduction{Variance: rule.Variance, design: design, rule: Rule{design.Nodes(), rule.Weights}}
	r.embedding = kernels.Embed(prior.Kernel.(kernels.Separable), bases)
	atNodes, noisy := r.rule.witness(ctx, r.embedding, design.Nodes()), slices.Clone(rule.Weights)
	if prior.Noise != nil {
		floats.Mul(noisy, prior.Noise)
	}
	floats.AddScaled(atNodes, -prior.Nugget, noisy)
	known, err := design.Condition(ctx, blas.Column(atNodes))
	if err != nil {
		return nil, err
	}
	r.known = known.Mean
	return r, nil
}

// At returns the fall in Variance that an evaluation at each row of x would
// bring. noise holds each evaluation's noise variance at unit amplitude; nil is
// the prior's nugget.
func (r *Reduction) At(x *mat.Dense, noise []float64) []float64 {
	gains := r.rule.witness(context.Background(), r.embedding, x)
	floats.Sub(gains, r.known.At(x).RawMatrix().Data)
	blas.Tiles(len(gains), 256, func(from, to int) {
		for i, variance := range r.design.Project(blas.Rows(x, from, to)).Variances() {
			own := r.design.Prior().Nugget
			if noise != nil {
				own = noise[from+i]
			}
			gains[from+i] = min(gain(gains[from+i], variance+own, roundingVariance), r.Variance)
		}
	})
	return gains
}

// roundingVariance is the posterior variance, relative to the prior's, below
// which a point cannot be told from the nodes.
const roundingVariance = 1e-14

// gain is the fall in the integral's variance from observing a value with the
// given variance, and covariance with the integral.
func gain(covariance, variance, floor float64) float64 {
	if !(variance > floor) {
		return 0
	}
	return covariance * covariance / variance
}

// witness returns z − Σ w_i·k(·, x_i) at x: the function on which the rule errs
// most. It is unfinished if ctx has ended.
func (r Rule) witness(ctx context.Context, e kernels.Embedding, x *mat.Dense) []float64 {
	z := e.Means(x)
	floats.Sub(z, kernels.Combination(ctx, e.Kernel, x, r.Nodes, r.Weights))
	return z
}
