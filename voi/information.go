package voi

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/gp"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/points"
)

// information is something that could be learnt about a model before deciding,
// with the rule for deciding once it is known.
//
// It depends on only some base axes, and the others are integrated out of the
// polynomials exactly. What is left is regressed on the information, over draws
// of the emulator. The value is that of choosing by this regression, and so is
// wrong only by the square of the regression's error.
type information struct {
	*modelRoute
	margin *measure.Margin // nil if everything is learnt
	axes   []int
	bases  []measure.Base // of the model, then of a study's noise
	// whole is set if the information fixes all its axes, so that it leaves
	// nothing of the polynomials to regress.
	whole bool

	marginals              []gp.Function // the polynomials' expectations given the axes
	ofMarginal, ofResidual regressions
}

// ruleDraws is the number of draws that a rule is fitted to.
const ruleDraws = 2 * drawsEach

func (r *modelRoute) perfect(ctx context.Context, count int) (appraisal, error) {
	dim := len(r.sample.Bases)
	return (&information{modelRoute: r, axes: someRows(dim, dim), bases: r.sample.Bases, whole: true}).appraise(ctx, count)
}

func (r *modelRoute) partial(ctx context.Context, group []string, count int) (appraisal, error) {
	infos, functions := r.joint.Infos(), make([]measure.Param, len(group))
	variables, fixed := 0, 0 // in the group, and the axes that they reveal
	for k, name := range group {
		column := slices.Index(r.parameters, name)
		if derived, ok := r.derived[name]; ok && column < 0 {
			functions[k] = derived
			continue
		}
		functions[k] = measure.Value(name)
		if column >= 0 {
			if variables++; !infos[column].Discrete && infos[column].Axis >= 0 {
				fixed++
			}
		}
	}
	margin, err := r.joint.Margin(functions...)
	switch {
	case err != nil:
		return appraisal{}, err
	case variables == len(r.parameters):
		return r.perfect(ctx, count)
	case len(margin.Axes) == 0: // constants
		return appraisal{ranges: slices.Repeat([]span{{high: negligibleShare * r.spread(r.pricing(0))}}, count)}, nil
	}
	in := information{modelRoute: r, margin: margin, axes: margin.Axes, bases: r.sample.Bases, whole: fixed == len(margin.Axes)}
	found, err := in.appraise(ctx, count)
	if errors.Is(err, nestquad.ErrBadInput) {
		err = fmt.Errorf("valuing %s: %w", strings.Join(group, ", "), err)
	}
	return found, err
}

// restrict returns the information's axes at some of the model's base points,
// which are count scrambles. A study's noise takes the next Sobol dimensions.
func (in *information) restrict(base *mat.Dense, count int) *mat.Dense {
	n, dim := base.Dims()
	if len(in.bases) > dim {
		all := scrambles(in.bases, count, n/count, points.Split(in.seed, studyStream, count))
		firstColumns(all, dim).Copy(base)
		base = all
	}
	if len(in.axes) == len(in.bases) {
		return base
	}
	return blas.Columns(base, in.axes)
}

func (in *information) marginalAt(z *mat.Dense) *mat.Dense {
	return fromColumns(len(in.marginals), func(c int) []float64 { return in.marginals[c].At(z).RawMatrix().Data })
}

// An outlook is the increments at some points of the information's axes.
type outlook struct {
	learnt   *mat.Dense // the information itself, where it was needed
	marginal *mat.Dense
	rough    *mat.Dense // the expectation of marginal, given the information
}

func (in *information) look(z *mat.Dense, needLearnt bool) (o outlook, err error) {
	o.marginal = in.marginalAt(z)
	o.rough = o.marginal
	if in.margin != nil && (needLearnt || !in.whole) {
		if o.learnt, err = in.margin.Map(z); err == nil && in.ofMarginal != nil {
			o.rough = in.ofMarginal.at(o.learnt)
		}
	}
	return o, err
}

// expectation adds to o.rough the remainder's share. full is the emulator at the same points.
func (in *information) expectation(o outlook, full *mat.Dense) *mat.Dense {
	switch {
	case in.margin == nil:
		return full
	case in.ofResidual == nil:
		return o.rough
	}
	sum := in.ofResidual.at(o.learnt)
	sum.Add(sum, o.rough)
	return sum
}

// fitRule fits the regressions, and returns the outlook at the draws.
func (in *information) fitRule(ctx context.Context, width int) (outlook, error) {
	for _, polynomial := range in.polynomials[:width] {
		in.marginals = append(in.marginals, polynomial.Marginal(in.bases, in.axes))
	}
	o, err := in.look(in.restrict(in.base, replicates), true)
	if err != nil || in.margin == nil {
		return o, err
	}
	learnt := blas.Rows(o.learnt, 0, ruleDraws)
	if !in.whole {
		if in.ofMarginal, err = regressColumns(ctx, learnt, blas.Rows(o.marginal, 0, ruleDraws)); err != nil {
			return o, err
		}
		o.rough = in.ofMarginal.at(o.learnt)
	}
	// The second regression takes the remainder, and whatever the first one missed.
	var left mat.Dense
	left.Sub(blas.Rows(o.marginal, 0, ruleDraws), blas.Rows(o.rough, 0, ruleDraws))
	remainder := blas.Block(in.remainder, 0, 0, ruleDraws, width)
	if left.Add(&left, remainder); mat.Norm(remainder, 2) > 1e-7*mat.Norm(blas.Block(in.draws, 0, 0, ruleDraws, width), 2) {
		in.ofResidual, err = regressColumns(ctx, learnt, &left)
	}
	return o, err
}

// appraise adds up three levels, each a small correction to the one before: the
// polynomials at very many points, the emulator at its draws, and the model at
// the points where it was run.
func (in *information) appraise(ctx context.Context, count int) (appraisal, error) {
	atDraws, err := in.fitRule(ctx, in.width(count))
	if err != nil {
		return appraisal{}, err
	}
	atRuns, err := in.look(in.restrict(in.sample.Base, 1), true)
	if err != nil {
		return appraisal{}, err
	}
	var heldOut mat.Dense
	heldOut.Sub(in.sample.Y, in.HeldOut)
	expectedAtDraws, expectedAtRuns := in.expectation(atDraws, in.draws), in.expectation(atRuns, firstColumns(&heldOut, in.width(count)))
	suspected, err := in.suspect(ctx, atRuns, expectedAtRuns)
	if err != nil {
		return appraisal{}, err
	}

	// Until the fine integral is in, the ends of ranges hold only one-sided allowances.
	ranges, halfWidths, misfits := make([]span, count), make([]float64, count), make([]float64, count)
	err = blas.Try(ctx, count, func(w int) error {
		p := in.pricing(w)
		best := in.today(p)
		chooser := func(expected *mat.Dense) func(int) int {
			return func(i int) int { return p.best(expected.RawRowView(i), best) }
		}
		atDraw, roughly := chooser(expectedAtDraws), chooser(atDraws.rough)
		refinement := overReplicates(func(i int) float64 {
			return p.gain(atDraws.marginal.RawRowView(i), atDraw(i), roughly(i)) + p.gain(in.remainder.RawRowView(i), atDraw(i), best)
		})
		misfit := overReplicates(func(i int) float64 {
			choice := atDraw(i)
			return p.gain(atDraws.marginal.RawRowView(i), choice, best) + p.gain(in.remainder.RawRowView(i), choice, best) - p.gain(expectedAtDraws.RawRowView(i), choice, best)
		})
		atRun, warier := chooser(expectedAtRuns), chooser(suspected)
		shift, halfWidth := in.correct(p, atRun, atDraw, best)
		// An emulator that interpolates leaves no residuals to correct it by, but held-out
		// ones still show its bias, and the value lost where its error changes the choice.
		bias := in.overRuns(func(i int) float64 { return p.gain(in.HeldOut.RawRowView(i), atRun(i), best) }) - shift
		missed := in.overRuns(func(i int) float64 { return p.gain(suspected.RawRowView(i), warier(i), atRun(i)) })
		halfWidths[w] = math.Hypot(halfWidth, refinement.halfWidth())
		ranges[w] = span{refinement.mean + shift, min(bias, 0), max(bias, 0) + missed}
		misfits[w] = math.Abs(misfit.mean)
		return nil
	})
	if err != nil {
		return appraisal{}, err
	}
	fine, err := in.integrate(ctx, count, halfWidths[0])
	if err != nil {
		return appraisal{}, err
	}
	for w, f := range fine {
		estimate, halfWidth := ranges[w].estimate+f.gain.mean, math.Hypot(halfWidths[w], f.gain.halfWidth())
		high := max(estimate, 0) + halfWidth + ranges[w].high + f.unseen + ruleLoss(misfits[w], estimate)
		ranges[w] = span{estimate, estimate - halfWidth + ranges[w].low, high}
	}
	found := appraisal{ranges: ranges}
	if in.ofMarginal != nil {
		found.choices = []nestquad.Choice{{Name: "regression", Value: in.ofMarginal[0].description}}
	}
	return found, nil
}

// ruleLoss allows for the wrong choices of a rule that misjudges its own value
// by misfit. Their cost is of second order. "go run ./bench/voi models" checks the factor.
func ruleLoss(misfit, value float64) float64 {
	if value <= 20*misfit {
		return misfit
	}
	return 20 * misfit * misfit / value
}

// overReplicates returns the moments of the means of a function of the draws.
func overReplicates(f func(draw int) float64) (m moments) {
	for r := range replicates {
		sum := 0.0
		for i := range drawsEach {
			sum += f(r*drawsEach + i)
		}
		m.add(sum / drawsEach)
	}
	return m
}

// suspect returns expected, the rule's expectations at the model's runs, after
// they have taken in what the held-out runs say of the emulator's error.
func (in *information) suspect(ctx context.Context, atRuns outlook, expected *mat.Dense) (*mat.Dense, error) {
	n, width := expected.Dims()
	shift := firstColumns(in.HeldOut, width)
	if in.margin != nil {
		// An error of a hundredth of the spread changes too few choices to matter.
		if mat.Norm(firstColumns(shift, in.width(1)), 2) < 0.01*in.spread(in.pricing(0))*math.Sqrt(float64(n)) {
			return expected, nil
		}
		rows := min(n, ruleDraws)
		fits, err := regressColumns(ctx, blas.Rows(atRuns.learnt, 0, rows), blas.Rows(shift, 0, rows))
		if err != nil {
			return nil, err
		}
		shift = fits.at(atRuns.learnt)
	}
	var sum mat.Dense
	sum.Add(expected, shift)
	return &sum, nil
}

// overRuns returns the mean of a function of the model's runs.
func (s *surrogate) overRuns(f func(run int) float64) (mean float64) {
	for i, weight := range s.sample.Weights {
		mean += weight * f(i)
	}
	return mean / floats.Sum(s.sample.Weights)
}
