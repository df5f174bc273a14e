package voi

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/mathext"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/blas"
)

// A Table is a finished probabilistic sensitivity analysis: one row for each
// independent simulation, in the same order in both matrices, and 20 or more.
type Table struct {
	Names      []string // of the parameters
	Parameters *mat.Dense
	Outcomes   *mat.Dense // the columns that the Decision reads
}

const minRows = 20

func (t Table) check() error {
	if t.Parameters == nil || t.Outcomes == nil {
		return nestquad.BadInput("a table needs both parameters and outcomes")
	}
	n, dim := t.Parameters.Dims()
	switch rows := t.Outcomes.RawMatrix().Rows; {
	case rows != n:
		return nestquad.BadInput("there are %d rows of parameters but %d of outcomes; each needs one for each simulation", n, rows)
	case n < minRows:
		return nestquad.BadInput("the table has %d rows; it needs at least %d, and a thousand or more for useful intervals", n, minRows)
	case len(t.Names) != dim || len(slices.Compact(slices.Sorted(slices.Values(t.Names)))) != dim:
		return nestquad.BadInput("each of the %d parameters needs a name of its own; got %q", dim, t.Names)
	}
	for m, matrix := range []*mat.Dense{t.Parameters, t.Outcomes} {
		for i := range n {
			if j := slices.IndexFunc(matrix.RawRowView(i), func(v float64) bool { return !(math.Abs(v) < largest) }); j >= 0 {
				return nestquad.BadInput("row %d of the %s has %g in column %d; it must be a number below %g",
					i+1, []string{"parameters", "outcomes"}[m], matrix.At(i, j), j+1, largest)
			}
		}
	}
	return nil
}

// FromTable analyses a table by regression. Its intervals include the table's
// own sampling error. It keeps t.Parameters, which the caller must not change.
func FromTable(ctx context.Context, t Table, d Decision) (*Analysis, error) {
	if err := t.check(); err != nil {
		return nil, err
	}
	if err := d.check(t.Outcomes.RawMatrix().Cols); err != nil {
		return nil, err
	}
	f, increments, err := newFrame(d, t.Outcomes, nil)
	if err != nil {
		return nil, err
	}
	a := &Analysis{frame: f, parameters: slices.Clone(t.Names)}
	a.about = nestquad.Result{Evaluations: increments.RawMatrix().Rows, Method: "regression", Status: nestquad.StatusData}
	a.summarise(increments, increments)
	r := &tableRoute{Analysis: a, x: t.Parameters}
	if r.controls, err = fitControls(ctx, r.x, increments); err != nil {
		return nil, err
	}
	if !a.certain && !r.controls.explain(a.width(1)) {
		a.about.Warn("the parameters explain none of the differences between the options: the rows may be misaligned, " +
			"as they are when one file has been sorted, thinned or taken from another run")
	}
	a.route = r
	return a, nil
}

type tableRoute struct {
	*Analysis
	x        *mat.Dense
	controls controls
}

// A smoothing is an estimate of the increments' expectations, given some
// information, at each row of the table.
type smoothing struct {
	fitted *mat.Dense
	// The rest are nil if the information is perfect.
	residuals *mat.Dense
	errors    *mat.Dense // one draw of the error in fitted
	leverages []float64
}

func (r *tableRoute) perfect(ctx context.Context, count int) (appraisal, error) {
	return r.appraise(ctx, smoothing{fitted: r.draws}, count)
}

func (r *tableRoute) partial(ctx context.Context, group []string, count int) (appraisal, error) {
	columns := make([]int, len(group))
	for k, name := range group {
		if columns[k] = slices.Index(r.parameters, name); columns[k] < 0 {
			return appraisal{}, nestquad.BadInput("there is no parameter %q; the parameters are %.400s", name, strings.Join(r.parameters, ", "))
		}
	}
	x, width := blas.Columns(r.x, columns), r.width(count)
	y, share := r.controls.subtract(firstColumns(r.draws, width), x)
	fits, err := regressColumns(ctx, x, y)
	if err != nil {
		return appraisal{}, err
	}
	n := x.RawMatrix().Rows
	s := smoothing{fits.at(x), y, mat.NewDense(n, width, nil), make([]float64, n)}
	s.residuals.Sub(y, s.fitted)
	for c, fit := range fits {
		for i, heldOut := range fit.heldOut {
			// A linear smoother's residual is 1 − h times the held-out one, and its variance about hσ².
			leverage := 1 / float64(n)
			if h := 1 - s.residuals.At(i, c)/heldOut; h > leverage {
				leverage = min(h, 1)
			}
			s.errors.Set(i, c, math.Sqrt(leverage*(1-leverage))*heldOut)
			if c < r.width(1) {
				s.leverages[i] = max(s.leverages[i], leverage)
			}
		}
	}
	found, err := r.appraise(ctx, s, count)
	if n < rowsForEachSlope*len(fits[0].chart) && err == nil {
		// So few rows cannot rule out that the group is all that matters.
		var all appraisal
		all, err = r.perfect(ctx, count)
		for w, bound := range all.ranges {
			found.ranges[w].high = max(found.ranges[w].high, bound.high)
		}
	}
	found.choices = []nestquad.Choice{{Name: "regression", Value: fits[0].description}}
	if share > 0 {
		found.choices = append(found.choices, nestquad.Choice{Name: "controls", Value: fmt.Sprintf("parameters independent of the group took away %.0f%% of the variance", 100*share)})
	}
	return found, err
}

func (r *tableRoute) appraise(ctx context.Context, s smoothing, count int) (appraisal, error) {
	ranges := make([]span, count)
	return appraisal{ranges: ranges}, blas.Try(ctx, count, func(w int) error {
		ranges[w] = r.value(s, r.pricing(w))
		return nil
	})
}

// value estimates E max J − max E J from the fitted J.
//
// The interval is that of the mean, over the rows, of the outcome under the
// fitted choice less the outcome under today's. To first order that is the value
// whatever the regression, and it does not rest on the controls.
func (r *tableRoute) value(s smoothing, p pricing) span {
	n, best := r.draws.RawMatrix().Rows, r.today(p)
	gains, regrets := make([]float64, p.options), make([]moments, p.options)
	for i := range n {
		fitted := s.fitted.RawRowView(i)
		choice := p.best(fitted, best)
		for k := range regrets {
			gains[k] += p.gain(fitted, choice, k) / float64(n)
			regrets[k].add(p.gain(r.draws.RawRowView(i), choice, k))
		}
	}
	optimism := r.optimism(s, p, best)
	v := span{floats.Min(gains) - optimism, math.Inf(1), math.Inf(1)}
	// The value is the least of the gains over each option. Each option that may truly
	// be the best is another chance for the least upper limit to fall short.
	contenders := 0.0
	for _, m := range regrets {
		if m.mean-regrets[best].mean <= m.halfWidth()+regrets[best].halfWidth() {
			contenders++
		}
	}
	caution := mathext.NormalQuantile(0.025/contenders) / mathext.NormalQuantile(0.025)
	for _, m := range regrets {
		v.low = min(v.low, m.mean-m.halfWidth()+min(m.skewShift(), 0)-2*optimism)
		v.high = min(v.high, m.mean+caution*m.halfWidth()+max(m.skewShift(), 0)+2*optimism)
	}
	// The estimate, which does use the controls, keeps a margin of its own.
	margin := regrets[best].halfWidth()/2 + optimism
	v.low, v.high = min(v.low, v.estimate-margin), max(v.high, v.estimate+margin)
	if s.errors != nil {
		v.high = max(v.high, r.boldest(s, p, best))
	}
	// A change of choice that no row shows may still have a chance of 3/n.
	v.high = max(v.high, 3*floats.Max(p.spreads(r.draws, best))/float64(n))
	return v
}

// optimism is how much errors raise the value: the maximum is convex, so those of
// either sign do. Beside the regression's own, there is the error in the table's
// mean of what the regression did not see as noise. That raises max E J too.
func (r *tableRoute) optimism(s smoothing, p pricing, best int) float64 {
	if s.errors == nil {
		return 0
	}
	n, width := s.fitted.Dims()
	shifted, drift, scale := make([]float64, width), make([]float64, width), 1/math.Sqrt(float64(n))
	lift := func(at, by []float64, choice int) (mean float64) {
		for _, sign := range [...]float64{-1, 1} {
			for c := range shifted {
				shifted[c] = at[c] + sign*by[c]
			}
			mean += p.gain(shifted, p.best(shifted, choice), choice) / 2
		}
		return mean
	}
	var ofFit, ofMean float64
	for i := range n {
		fitted, raw, residuals := s.fitted.RawRowView(i), r.draws.RawRowView(i), s.residuals.RawRowView(i)
		for c := range drift {
			drift[c] = (raw[c] - r.means[c] - residuals[c]) * scale
		}
		choice := p.best(fitted, best)
		ofFit += lift(fitted, s.errors.RawRowView(i), choice)
		ofMean += lift(fitted, drift, choice) - lift(r.means, drift, best)
	}
	return (ofFit + max(ofMean, 0)) / float64(n)
}

// boldest is the upper limit for choices that give the other options the benefit
// of the doubt. It matters where the fit seldom leaves today's choice, so that
// the first-order error is near zero although the true choice may often differ.
func (r *tableRoute) boldest(s smoothing, p pricing, best int) (high float64) {
	doubts := p.spreads(s.residuals, best)
	for _, boldness := range [...]float64{1, 2} {
		var regret moments
		for i, leverage := range s.leverages {
			fitted, choice, top := s.fitted.RawRowView(i), best, 0.0
			for k, doubt := range doubts {
				if v := p.gain(fitted, k, best) + boldness*doubt*math.Sqrt(leverage); v > top {
					choice, top = k, v
				}
			}
			regret.add(p.gain(r.draws.RawRowView(i), choice, best))
		}
		high = max(high, regret.mean+regret.halfWidth())
	}
	return high
}

func (r *tableRoute) meanError(p pricing, option, over int) float64 {
	var m moments
	for i := range r.draws.RawMatrix().Rows {
		m.add(p.gain(r.draws.RawRowView(i), option, over) - p.gain(r.means, option, over))
	}
	return m.halfWidth()
}
