package voi

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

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
	learnt   *mat.Dense // the information itself, or its axes if it fixes them all
	marginal *mat.Dense
	rough    *mat.Dense // the expectation of marginal, given the information
}

func (in *information) look(z *mat.Dense) (o outlook, err error) {
	o.marginal = in.marginalAt(z)
	if o.learnt, o.rough = z, o.marginal; !in.whole {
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
		return mat.DenseCopyOf(o.rough)
	}
	sum := in.ofResidual.at(o.learnt)
	sum.Add(sum, o.rough)
	return sum
}

// fitRule fits the regressions.
func (in *information) fitRule(ctx context.Context, width int) error {
	for _, polynomial := range in.polynomials[:width] {
		in.marginals = append(in.marginals, polynomial.Marginal(in.bases, in.axes))
	}
	if in.margin == nil {
		return nil
	}
	o, err := in.look(in.restrict(in.even.base, 1))
	if err != nil {
		return err
	}
	if !in.whole {
		if in.ofMarginal, err = regressColumns(ctx, o.learnt, o.marginal); err != nil {
			return err
		}
		o.rough = in.ofMarginal.at(o.learnt)
	}
	// The second regression takes the remainder, and whatever the first one missed.
	var left mat.Dense
	left.Sub(o.marginal, o.rough)
	remainder := firstColumns(in.even.remainder, width)
	if left.Add(&left, remainder); mat.Norm(remainder, 2) > 1e-7*mat.Norm(firstColumns(in.draws, width), 2) {
		in.ofResidual, err = regressColumns(ctx, o.learnt, &left)
	}
	return err
}

// mendCells is the most cells in which a rule is mended.
const mendCells = 256

// mend adds to the expectations, in each cell of the information, the mean of what
// they clearly miss there. A regression takes the draws for independent and so
// smooths over steps and thin tails, which weighted Sobol points resolve well. Each
// replicate is mended by the others, so that none flatters its own choices.
func (in *information) mend(atDraws, atRuns outlook, expectedAtDraws, expectedAtRuns *mat.Dense) {
	c := charts(blas.Rows(atDraws.learnt, 0, drawsEach))
	if len(c[0]) == 0 {
		return
	}
	n := len(in.weights)
	leaves, _ := partition(c[len(c)-1].at(blas.Stack(atDraws.learnt, atRuns.learnt)), mendCells)
	for column := range expectedAtDraws.RawMatrix().Cols {
		for _, rows := range leaves {
			var missed, mass [replicates]float64
			for _, i := range rows {
				if i < n {
					mass[i/drawsEach] += in.weights[i]
					missed[i/drawsEach] += in.weights[i] * (atDraws.marginal.At(i, column) + in.weighted.remainder.At(i, column) - expectedAtDraws.At(i, column))
				}
			}
			var shifts [replicates + 1]float64 // the last is for the runs
			for r := range shifts {
				shifts[r] = clearRatio(missed[:], mass[:], r)
			}
			for _, i := range rows {
				if i < n {
					expectedAtDraws.RawRowView(i)[column] += shifts[i/drawsEach]
				} else {
					expectedAtRuns.RawRowView(i - n)[column] += shifts[replicates]
				}
			}
		}
	}
}

// clearRatio is Σ sums/Σ masses without one replicate, shrunk to nothing if it is
// within four standard errors of that.
func clearRatio(sums, masses []float64, without int) float64 {
	var m moments
	mass := 0.0
	for r, sum := range sums {
		if r != without {
			m.add(sum)
			mass += masses[r]
		}
	}
	if doubt := 16 * m.second / (m.count - 1) / m.count; m.mean*m.mean > doubt {
		return (m.mean - doubt/m.mean) * m.count / mass
	}
	return 0
}
