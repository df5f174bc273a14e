package quad

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/internal/minimize"
	"github.com/nestquad/nestquad/kernels"
)

// PolishOptions bound the work of Polish, and where it may put nodes.
type PolishOptions struct {
	Lower, Upper []float64 // for each axis; nil is unbounded
	Steps        int       // the most factorisations; 0 is 500
}

// Polish moves all the nodes at once to a local minimum of the worst-case error,
// and returns them with the weights K⁻¹z. Nodes must be free to move within a
// box, as those of a sphere or of a Stein kernel are not.
func Polish(ctx context.Context, nodes *mat.Dense, e kernels.Embedding, opt PolishOptions) (*BayesianRule, error) {
	if err := checkRows(nodes, nodes); err != nil {
		return nil, err
	}
	n, dim := nodes.Dims()
	if opt.Lower == nil {
		opt.Lower = slices.Repeat([]float64{math.Inf(-1)}, dim)
	}
	if opt.Upper == nil {
		opt.Upper = slices.Repeat([]float64{math.Inf(1)}, dim)
	}
	if len(opt.Lower) != dim || len(opt.Upper) != dim {
		return nil, nestquad.BadInput("got %d lower and %d upper bounds for %d axes", len(opt.Lower), len(opt.Upper), dim)
	}
	// The search runs in units of each axis's range.
	ranges := make([]float64, dim)
	for a := range ranges {
		column := mat.Col(nil, a, nodes)
		ranges[a] = cmp.Or(floats.Max(column)-floats.Min(column), 1)
	}
	units := slices.Repeat(ranges, n)
	scaled := func(v []float64) []float64 { return floats.DivTo(make([]float64, n*dim), v, units) }
	ruleAt := func(x []float64) (*BayesianRule, error) {
		return NewRule(ctx, mat.NewDense(n, dim, floats.MulTo(make([]float64, n*dim), x, units)), e, RuleOptions{ZeroMean: true})
	}
	x := scaled(mat.DenseCopyOf(nodes).RawMatrix().Data)
	var best trail
	minimize.Problem{
		Func: func(gradient, x []float64) float64 {
			rule, err := ruleAt(x)
			if err != nil || ctx.Err() != nil {
				return math.Inf(1)
			}
			logVarianceGradient(ctx, gradient, rule, e, ranges)
			return best.compare(x, gradient, math.Log(rule.Variance), 64*epsilon*e.Integral/rule.Variance)
		},
		Lower: scaled(slices.Repeat(opt.Lower, n)), Upper: scaled(slices.Repeat(opt.Upper, n)),
		MaxStep: 0.25 * math.Pow(float64(n), -1/float64(dim)), Tolerance: 1e-6, MaxCalls: cmp.Or(opt.Steps, 500),
	}.Run(x)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return ruleAt(x)
}

// A trail is the best point of a search so far.
type trail struct {
	x, gradient     []float64
	value, measured float64
}

// compare returns the value at x, given a measurement of it with the given noise.
// A tiny variance has few digits while its gradient keeps more, so a change that
// is lost in the noise comes from the trapezoidal rule on the two gradients.
func (t *trail) compare(x, gradient []float64, measured, noise float64) float64 {
	value := measured
	if t.x != nil {
		step := floats.SubTo(make([]float64, len(x)), x, t.x)
		change := (floats.Dot(step, gradient) + floats.Dot(step, t.gradient)) / 2
		if math.Abs(measured-t.measured-change) > noise {
			change = measured - t.measured
		}
		value = t.value + change
	}
	if t.x == nil || value < t.value {
		*t = trail{slices.Clone(x), slices.Clone(gradient), value, measured}
	}
	return value
}

// logVarianceGradient uses ∂variance/∂x_i = −2w_i·∇witness(x_i), which holds at
// optimal weights. Central differences serve any kernel, and straddle the kink
// that a rough one has at each node.
func logVarianceGradient(ctx context.Context, dst []float64, rule *BayesianRule, e kernels.Embedding, ranges []float64) {
	n, dim := rule.Nodes.Dims()
	h := 0.02 / float64(n)
	for axis := 0; axis < dim && ctx.Err() == nil; axis++ {
		shifted := blas.Stack(rule.Nodes, rule.Nodes)
		for i := range n {
			shifted.RawRowView(i)[axis] += h * ranges[axis]
			shifted.RawRowView(n + i)[axis] -= h * ranges[axis]
		}
		values := rule.witness(ctx, e, shifted)
		for i, w := range rule.Weights {
			dst[i*dim+axis] = -w * (values[i] - values[n+i]) / (h * rule.Variance)
		}
	}
}
