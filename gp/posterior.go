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

	alpha *mat.Dense // (K + diag(d))⁻¹(y − trend)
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
	return design.Condition(y), nil
}

// Condition returns the posterior given y, which has a row for each node.
func (d *Design) Condition(y *mat.Dense) *Posterior {
	outputs := y.RawMatrix().Cols
	p := &Posterior{Design: d, alpha: mat.DenseCopyOf(y), Amplitudes: make([]float64, outputs)}
	p.Mean = Function{{d.basis, p.alpha}}
	freedom := d.Len()
	if d.prior.ZeroMean {
		d.system.Whiten(p.alpha)
	} else {
		freedom -= d.prior.Trend.Len()
		p.Mean = append(p.Mean, Expansion{d.prior.Trend, d.whitenAndDetrend(p.alpha)})
	}
	for i := range d.Len() {
		for k, v := range p.alpha.RawRowView(i) {
			p.Amplitudes[k] += v * v / float64(max(1, freedom))
		}
	}
	d.system.SolveUpper(p.alpha)
	return p
}

// whitenAndDetrend overwrites y with its whitened residual from the generalised
// least-squares trend, and returns the trend's coefficients.
func (d *Design) whitenAndDetrend(y *mat.Dense) *mat.Dense {
	terms, outputs := d.prior.Trend.Len(), y.RawMatrix().Cols
	coefficients := mat.NewDense(terms, outputs, nil)
	// A large level would cost the small variation on it digits, so it comes off first.
	if p, ok := d.prior.Trend.(*Polynomials); ok && len(p.terms[0]) == 0 {
		coefficients.SetRow(0, y.RawRowView(0))
		for i := range d.Len() {
			floats.Sub(y.RawRowView(i), coefficients.RawRowView(0))
		}
	}
	d.system.Whiten(y)
	// The second pass recovers what the normal equations lose.
	for range min(terms, 2) {
		var step mat.Dense
		step.Mul(d.whiteTrend.T(), y)
		d.trendSystem.Whiten(&step)
		d.trendSystem.SolveUpper(&step)
		blas.AddProduct(y, -1, d.whiteTrend, &step)
		coefficients.Add(coefficients, &step)
	}
	return coefficients
}

// Variance returns the posterior variance of each output at each row of x, without noise.
func (p *Posterior) Variance(x *mat.Dense) *mat.Dense {
	n := x.RawMatrix().Rows
	variance := mat.NewDense(n, len(p.Amplitudes), nil)
	blas.Tiles(n, 256, func(from, to int) {
		for i, v := range p.Design.Project(blas.Rows(x, from, to)).Variances() {
			floats.ScaleTo(variance.RawRowView(from+i), v, p.Amplitudes)
		}
	})
	return variance
}

// LeaveOneOut returns each value minus its prediction from the other nodes, and
// that residual's variance at unit amplitude (Dubrule 1983). A node that alone
// fixes a trend coefficient has a huge variance.
func (p *Posterior) LeaveOneOut() (residuals *mat.Dense, variances []float64) {
	d := p.Design
	precisions := d.system.InverseDiagonal()
	if !d.prior.ZeroMean {
		spent := d.trendDirections()
		for i := range precisions {
			row := spent.RawRowView(i)
			precisions[i] = max(precisions[i]-floats.Dot(row, row), 1e-12*precisions[i])
		}
	}
	residuals = mat.DenseCopyOf(p.alpha)
	for i, precision := range precisions {
		precisions[i] = 1 / precision
		floats.Scale(precisions[i], residuals.RawRowView(i))
	}
	return residuals, precisions
}

// trendDirections returns G such that (K + diag(d))⁻¹ − GGᵀ is the precision
// that is left once the trend has been fitted.
func (d *Design) trendDirections() *mat.Dense {
	transposed := mat.DenseCopyOf(d.whiteTrend.T())
	d.trendSystem.Whiten(transposed)
	directions := mat.DenseCopyOf(transposed.T())
	d.system.SolveUpper(directions)
	return directions
}
