package voi

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/internal/emulator"
)

// appraise adds up three levels, each a small correction to the one before: the
// polynomials at very many points, the emulator at its draws, and the model at
// the points where it was run.
func (in *information) appraise(ctx context.Context, count int) (appraisal, error) {
	if err := in.fitRule(ctx, in.width(count)); err != nil {
		return appraisal{}, err
	}
	atDraws, err := in.look(in.restrict(in.weighted.base, replicates))
	if err != nil {
		return appraisal{}, err
	}
	atRuns, err := in.look(in.restrict(in.sample.Base, 1))
	if err != nil {
		return appraisal{}, err
	}
	var heldOut mat.Dense
	heldOut.Sub(in.sample.Y, in.HeldOut)
	expectedAtDraws, expectedAtRuns := in.expectation(atDraws, in.weighted.increments), in.expectation(atRuns, firstColumns(&heldOut, in.width(count)))
	if in.margin != nil {
		in.mend(atDraws, atRuns, expectedAtDraws, expectedAtRuns)
	}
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
		refinement, sampling := in.overDraws(func(i int) float64 {
			return p.gain(atDraws.marginal.RawRowView(i), atDraw(i), roughly(i)) + p.gain(in.weighted.remainder.RawRowView(i), atDraw(i), best)
		})
		misfit, _ := in.overDraws(func(i int) float64 {
			choice := atDraw(i)
			return p.gain(atDraws.marginal.RawRowView(i), choice, best) + p.gain(in.weighted.remainder.RawRowView(i), choice, best) - p.gain(expectedAtDraws.RawRowView(i), choice, best)
		})
		atRun, warier := chooser(expectedAtRuns), chooser(suspected)
		shift, halfWidth := in.correct(p, atRun, atDraw, best)
		// An emulator that interpolates leaves no residuals to correct it by, but held-out
		// ones still show its bias, and the value lost where its error changes the choice.
		bias := in.overRuns(func(i int) float64 { return p.gain(in.HeldOut.RawRowView(i), atRun(i), best) }) - shift
		missed := in.overRuns(func(i int) float64 { return p.gain(suspected.RawRowView(i), warier(i), atRun(i)) })
		halfWidths[w] = math.Hypot(halfWidth, sampling)
		ranges[w] = span{refinement + shift, min(bias, 0), max(bias, 0) + missed}
		misfits[w] = math.Abs(misfit)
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

// overDraws returns the mean of a function of the weighted draws, and its half-width.
func (r *modelRoute) overDraws(f func(draw int) float64) (mean, halfWidth float64) {
	var m moments
	for from := 0; from < len(r.weights); from += drawsEach {
		sum := 0.0
		for i := from; i < from+drawsEach; i++ {
			sum += r.weights[i] * f(i)
		}
		m.add(sum / drawsEach)
	}
	// A remainder has heavy tails, so that a few replicates understate their error.
	return m.mean, 1.6 * m.halfWidth()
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

// selection widens the emulator's intervals: it is the best of many fits on the
// held-out residuals, which makes those too small. "go run ./bench/voi models" checks it.
const selection = 1.5

// correct returns what the model's own runs add to the emulator's mean gain of
// some choices over one option, and the half-width of the sum's interval.
func (r *modelRoute) correct(p pricing, atRun, atDraw func(i int) int, over int) (shift, halfWidth float64) {
	n, width := r.sample.Y.Dims()
	sensitivity := mat.NewDense(n, width, nil)
	for i := range n {
		p.addSlope(sensitivity.RawRowView(i), atRun(i), 1)
		p.addSlope(sensitivity.RawRowView(i), over, -1)
	}
	correction := r.Correct(r.sample.Weights, sensitivity)
	var shifts [emulator.Paths]float64
	for i := range pathDraws {
		if choice := atDraw(i); choice != over {
			for b := range shifts {
				shifts[b] += r.weights[i] * p.gain(r.paths.RawRowView(i)[(1+b)*width:], choice, over) / pathDraws
			}
		}
	}
	spread := floats.Norm(shifts[:], 2) / math.Sqrt(emulator.Paths)
	halfWidth = selection * max(correction.HalfWidth(), emulator.StudentFactor(emulator.Paths)*spread)
	return correction.Shift, max(halfWidth, emulator.RareHalfWidth(r.sample.Y, sensitivity, n))
}

func (r *modelRoute) meanError(p pricing, option, over int) float64 {
	always := func(int) int { return option }
	_, halfWidth := r.correct(p, always, always, over)
	_, sampling := r.overDraws(func(i int) float64 { return p.gain(r.weighted.remainder.RawRowView(i), option, over) })
	return math.Hypot(halfWidth, sampling)
}
