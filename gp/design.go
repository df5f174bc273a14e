package gp

import (
	"context"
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
	prior  Prior
	nodes  *mat.Dense
	basis  sections
	system solve.Cholesky
	// With K + diag(d) = UᵀU and H the trend at the nodes, whiteTrend is U⁻ᵀH
	// and trendSystem is its Gram matrix. Both are unset with ZeroMean.
	whiteTrend  *mat.Dense
	trendSystem solve.Cholesky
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
	if err := solver.admit(n); err != nil {
		return err
	}
	if prior.Trend == nil && !prior.ZeroMean {
		prior.Trend = TotalDegree(make([]measure.Base, dim), 0)
	}
	d.prior, d.nodes = prior, nodes
	assemble := func(k *mat.SymDense) { kernels.Gram(k, prior.Kernel, nodes) }
	if err := d.system.Factor(ctx, assemble, prior.noiseVariances(n)); err != nil {
		return fmt.Errorf("factoring the Gram matrix of %d nodes: %w", n, err)
	}
	return d.factorTrend(ctx)
}

func (p Prior) noiseVariances(n int) []float64 {
	variances := slices.Repeat([]float64{p.Nugget}, n)
	if p.Noise != nil {
		floats.Mul(variances, p.Noise)
	}
	return variances
}

func (d *Design) factorTrend(ctx context.Context) error {
	d.basis, d.whiteTrend = newSections(d.prior.Kernel, d.nodes), nil
	if d.prior.ZeroMean {
		return nil
	}
	terms := d.prior.Trend.Len()
	if terms > d.Len() {
		return nestquad.BadInput("a trend of %d terms needs as many nodes; got %d", terms, d.Len())
	}
	d.whiteTrend = evaluate(d.prior.Trend, d.nodes)
	d.system.Whiten(d.whiteTrend)
	return d.trendSystem.Factor(ctx, func(k *mat.SymDense) { k.SymOuterK(1, d.whiteTrend.T()) }, make([]float64, terms))
}

// Append adds a node with the given relative noise, in O(n²). Posteriors made
// from d before then must not be used again.
func (d *Design) Append(ctx context.Context, node []float64, noise float64) error {
	point, n := mat.NewDense(1, len(node), node), d.Len()
	if err := checkFinite("node", point); err != nil {
		return err
	}
	var own [1]float64
	d.prior.Kernel.Diagonal(own[:], point)
	if err := d.system.Append(evaluate(d.basis, point).RawRowView(0), own[0]+d.prior.Nugget*noise); err != nil {
		return err
	}
	if d.prior.Noise == nil {
		d.prior.Noise = slices.Repeat([]float64{1}, n)
	}
	d.prior.Noise = append(slices.Clip(d.prior.Noise), noise)
	var nodes mat.Dense
	nodes.Stack(d.nodes, point)
	d.nodes = &nodes
	return d.factorTrend(ctx)
}

// Len is the number of nodes.
func (d *Design) Len() int { return d.nodes.RawMatrix().Rows }

// Nodes returns the nodes, which the caller must not change.
func (d *Design) Nodes() *mat.Dense { return d.nodes }

// Prior returns the prior.
func (d *Design) Prior() Prior { return d.prior }

// Lambda is the λ of K + NλI that was used, with any jitter that the solver added.
func (d *Design) Lambda() float64 { return (d.prior.Nugget + d.system.Jitter()) / float64(d.Len()) }

// Solver says which solver ran.
func (d *Design) Solver() string { return "dense" }

func (d *Design) String() string {
	return fmt.Sprintf("%v; λ = %.2g; %s solver", d.prior.Kernel, d.Lambda(), d.Solver())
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
func (d *Design) Rule(bases []measure.Base) Rule {
	var trendMeans []float64
	if !d.prior.ZeroMean {
		_, trendMeans = d.prior.Trend.(Integrable).Integrate(bases, nil)
	}
	_, means := d.basis.Integrate(bases, nil)
	return d.rule(means, trendMeans, kernels.Integral(d.prior.Kernel.(kernels.Separable), bases))
}

// RuleFor returns the optimal rule for any measure, given the kernel's mean at
// each row of a matrix, the means of the trend's functions (nil with ZeroMean)
// and the kernel's double integral.
func (d *Design) RuleFor(kernelMeans func(x *mat.Dense) []float64, trendMeans []float64, integral float64) Rule {
	return d.rule(slices.Clone(kernelMeans(d.nodes)), slices.Clone(trendMeans), integral)
}

// rule overwrites its arguments.
func (d *Design) rule(means, trendMeans []float64, integral float64) Rule {
	weights := blas.Column(means)
	d.system.Whiten(weights)
	variance := integral - floats.Dot(means, means)
	if !d.prior.ZeroMean {
		gap := d.trendGap(blas.Column(trendMeans), weights)
		variance += floats.Dot(trendMeans, trendMeans)
		d.trendSystem.SolveUpper(gap)
		blas.AddProduct(weights, 1, d.whiteTrend, gap)
	}
	d.system.SolveUpper(weights)
	// The difference above has no digits left below this.
	return Rule{means, max(variance, 0x1p-52*math.Abs(integral))}
}

// trendGap overwrites trend, the trend's values under some functionals, with
// the whitened part of them that the kernel's weights miss. white holds the
// whitened kernel values under the same functionals.
func (d *Design) trendGap(trend, white *mat.Dense) *mat.Dense {
	var reproduced mat.Dense
	reproduced.Mul(d.whiteTrend.T(), white)
	trend.Sub(trend, &reproduced)
	d.trendSystem.Whiten(trend)
	return trend
}

// A Projection holds some points as the nodes see them, so that posterior
// covariances among them are cheap. It is valid until its Design changes.
type Projection struct {
	design *Design
	points *mat.Dense
	// Column by column: the posterior covariance is k − explainedᵀexplained + gapᵀgap.
	explained, gap *mat.Dense
}

// Project prepares the rows of x, in O(n²) each.
func (d *Design) Project(x *mat.Dense) *Projection {
	p := &Projection{design: d, points: x, explained: kernels.Cross(d.prior.Kernel, d.nodes, x)}
	d.system.Whiten(p.explained)
	if !d.prior.ZeroMean {
		p.gap = d.trendGap(mat.DenseCopyOf(evaluate(d.prior.Trend, x).T()), p.explained)
	}
	return p
}

// Variances returns the posterior variance at each point, at unit amplitude and without noise.
func (p *Projection) Variances() []float64 {
	variances := make([]float64, p.points.RawMatrix().Rows)
	p.design.prior.Kernel.Diagonal(variances, p.points)
	addSquares := func(sign float64, m *mat.Dense) {
		for i := range m.RawMatrix().Rows {
			for j, v := range m.RawRowView(i) {
				variances[j] += sign * v * v
			}
		}
	}
	addSquares(-1, p.explained)
	if p.gap != nil {
		addSquares(1, p.gap)
	}
	for j, v := range variances {
		variances[j] = max(v, 0)
	}
	return variances
}

// Covariance returns the posterior covariance, at unit amplitude, between p's
// points (rows) and q's (columns).
func (p *Projection) Covariance(q *Projection) *mat.Dense {
	covariance := kernels.Cross(p.design.prior.Kernel, p.points, q.points)
	blas.AddInnerProducts(covariance, -1, p.explained, q.explained)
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
