package gp

import (
	"context"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/blas"
)

// A Posterior is a Design conditioned on values at its nodes, with one column
// for each output. It is safe for concurrent use.
type Posterior struct {
	Design *Design
	// Mean is the posterior mean, which can be evaluated and integrated.
	Mean Function
	// Amplitudes holds each output's σ², by restricted maximum likelihood.
	Amplitudes []float64

	fit fit
}

// A fit is what a backend makes of some values y. P is the precision of y that
// is left once the trend has been fitted.
type fit struct {
	kernel, trend *mat.Dense // coefficients; trend is nil with ZeroMean
	misfits       []float64  // yᵀPy for each output
	// precise returns Py and the diagonal of P.
	precise func(context.Context) (*mat.Dense, []float64)
}

// Fit chooses a prior for the values y at the rows of x, and conditions on all of them.
func Fit(ctx context.Context, x, y *mat.Dense, search Search, solver Solver) (*Posterior, error) {
	prior, err := Choose(ctx, x, y, search)
	if err != nil {
		return nil, err
	}
	design, err := NewDesign(ctx, x, prior, solver)
	if err != nil {
		return nil, err
	}
	return design.Condition(ctx, y)
}

// Condition returns the posterior given y, which has a row for each node.
func (d *Design) Condition(ctx context.Context, y *mat.Dense) (*Posterior, error) {
	y = mat.DenseCopyOf(y)
	// A large level would cost the small variation on it digits, so it comes off first.
	var level []float64
	if trend, ok := d.prior.Trend.(*Polynomials); ok && !d.prior.ZeroMean && len(trend.terms[0]) == 0 {
		level = mat.Row(nil, 0, y)
		for i := range d.Len() {
			floats.Sub(y.RawRowView(i), level)
		}
	}
	p := &Posterior{Design: d, fit: d.backend.condition(ctx, y)}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	p.Mean = Function{{d.backend.functions(), p.fit.kernel}}
	if level != nil {
		floats.Add(p.fit.trend.RawRowView(0), level)
	}
	if p.fit.trend != nil {
		p.Mean = append(p.Mean, Expansion{d.prior.Trend, p.fit.trend})
	}
	for _, misfit := range p.fit.misfits {
		p.Amplitudes = append(p.Amplitudes, max(0, misfit)/float64(max(1, d.Len()-d.prior.terms())))
	}
	return p, nil
}

// Variance returns the posterior variance of each output at each row of x, without noise.
func (p *Posterior) Variance(ctx context.Context, x *mat.Dense) (*mat.Dense, error) {
	const rows = 256
	n := x.RawMatrix().Rows
	variance := mat.NewDense(n, len(p.Amplitudes), nil)
	err := blas.Try(ctx, (n+rows-1)/rows, func(block int) error {
		from := block * rows
		projection := p.Design.project(ctx, blas.Rows(x, from, min(n, from+rows)))
		defer projection.Release()
		for i, v := range projection.Variances() {
			floats.ScaleTo(variance.RawRowView(from+i), v, p.Amplitudes)
		}
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	return variance, nil
}

// LeaveOneOut returns each value minus its prediction from the other nodes, and
// that residual's variance at unit amplitude (Dubrule 1983). A node that alone
// fixes a trend coefficient has a huge variance. The Sparse and CG solvers
// approximate the variances, and with them the residuals' sizes.
func (p *Posterior) LeaveOneOut(ctx context.Context) (residuals *mat.Dense, variances []float64, err error) {
	residuals, precisions := p.fit.precise(ctx)
	if err := ctx.Err(); err != nil {
		return nil, nil, err
	}
	for i, precision := range precisions {
		precisions[i] = 1 / precision
		floats.Scale(precisions[i], residuals.RawRowView(i))
	}
	return residuals, precisions, nil
}

// HoldOut is Condition followed by LeaveOneOut.
func (d *Design) HoldOut(ctx context.Context, y *mat.Dense) (p *Posterior, residuals *mat.Dense, variances []float64, err error) {
	if p, err = d.Condition(ctx, y); err != nil {
		return nil, nil, nil, err
	}
	residuals, variances, err = p.LeaveOneOut(ctx)
	return p, residuals, variances, err
}
