package quad

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/internal/emulator"
)

// A Posterior is a Bayesian estimate of an integral. Its Interval is checked
// against leave-one-out residuals, and is often wider than Variance alone would
// make it: a kernel that is smoother than the integrand is far too sure.
type Posterior struct {
	nestquad.Result
	Variance float64   `json:"variance"`
	Weights  []float64 `json:"-"` // of the nodes
}

// Posterior conditions the rule on each column of values, which has a row for each node.
func (r *BayesianRule) Posterior(ctx context.Context, values *mat.Dense) ([]Posterior, error) {
	if err := checkRows(r.Nodes, values); err != nil {
		return nil, err
	}
	n, prior := r.design.Len(), r.design.Prior()
	freedom := n
	if !prior.ZeroMean {
		freedom -= prior.Trend.Len()
	}
	fit, heldOut, variances, err := r.design.HoldOut(ctx, values)
	if err != nil {
		return nil, err
	}
	beyond, err := r.outskirts(ctx, heldOut, variances, freedom/8)
	if err != nil {
		return nil, err
	}
	posteriors := make([]Posterior, len(fit.Amplitudes))
	for k, mean := range r.Apply(values) {
		p := &posteriors[k]
		p.Estimate, p.Variance, p.Weights = mean, fit.Amplitudes[k]*r.Variance, r.Weights
		p.Evaluations, p.Method, p.Status = n, "bayesian quadrature", nestquad.StatusData
		p.Chose("kernel", "%v", r.design)
		y, shares := mat.Col(nil, k, values), mat.Col(nil, k, heldOut)
		if allEqual(y) {
			p.WithdrawInterval()
			continue
		}
		if freedom < 4 {
			p.Warn("%d nodes are too few to measure the error: no interval is given", n)
			continue
		}
		floats.Mul(shares, r.Weights)
		floats.Mul(y, r.Weights)
		sd := max(math.Sqrt(p.Variance), floats.Norm(shares, 2), 16*epsilon*floats.Norm(y, 1))
		p.Interval = nestquad.Around(mean, emulator.StudentFactor(float64(min(freedom, 20)))*sd+3*beyond[k])
	}
	return posteriors, nil
}

// outskirts returns, for each output, how far the estimate moves when the 2, 4, 8
// or 16 loneliest nodes are left out together, beyond what leaving each out alone
// explains. No residual can show the error of extrapolating beyond all the nodes;
// extrapolating further does.
//
// With P the precision, the residuals of a set S that is left out solve
// P_SS·r = (Py)_S. Each row of that, over its diagonal entry, is a leave-one-out
// residual: on the right of y, and on the left of a unit vector.
func (r *BayesianRule) outskirts(ctx context.Context, heldOut *mat.Dense, variances []float64, most int) ([]float64, error) {
	moves := make([]float64, heldOut.RawMatrix().Cols)
	if most < 2 || r.enclosing {
		return moves, nil
	}
	loneliest := smallest(floats.ScaleTo(variances, -1, variances), min(most, 16))
	units := mat.NewDense(len(variances), len(loneliest), nil)
	for j, i := range loneliest {
		units.Set(i, j, 1)
	}
	_, coupling, _, err := r.design.HoldOut(ctx, units)
	if err != nil {
		return nil, err
	}
	for size := 2; size <= len(loneliest); size *= 2 {
		set := loneliest[:size]
		alone, weights := blas.Pick(heldOut, set), blas.Pick(blas.Column(r.Weights), set).RawMatrix().Data
		var together mat.Dense
		if together.Solve(blas.Block(blas.Pick(coupling, set), 0, 0, size, size), alone) == nil { // else the other nodes cannot fix the trend
			for k, move := range (Rule{Weights: weights}).Apply(&together) {
				shares := mat.Col(nil, k, alone)
				floats.Mul(shares, weights)
				moves[k] = max(moves[k], math.Abs(move)-floats.Norm(shares, 2))
			}
		}
	}
	return moves, nil
}
