package voi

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
	"github.com/nestquad/nestquad/kernels"
	"github.com/nestquad/nestquad/measure"
)

// A regression estimates E[y | x] from noisy rows: a Gaussian process on top of
// sparse polynomials, or those alone where the kernel predicts no better.
type regression struct {
	chart       chart
	mean        gp.Function // nil if no column varies
	level       float64     // the estimate in that case
	heldOut     []float64   // each y less its prediction from the other rows
	description string
}

const (
	// selectionRows is the most rows on which polynomials are chosen. They are
	// then fitted to every row.
	selectionRows = 1 << 14
	// rowsForEachSlope is the fewest with which every linear term is fitted.
	rowsForEachSlope = 10
	// largestRank bounds the kernel's low-rank factor.
	largestRank = 160
)

func (r *regression) at(x *mat.Dense) []float64 {
	if r.mean == nil {
		return slices.Repeat([]float64{r.level}, x.RawMatrix().Rows)
	}
	return r.mean.At(r.chart.at(x)).RawMatrix().Data
}

func regress(ctx context.Context, x *mat.Dense, charts []chart, y []float64) (*regression, error) {
	r := &regression{level: stat.Mean(y, nil), description: "a constant"}
	if len(charts[0]) == 0 || !varies(y) {
		r.heldOut = slices.Clone(y)
		floats.AddConst(-r.level, r.heldOut)
		return r, nil
	}
	rows := someRows(len(y), selectionRows)
	someX, someY := blas.Pick(x, rows), blas.Pick(blas.Column(y), rows)
	var trend *gp.Trend
	for _, c := range charts {
		t, err := selectTrend(ctx, c.at(someX), someY.RawMatrix().Data, 0)
		if err != nil {
			return nil, err
		}
		if trend == nil || squares(t.HeldOut) < squares(trend.HeldOut) {
			trend, r.chart = t, c
		}
	}
	nodes := r.chart.at(x)
	trends := []*gp.Trend{trend}
	if dim := len(r.chart); trend.Basis.Len() > 1+dim {
		// Polynomials that chase a jump or a peak only get in a kernel's way.
		plane, err := selectTrend(ctx, r.chart.at(someX), someY.RawMatrix().Data, 1+dim)
		if err != nil {
			return nil, err
		}
		trends = append(trends, plane)
	}
	if len(rows) == len(y) {
		r.mean, r.heldOut, r.description = trend.Fit(someY), trend.HeldOut, describe(trend.Basis)
	}
	for _, t := range trends {
		residuals := floats.SubTo(make([]float64, len(y)), y, t.Fit(someY).At(nodes).RawMatrix().Data)
		prior, rank, err := choosePrior(ctx, nodes, residuals, stat.PopVariance(y, nil))
		if prior.Trend = t.Basis; err == nil && (rank > 1 || r.mean == nil) {
			err = r.try(ctx, nodes, y, prior, rank)
		}
		if err != nil {
			return nil, err
		}
		if rank == 1 && len(y) >= selectionRows { // so many rows would have shown any misfit
			break
		}
	}
	return r, nil
}

func describe(trend gp.Basis) string { return fmt.Sprintf("%d polynomials", trend.Len()) }

// try fits a prior to every row, and adopts it if it predicts better than r does.
func (r *regression) try(ctx context.Context, nodes *mat.Dense, y []float64, prior gp.Prior, rank int) error {
	design, err := gp.NewDesign(ctx, nodes, prior, gp.Solver{Method: gp.Nystrom, Rank: rank})
	if err != nil {
		return err
	}
	posterior, heldOut, _, err := design.HoldOut(ctx, blas.Column(y))
	if err != nil {
		return err
	}
	if r.mean == nil || squares(heldOut.RawMatrix().Data) < squares(r.heldOut) {
		if r.mean, r.heldOut, r.description = posterior.Mean, heldOut.RawMatrix().Data, describe(prior.Trend); rank > 1 {
			r.description += fmt.Sprintf(" and a %v kernel of rank %d", prior.Kernel.(kernels.Product).Family, design.Rank())
		}
	}
	return nil
}

func squares(v []float64) float64 { return floats.Dot(v, v) }

func normalAxes(dim int) []measure.Base {
	return slices.Repeat([]measure.Base{measure.StandardNormal}, dim)
}

// selectTrend keeps every linear term, where the rows can afford that: dropping
// a weak slope would hide it from the interval too.
func selectTrend(ctx context.Context, x *mat.Dense, y []float64, maxTerms int) (*gp.Trend, error) {
	n, dim := x.Dims()
	options := gp.TrendOptions{MaxTerms: maxTerms}
	if n >= rowsForEachSlope*dim {
		options.Start = someRows(dim, dim)
	}
	return gp.SelectTrend(ctx, x, y, nil, normalAxes(dim), options)
}

// choosePrior fits a kernel to what the polynomials left, and returns the rank
// that it needs: 1, with a negligible kernel, if it found nothing.
//
// The likelihood can afford only a few hundred points, and in so
// few rows a weak signal is lost, so it sees the means of cells that hold every row.
func choosePrior(ctx context.Context, x *mat.Dense, residuals []float64, variance float64) (prior gp.Prior, rank int, err error) {
	dim := x.RawMatrix().Cols
	flat := gp.Prior{Kernel: kernels.Product{Family: kernels.Gaussian, Lengthscales: slices.Repeat([]float64{1}, dim)}, Nugget: 1e9}
	if squares(residuals) < 1e-10*variance*float64(len(residuals)) || len(residuals) < 32 {
		return flat, 1, nil
	}
	c := newCells(x, residuals, 64<<min(dim-1, 2))
	// A misfit δ costs about δ²/σ of the value, and the rows resolve no less than σ/√n.
	n, misfit := float64(len(residuals)), stat.PopVariance(residuals, nil)-c.within
	if len(c.means) < 3 || !varies(c.means) || n >= selectionRows && misfit < 0.02*variance/math.Sqrt(n) {
		return flat, 1, nil
	}
	search := gp.Search{Families: []kernels.Family{kernels.Matern12, kernels.Matern32, kernels.Gaussian}, Noise: c.shares}
	posterior, err := gp.Fit(ctx, c.centres, blas.Column(c.means), search, gp.Solver{Method: gp.Dense})
	if err != nil {
		return flat, 1, err
	}
	heldOut, _, err := posterior.LeaveOneOut(ctx)
	if err != nil {
		return flat, 1, err
	}
	var before, after float64
	for i, share := range c.shares {
		before += c.means[i] * c.means[i] / share
		after += heldOut.At(i, 0) * heldOut.At(i, 0) / share
	}
	// By chance alone, tuning the kernel gains about one cell's worth for each of its parameters.
	if !(after < before*(1-float64(dim+1)/float64(len(c.means)))) {
		return flat, 1, nil
	}
	prior = posterior.Design.Prior()
	// Among cells a very short lengthscale can pass for noise, but not among rows.
	return gp.Prior{Kernel: prior.Kernel, Nugget: max(prior.Nugget, c.within/posterior.Amplitudes[0], 1e-6)}, min(largestRank, 64*dim), nil
}

// regressions hold one regression for each increment.
type regressions []*regression

func regressColumns(ctx context.Context, x, y *mat.Dense) (regressions, error) {
	fits, c := make(regressions, y.RawMatrix().Cols), charts(x)
	return fits, blas.Try(ctx, len(fits), func(k int) (err error) {
		fits[k], err = regress(ctx, x, c, mat.Col(nil, k, y))
		return err
	})
}

func (fits regressions) at(x *mat.Dense) *mat.Dense {
	return fromColumns(len(fits), func(k int) []float64 { return fits[k].at(x) })
}

func fromColumns(count int, column func(k int) []float64) (m *mat.Dense) {
	for k := range count {
		v := column(k)
		if count == 1 {
			return blas.Column(v)
		}
		if m == nil {
			m = mat.NewDense(len(v), count, nil)
		}
		m.SetCol(k, v)
	}
	return m
}

func firstColumns(m *mat.Dense, count int) *mat.Dense {
	return blas.Block(m, 0, 0, m.RawMatrix().Rows, count)
}
