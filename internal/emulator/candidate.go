package emulator

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/gp"
	"github.com/nestquad/nestquad/internal/moments"
	"github.com/nestquad/nestquad/kernels"
)

// trendPoints is the most points that polynomials are fitted to.
const trendPoints = 1 << 14

// A candidate is one regression of one output: a linear smoother of the latent
// values at the first rows of a view.
type candidate struct {
	view   *view
	link   link
	smooth func(latent *mat.Dense) (gp.Function, error)
	// latentHeldOut is the leave-one-out residual of each row that the smoother reads.
	latentHeldOut []float64
	trend         *gp.Trend // nil if it has only a constant
	design        *gp.Design

	mean gp.Function
	// residuals and heldOut are on the output's scale, for every point.
	residuals, heldOut []float64
	score, misfit      float64 // from heldOut, and from residuals
	bands              []jumpBand
}

func (c *candidate) String() string {
	var text string
	if c.trend != nil {
		text = fmt.Sprintf("%d polynomials", c.trend.Basis.Len())
	}
	if c.design != nil {
		if c.trend != nil {
			text += " and "
		}
		text += fmt.Sprintf("a %v kernel on %d points (λ = %.2g, %s solver)",
			c.design.Prior().Kernel.(kernels.Product).Family, c.design.Len(), c.design.Lambda(), c.design.Solver())
	}
	if n := len(c.view.chart.creases); n > 0 {
		text += fmt.Sprintf(" with %d kinks, jumps or peaks", n)
	}
	if !c.view.chart.isBase() {
		text += " in the variables' own values"
	}
	if c.view.id().logged {
		text += " and logarithms"
	}
	return text + c.link.kind.String()
}

func polynomialCandidate(ctx context.Context, v *view, points int) (*candidate, error) {
	n := min(points, len(v.rows))
	trend, err := gp.SelectTrend(ctx, blas.Rows(v.x, 0, n), v.latent[:n], v.weights[:n], v.bases, gp.TrendOptions{Start: v.startingAxes(), Pairs: v.chart.logged()})
	if err != nil {
		return nil, err
	}
	smooth := func(latent *mat.Dense) (gp.Function, error) { return trend.Fit(latent), nil }
	return &candidate{view: v, smooth: smooth, latentHeldOut: trend.HeldOut, trend: trend}, nil
}

// leadingAxes lists the axes along which a judged polynomial candidate varies by
// more than chance allows, or nil if there are none.
func (c *candidate) leadingAxes() (axes []int) {
	n := len(c.latentHeldOut)
	chance := 40 * stat.PopVariance(c.latentHeldOut, c.view.weights[:n]) / float64(n)
	for axis, variance := range c.trend.Basis.Variances(c.mean[0].Coefficients.RawMatrix().Data) {
		if variance > chance {
			axes = append(axes, axis)
		}
	}
	return axes
}

// A kernelPlan says how to fit a kernel to a view.
type kernelPlan struct {
	axes   []int     // the only ones that may matter; nil is all
	trend  *gp.Trend // nil is a constant
	start  *gp.Prior
	effort Effort
}

var families = []kernels.Family{kernels.Matern12, kernels.Matern32, kernels.Matern52, kernels.Gaussian}

func kernelCandidate(ctx context.Context, v *view, plan kernelPlan) (*candidate, error) {
	n := min(plan.effort.KernelPoints, len(v.rows))
	x, y := blas.Rows(v.x, 0, n), blas.Column(v.latent[:n])
	target := y
	if plan.trend != nil {
		target = blas.Column(plan.trend.HeldOut[:n])
	}
	prior, err := choosePrior(ctx, x, target, plan)
	if err != nil {
		return nil, err
	}
	if plan.trend != nil {
		prior.Trend = plan.trend.Basis
	}
	design, err := gp.NewDesign(ctx, x, prior, plan.effort.Solver)
	if err != nil {
		return nil, err
	}
	_, heldOut, _, err := design.HoldOut(ctx, y)
	if err != nil {
		return nil, err
	}
	return &candidate{
		view: v, latentHeldOut: heldOut.RawMatrix().Data, trend: plan.trend, design: design,
		smooth: func(latent *mat.Dense) (gp.Function, error) {
			posterior, err := design.Condition(ctx, latent)
			if err != nil {
				return nil, err
			}
			return posterior.Mean, nil
		},
	}, nil
}

func choosePrior(ctx context.Context, x, y *mat.Dense, plan kernelPlan) (gp.Prior, error) {
	search := gp.Search{Families: families, Points: plan.effort.SearchPoints, Prefix: true, Start: plan.start, Axes: plan.axes, Prune: true}
	return gp.Choose(ctx, x, y, search)
}

// judge fits the candidate and measures its errors against the output y. The
// score is the sum of the squared held-out residuals, each times its importance.
func (c *candidate) judge(y, importance []float64) (err error) {
	v, n := c.view, len(c.latentHeldOut)
	if c.mean, err = c.smooth(blas.Column(v.latent[:n])); err != nil {
		return err
	}
	c.link = v.link
	c.residuals = c.mean.At(v.all).RawMatrix().Data
	c.heldOut = slices.Clone(c.residuals)
	// Leaving a point out does not undo its part in placing the creases.
	c.latentHeldOut = floats.ScaleTo(make([]float64, n), 1+0.12*float64(len(v.chart.creases)), c.latentHeldOut)
	for k, r := range c.latentHeldOut {
		c.heldOut[v.rows[k]] = v.latent[k] - r
	}
	doubted := c.doubtJumps()
	for i, wary := 0, c.wary(); wary && i < len(y); i++ { // its paths would have shown much of a wild overshoot
		c.heldOut[i] = min(c.heldOut[i], max(c.link.level, math.Log(math.Abs(y[i]))+1))
	}
	if c.link.kind == logarithm {
		// exp of a fitted logarithm is a median. Duan's (1983) smearing makes it a mean.
		ratios := make([]float64, n)
		for k := range ratios {
			ratios[k] = math.Exp(v.latent[k] - c.residuals[v.rows[k]])
		}
		c.link.usual = min(max(moments.StdDev(c.latentHeldOut, v.weights[:n]), 0.1), 0.3)
		if smear := stat.Mean(ratios, v.weights[:n]); smear < 100 {
			c.link.factor *= smear
		}
	}
	for _, predictions := range [][]float64{c.residuals, c.heldOut} {
		c.link.apply(predictions)
		floats.SubTo(predictions, y, predictions)
	}
	for i, r := range c.heldOut {
		if doubted[i] { // a bound, where the other candidates show what happened
			r /= 3
		}
		c.score += importance[i] * r * r
		c.misfit += importance[i] * c.residuals[i] * c.residuals[i]
	}
	if math.IsNaN(c.score) {
		c.score = math.Inf(1)
	}
	return nil
}

// wary reports whether c fits a logarithm, but not exactly.
func (c *candidate) wary() bool {
	return c.link.kind == logarithm && floats.Norm(c.latentHeldOut, math.Inf(1)) > 1e-6
}

// doubtJumps predicts the points nearest to each jump as if they lay on its other
// side, and returns them. They placed it, so without one it might have passed that
// one by: the bound that support vectors give on leave-one-out error (Vapnik 1995).
func (c *candidate) doubtJumps() (doubted map[int]bool) {
	v, doubted := c.view, map[int]bool{}
	for j, axis := range v.featureAxes() {
		edge := v.chart.creases[j]
		if edge.shape != jump {
			continue
		}
		points := v.chart.frame.points(blas.Rows(v.x, 0, len(c.latentHeldOut)))
		nearest := edge.nearest(points)
		band := jumpBand{crease: edge, reach: math.Abs(edge.side(points.RawRowView(nearest[min(len(nearest)-1, 3*edge.freedom()+3)])))}
		nearest = nearest[:min(len(nearest), edge.freedom()+1)]
		flipped := blas.Pick(v.x, nearest)
		for k := range nearest {
			flipped.Set(k, axis, -flipped.At(k, axis))
		}
		for k, h := range c.mean.At(flipped).RawMatrix().Data {
			row := nearest[k]
			residual := v.latent[row] - h
			if band.height = max(band.height, math.Abs(residual)); math.Abs(residual) > math.Abs(c.latentHeldOut[row]) {
				c.heldOut[v.rows[row]], doubted[v.rows[row]] = h, true
				// A kernel fitted to smooth data would ring wildly around such a residual.
				if c.design == nil {
					c.latentHeldOut[row] = residual * v.crowdingAt(row)
				}
			}
		}
		c.bands = append(c.bands, band)
	}
	return doubted
}

// withPaths returns the latent function followed by draws of its error. inherited,
// if not nil, holds the errors that the outputs y came with.
func (c *candidate) withPaths(y []float64, inherited *mat.Dense, seed uint64) (gp.Function, error) {
	n := len(c.latentHeldOut)
	latent := mat.NewDense(n, 1+Paths, nil)
	for k, i := range c.view.rows[:n] {
		row := latent.RawRowView(k)
		if row[0] = c.view.latent[k]; inherited != nil {
			copy(row[1:], inherited.RawRowView(i))
			if c.link.kind == logarithm {
				floats.Scale(1/y[i], row[1:])
			}
		}
	}
	Perturb(latent, blas.Column(c.latentHeldOut), seed)
	return c.smooth(latent)
}
