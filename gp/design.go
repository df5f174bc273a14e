package gp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/kernels"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/solve"
)

// A Prior is the model y_i = trend(x_i) + σ·(ξ(x_i) + ε_i). The process ξ has
// covariance Kernel, ε_i has variance Nugget·Noise[i], the trend's coefficients
// are free, and the amplitude σ² comes from the data.
type Prior struct {
	Kernel   kernels.Kernel
	Nugget   float64   // the Nλ of K + NλI
	Noise    []float64 // nil is 1 at every node
	Trend    Basis     // nil is a constant, which makes quadrature weights sum to 1
	ZeroMean bool      // no trend at all
}

// A Design is a Prior factored at its nodes: all that does not depend on the
// values there. It is safe for concurrent use, except for Append.
type Design struct {
	prior   Prior
	nodes   *mat.Dense
	solver  Solver
	backend backend
	ran     outcome
	// These two are the dense backend, whose storage Reset reuses.
	dense solve.Cholesky
	exact exact
}

// A backend does a Design's linear algebra. Its methods overwrite their
// arguments, except for points, and give meaningless results once ctx has ended.
type backend interface {
	// functions are those in which the kernel's part of a posterior mean is expanded.
	functions() Basis
	// rule takes the means of functions and of the trend, and the kernel's double integral.
	rule(ctx context.Context, means, trendMeans []float64, integral float64) Rule
	// project returns the parts of a Projection.
	project(ctx context.Context, points *mat.Dense) (explained halves, gap *mat.Dense)
	condition(ctx context.Context, y *mat.Dense) fit
}

// An outcome records how a Design was solved.
type outcome struct {
	method  Method
	kernel  kernels.Kernel
	standIn bool // kernel is not the prior's, because the method needed another
	jitter  float64
	rank    int
	detail  string
}

// NewDesign factors prior at the rows of nodes, which it keeps.
func NewDesign(ctx context.Context, nodes *mat.Dense, prior Prior, solver Solver) (*Design, error) {
	d := &Design{}
	if err := d.Reset(ctx, nodes, prior, solver); err != nil {
		return nil, err
	}
	return d, nil
}

// Reset is NewDesign in d's own storage.
func (d *Design) Reset(ctx context.Context, nodes *mat.Dense, prior Prior, solver Solver) error {
	n, dim := nodes.Dims()
	if err := checkFinite("node", nodes); err != nil {
		return err
	}
	if !(prior.Nugget >= 0) || math.IsInf(prior.Nugget, 0) {
		return nestquad.BadInput("the regularisation must be zero or positive; got %g", prior.Nugget)
	}
	if prior.Trend == nil && !prior.ZeroMean {
		prior.Trend = TotalDegree(make([]measure.Base, dim), 0)
	}
	if err := cmp.Or(prior.check(n), solver.check()); err != nil {
		return err
	}
	d.prior, d.nodes, d.solver = prior, nodes, solver
	err := d.factor(ctx)
	if errors.Is(err, solve.ErrIndefinite) {
		return fmt.Errorf("factoring the Gram matrix of %d nodes: %w", n, err)
	}
	return err
}

func (p Prior) check(n int) error {
	if p.terms() > n {
		return nestquad.BadInput("a trend of %d terms needs as many nodes; got %d", p.terms(), n)
	}
	if p.Noise != nil && len(p.Noise) != n {
		return nestquad.BadInput("got %d noise levels for %d nodes; give one for each", len(p.Noise), n)
	}
	for i, v := range p.Noise {
		if !(v >= 0) || math.IsInf(v, 0) {
			return nestquad.BadInput("node %d has a noise level of %g; it must be zero or positive", i+1, v)
		}
	}
	return nil
}

// terms is the number of functions in the trend.
func (p Prior) terms() int {
	if p.ZeroMean {
		return 0
	}
	return p.Trend.Len()
}

func (p Prior) noiseVariances(n int) []float64 {
	variances := slices.Repeat([]float64{p.Nugget}, n)
	if p.Noise != nil {
		floats.Mul(variances, p.Noise)
	}
	return variances
}

// Append adds a node with the given relative noise: in O(n²) if the dense solver
// ran, and otherwise by factoring afresh. Posteriors made from d before then must
// not be used again.
func (d *Design) Append(ctx context.Context, node []float64, noise float64) error {
	point, prior := mat.NewDense(1, len(node), node), d.prior
	if err := checkFinite("node", point); err != nil {
		return err
	}
	if prior.Noise == nil {
		prior.Noise = slices.Repeat([]float64{1}, d.Len())
	}
	prior.Noise = append(slices.Clip(prior.Noise), noise)
	nodes := new(mat.Dense)
	nodes.Stack(d.nodes, point)
	if d.ran.method != Dense {
		grown, err := NewDesign(ctx, nodes, prior, d.solver)
		if err == nil {
			*d = *grown
		}
		return err
	}
	var own [1]float64
	prior.Kernel.Diagonal(own[:], point)
	if err := d.dense.Append(evaluate(d.exact.basis, point).RawRowView(0), own[0]+prior.Nugget*noise); err != nil {
		return err
	}
	d.prior, d.nodes = prior, nodes
	return d.useExact(ctx, &d.dense, outcome{method: Dense, kernel: prior.Kernel})
}

// Len is the number of nodes.
func (d *Design) Len() int { return d.nodes.RawMatrix().Rows }

// Nodes returns the nodes, which the caller must not change.
func (d *Design) Nodes() *mat.Dense { return d.nodes }

// Prior returns the prior.
func (d *Design) Prior() Prior { return d.prior }

// Lambda is the λ of K + NλI that was used, with any jitter that the solver added.
func (d *Design) Lambda() float64 { return (d.prior.Nugget + d.ran.jitter) / float64(d.Len()) }

// Solver says which solver ran, by the name that ParseMethod takes.
func (d *Design) Solver() string { return d.ran.method.String() }

// Rank is the number of features that a low-rank solver used, and Len for any other.
func (d *Design) Rank() int { return d.ran.rank }

func (d *Design) String() string {
	return fmt.Sprintf("%v; λ = %.2g; %s solver%s", d.prior.Kernel, d.Lambda(), d.Solver(), d.ran.detail)
}

// A Rule is a quadrature rule: the integral of h is about Σ Weights[i]·h(node_i).
type Rule struct {
	Weights []float64
	// Variance is the posterior variance of the integral at unit amplitude.
	// Without a nugget it is the squared worst-case error.
	Variance float64
}

// Rule returns the optimal rule for the measure whose axes are bases. The
// kernel must be Separable, and the trend Integrable.
func (d *Design) Rule(ctx context.Context, bases []measure.Base) (Rule, error) {
	var trendMeans []float64
	if !d.prior.ZeroMean {
		_, trendMeans = d.prior.Trend.(Integrable).Integrate(bases, nil)
	}
	_, means := d.backend.functions().(Integrable).Integrate(bases, nil)
	if d.ran.method == Features {
		return d.rule(ctx, means, trendMeans, floats.Dot(means, means))
	}
	return d.rule(ctx, means, trendMeans, kernels.Integral(d.ran.kernel.(kernels.Separable), bases))
}

// RuleFor returns the optimal rule for any measure, given the kernel's mean at
// each row of a matrix, the means of the trend's functions (nil with ZeroMean)
// and the kernel's double integral.
func (d *Design) RuleFor(ctx context.Context, kernelMeans func(x *mat.Dense) []float64, trendMeans []float64, integral float64) (Rule, error) {
	if d.ran.standIn {
		return d.ruleThroughProxy(ctx, kernelMeans, trendMeans, integral)
	}
	centres := d.backend.functions().(sections).centres
	return d.rule(ctx, slices.Clone(kernelMeans(centres)), slices.Clone(trendMeans), integral)
}

// ruleThroughProxy is RuleFor where the means given are not those of the kernel
// that ran. A dense rule on some of the nodes takes the measure's place.
func (d *Design) ruleThroughProxy(ctx context.Context, kernelMeans func(x *mat.Dense) []float64, trendMeans []float64, integral float64) (Rule, error) {
	prior := Prior{Kernel: d.prior.Kernel, Nugget: d.prior.Nugget / float64(d.Len()), ZeroMean: true}
	size := min(2048, int(math.Sqrt(float64(d.solver.Memory())/32)))
	nodes := blas.Pick(d.nodes, subset(d.Len(), size))
	proxy, err := NewDesign(ctx, nodes, prior, Solver{Method: Dense})
	if err != nil {
		return Rule{}, err
	}
	stand, err := proxy.RuleFor(ctx, kernelMeans, nil, integral)
	if err != nil {
		return Rule{}, err
	}
	weights := blas.Column(stand.Weights)
	embedding := kernels.Times(d.ran.kernel, nodes, nodes, weights)
	rule, err := d.rule(ctx, weightedSums(d.backend.functions(), nodes, weights), slices.Clone(trendMeans), floats.Dot(stand.Weights, embedding.RawMatrix().Data))
	rule.Variance += stand.Variance
	return rule, err
}

// rule overwrites its arguments.
func (d *Design) rule(ctx context.Context, means, trendMeans []float64, integral float64) (Rule, error) {
	rule := d.backend.rule(ctx, means, trendMeans[:d.prior.terms()], integral)
	// The variance is a difference, with no digits left below this.
	rule.Variance = max(rule.Variance, 0x1p-52*math.Abs(integral))
	return rule, ctx.Err()
}

// A Projection holds some points as the nodes see them, so that posterior
// covariances among them are cheap. It is valid until its Design changes.
type Projection struct {
	design *Design
	points *mat.Dense
	// Column by column: the posterior covariance is k − explainedᵀexplained + gapᵀgap.
	explained halves
	gap       *mat.Dense
}

// Project prepares the rows of x, each in about the square of the Rank. It holds
// Rank numbers for each and cannot be cancelled, so give it a block of rows at a time.
func (d *Design) Project(x *mat.Dense) *Projection { return d.project(context.Background(), x) }

func (d *Design) project(ctx context.Context, x *mat.Dense) *Projection {
	p := &Projection{design: d, points: x}
	p.explained, p.gap = d.backend.project(ctx, x)
	return p
}

// Release lets later projections reuse p's storage, after which p must not be used. It is optional.
func (p *Projection) Release() {
	blas.Return(p.explained.left)
	p.explained = halves{}
}

// Variances returns the posterior variance at each point, at unit amplitude and without noise.
func (p *Projection) Variances() []float64 {
	variances := make([]float64, p.points.RawMatrix().Rows)
	p.design.ran.kernel.Diagonal(variances, p.points)
	blas.AddColumnDots(variances, -1, p.explained.left, p.explained.right)
	if p.gap != nil {
		blas.AddColumnDots(variances, 1, p.gap, p.gap)
	}
	for j, v := range variances {
		variances[j] = max(v, 0)
	}
	return variances
}

// Covariance returns the posterior covariance, at unit amplitude, between p's
// points (rows) and q's (columns).
func (p *Projection) Covariance(q *Projection) *mat.Dense {
	covariance := kernels.Cross(p.design.ran.kernel, p.points, q.points)
	blas.AddInnerProducts(covariance, -1, p.explained.left, q.explained.right)
	if p.gap != nil {
		blas.AddInnerProducts(covariance, 1, p.gap, q.gap)
	}
	return covariance
}

func checkFinite(what string, m *mat.Dense) error {
	for i := range m.RawMatrix().Rows {
		for j, v := range m.RawRowView(i) {
			if math.IsNaN(v) || math.IsInf(v, 0) {
				return nestquad.BadInput("%s %d has %v in column %d; it must be finite", what, i+1, v, j+1)
			}
		}
	}
	return nil
}
