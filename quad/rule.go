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

// A Rule estimates the integral of any h by Σ Weights[i]·h(row i of Nodes).
type Rule struct {
	Nodes   *mat.Dense
	Weights []float64
}

// Apply returns the estimate for each column of values, which has a row for each node.
func (r Rule) Apply(values *mat.Dense) []float64 {
	var sums mat.VecDense
	sums.MulVec(values.T(), mat.NewVecDense(len(r.Weights), r.Weights))
	return sums.RawVector().Data
}

// WorstCaseError is the rule's largest error on an integrand of unit norm:
// √(∬k − 2wᵀz + wᵀKw). Its square has no digits below about 1e-15 of k(x, x).
func (r Rule) WorstCaseError(ctx context.Context, e kernels.Embedding) (float64, error) {
	z := e.Means(r.Nodes)
	gap := kernels.GramTimes(ctx, e.Kernel, r.Nodes, blas.Column(r.Weights)).RawMatrix().Data
	floats.SubTo(gap, z, gap)
	return math.Sqrt(max(e.Integral-floats.Dot(r.Weights, z)-floats.Dot(r.Weights, gap), epsilon*math.Abs(e.Integral))), ctx.Err()
}

// MMD is the maximum mean discrepancy between two weighted sets of points. Nil
// weights are equal. It takes time quadratic in their number, and linear memory.
func MMD(ctx context.Context, k kernels.Kernel, a, b Rule) (float64, error) {
	for _, r := range []*Rule{&a, &b} {
		if err := checkRows(r.Nodes, r.Nodes); err != nil {
			return 0, err
		}
		if r.Weights == nil {
			*r = equalWeights(r.Nodes)
		}
		if n, dim := r.Nodes.Dims(); n != len(r.Weights) || dim != a.Nodes.RawMatrix().Cols {
			return 0, nestquad.BadInput("each set needs a weight for each point, and both the same number of columns")
		}
	}
	signed := slices.Concat(a.Weights, b.Weights)
	floats.Scale(-1, signed[len(a.Weights):])
	difference, err := kernels.EmbedEmpirical(ctx, k, blas.Stack(a.Nodes, b.Nodes), signed)
	return math.Sqrt(max(0, difference.Integral)), err
}

const epsilon = 0x1p-52

func equalWeights(nodes *mat.Dense) Rule {
	weights := make([]float64, nodes.RawMatrix().Rows)
	floats.AddConst(1/float64(len(weights)), weights)
	return Rule{nodes, weights}
}

// RuleOptions shape a BayesianRule. The zero value interpolates, with weights
// that sum to one.
type RuleOptions struct {
	// Exact lists functions that the rule integrates exactly (Bayes–Sard), and
	// ExactMeans their integrals. Nil means are 1, 0, 0, …, as for gp.TotalDegree.
	Exact      gp.Basis
	ExactMeans []float64
	// ZeroMean makes nothing exact, not even constants. It gives w = K⁻¹z, which
	// has the least worst-case error.
	ZeroMean bool
	// Value i has noise of variance Nugget·Noise[i], relative to the kernel's amplitude.
	Nugget float64
	Noise  []float64 // nil is 1 at every node
	Solver gp.Solver
}

// A BayesianRule is the optimal Rule on its nodes. It serves any number of
// integrands, and is safe for concurrent use.
type BayesianRule struct {
	Rule
	// Variance is the posterior variance of the integral at unit amplitude.
	Variance float64

	design    *gp.Design
	enclosing bool // the measure is known to reach little beyond the nodes
}

// NewRule returns the Bayesian quadrature rule on the rows of nodes, which it keeps.
func NewRule(ctx context.Context, nodes *mat.Dense, e kernels.Embedding, opt RuleOptions) (*BayesianRule, error) {
	if err := checkNoise(opt.Noise, nodes); err != nil {
		return nil, err
	}
	terms := 1
	if opt.Exact != nil {
		terms = opt.Exact.Len()
	}
	if opt.ExactMeans == nil {
		opt.ExactMeans = make([]float64, terms)
		opt.ExactMeans[0] = 1
	}
	if len(opt.ExactMeans) != terms {
		return nil, nestquad.BadInput("got %d means for %d exact functions; give one for each", len(opt.ExactMeans), terms)
	}
	prior := gp.Prior{Kernel: e.Kernel, Nugget: opt.Nugget, Noise: opt.Noise, Trend: opt.Exact, ZeroMean: opt.ZeroMean}
	design, err := gp.NewDesign(ctx, nodes, prior, opt.Solver)
	if err != nil {
		return nil, err
	}
	rule, err := design.RuleFor(ctx, e.Means, opt.ExactMeans, e.Integral)
	if err != nil {
		return nil, err
	}
	return &BayesianRule{Rule{nodes, rule.Weights}, rule.Variance, design, false}, nil
}
