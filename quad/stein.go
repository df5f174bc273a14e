package quad

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/gp"
	"github.com/nestquad/nestquad/kernels"
)

// A Functional is one form of control functional: a Stein kernel on the whitened
// draws, and polynomials that make the rule exact to that degree under a normal.
type Functional struct {
	Kernel kernels.Stein
	Degree int     // 0 is the plain control functional; more is the semi-exact form
	Nugget float64 // relative to the number of variables, which is about k(x, x)
}

// SteinOptions steer Stein. The zero value chooses everything.
type SteinOptions struct {
	// Functionals are the candidates, of which each output takes the one that best
	// predicts held-out draws. Nil is a range from smooth to rough.
	Functionals []Functional
	// Biased says that the draws need not follow the density, as those of an
	// approximate sampler do not. The scores are then trusted without a check.
	Biased bool
	// Solver, by default, is dense up to 2,048 distinct draws and Nyström's beyond.
	Solver gp.Solver
}

// A Reweighting is an estimate from existing rows, with the weight that it gave to each.
type Reweighting struct {
	nestquad.Result
	Weights []float64 `json:"-"`
}

const (
	steinDense   = 2048 // distinct draws
	steinRank    = 640
	steinTuning  = 1200 // distinct draws on which functionals are compared
	steinFewest  = 20
	trimmedDraws = 16
)

// Stein estimates the mean of each column of values under a density known up to
// a constant. Row i of scores is the gradient of the log density at row i of
// draws. Rows may repeat and be autocorrelated: give them in the chain's order.
//
// The density must be smooth and vanish at any bound of its variables. Where the
// draws contradict that, or no functional helps, the result is the plain Mean.
func Stein(ctx context.Context, draws, scores, values *mat.Dense, opt SteinOptions) ([]Reweighting, error) {
	if err := opt.check(draws, scores, values); err != nil {
		return nil, err
	}
	results := make([]Reweighting, values.RawMatrix().Cols)
	for k := range results {
		results[k].Result, _ = Mean(mat.Col(nil, k, values)) // the values have been checked
		results[k].Weights = equalWeights(draws).Weights
	}
	keepPlain := func(format string, args ...any) ([]Reweighting, error) {
		for k := range results {
			results[k].Warn("the plain mean is given, because "+format, args...)
		}
		return results, nil
	}
	s := steinRun{distinct: mergeRepeats(draws, values), solver: opt.Solver}
	if s.len() < steinFewest {
		return keepPlain("Stein weights need %d distinct draws and there are %d", steinFewest, s.len())
	}
	points, err := whiten(draws, scores)
	if err != nil {
		return nil, err
	}
	if !opt.Biased {
		if sound, err := checkScores(points); err != nil {
			return nil, err
		} else if !sound {
			return keepPlain("the draws contradict the scores: check that the rows and columns match, that the chain has converged, and that no variable is cut off at a bound")
		}
	}
	s.distinct, s.far = mergeRepeats(points, values), heavyEnds(points)
	if s.solver.Method == gp.Auto && s.len() > steinDense {
		s.solver.Method, s.solver.Rank = gp.Nystrom, cmp.Or(s.solver.Rank, steinRank)
	}
	if opt.Functionals == nil {
		opt.Functionals = functionals(draws.RawMatrix().Cols, min(s.len(), steinTuning))
	}
	chosen, err := s.choose(ctx, opt.Functionals)
	if err != nil {
		return nil, err
	}
	for _, c := range slices.Compact(slices.Sorted(slices.Values(chosen))) {
		fit, err := s.crossFit(ctx, opt.Functionals[c])
		if err != nil {
			return nil, err
		}
		for k := range results {
			if chosen[k] == c && results[k].Interval != nil {
				s.improve(&results[k], fit, k, mat.Col(nil, k, values), opt.Biased)
			}
		}
	}
	return results, nil
}

func (opt SteinOptions) check(draws, scores, values *mat.Dense) error {
	for _, m := range []*mat.Dense{scores, values} {
		if err := checkRows(draws, m); err != nil {
			return err
		}
	}
	if a, b := draws.RawMatrix().Cols, scores.RawMatrix().Cols; a != b {
		return nestquad.BadInput("got %d variables and %d columns of scores; give one for each", a, b)
	}
	if opt.Functionals != nil && len(opt.Functionals) == 0 {
		return nestquad.BadInput("the list of functionals is empty; nil chooses them")
	}
	for _, f := range opt.Functionals {
		if !(f.Kernel.Lengthscale > 0) || f.Degree < 0 || affordableDegree(draws.RawMatrix().Cols, f.Degree, draws.RawMatrix().Rows/2) < f.Degree {
			return nestquad.BadInput("a functional needs a positive lengthscale, and a degree with two draws for each polynomial; got %v and degree %d", f.Kernel, f.Degree)
		}
	}
	return nil
}

type steinRun struct {
	distinct
	solver gp.Solver
	far    []int // rows at the ends of heavy tails
}

func (f Functional) rule(ctx context.Context, d distinct, solver gp.Solver) (*BayesianRule, error) {
	dim := d.points.RawMatrix().Cols / 2
	return NewRule(ctx, d.points, f.Kernel.Embedding(), RuleOptions{
		Exact: newSteinPolynomials(dim, f.Degree), Nugget: f.Nugget * float64(dim), Noise: d.noise, Solver: solver,
	})
}

// control fits the training draws, and returns the part of the fit that has mean zero, at other points.
func (f Functional) control(ctx context.Context, training distinct, at *mat.Dense, solver gp.Solver) (*mat.Dense, error) {
	rule, err := f.rule(ctx, training, solver)
	if err != nil {
		return nil, err
	}
	fit, err := rule.design.Condition(ctx, training.values)
	if err != nil {
		return nil, err
	}
	control, level := fit.Mean.At(at), rule.Apply(training.values)
	for i := range at.RawMatrix().Rows {
		floats.Sub(control.RawRowView(i), level)
	}
	return control, nil
}

// A steinFit is a functional's rule on all the draws, with two checks on it.
type steinFit struct {
	Functional
	*BayesianRule
	heldOut *mat.Dense // at each draw, the control of a fit that did not see it
	// trimmed holds the estimates without the outermost draws. Held-out draws cannot
	// show the error of extrapolating beyond all of them; extrapolating further does.
	trimmed []float64
}

func (s steinRun) crossFit(ctx context.Context, f Functional) (steinFit, error) {
	folds := 5
	if s.len() > 2*steinDense { // half of a long chain fits almost as well as all of it
		folds = 2
	}
	fit := steinFit{Functional: f, heldOut: mat.NewDense(s.len(), s.values.RawMatrix().Cols, nil)}
	err := blas.Try(ctx, folds+2, func(task int) (err error) {
		switch task {
		case 0:
			fit.BayesianRule, err = f.rule(ctx, s.distinct, s.solver)
		case 1:
			inner := s.pick(s.innermost(s.len() - min(s.len()/5, trimmedDraws)))
			var rule *BayesianRule
			if rule, err = f.rule(ctx, inner, s.solver); err == nil {
				fit.trimmed = rule.Apply(inner.values)
			}
		default:
			kept, held := fold(s.len(), task-2, folds)
			var control *mat.Dense
			if control, err = f.control(ctx, s.pick(kept), blas.Pick(s.points, held), s.solver); err == nil {
				blas.Rows(fit.heldOut, held[0], held[0]+len(held)).Copy(control)
			}
		}
		return err
	})
	return fit, err
}

// innermost lists the n draws nearest to the centre.
func (s steinRun) innermost(n int) []int {
	radii := make([]float64, s.len())
	for i := range radii {
		radii[i] = floats.Norm(s.points.RawRowView(i)[:s.points.RawMatrix().Cols/2], 2)
	}
	return smallest(radii, n)
}

// improve replaces the plain mean of output k in r, if the fit does better. Values
// less their held-out controls form a chain whose mean is the truth, and whose
// spread bounds the error of the rule, which has seen more draws.
func (s steinRun) improve(r *Reweighting, fit steinFit, k int, values []float64, biased bool) {
	weights, estimate, unseen := make([]float64, len(values)), r.Estimate, 0.0
	for _, i := range s.far {
		unseen = math.Hypot(unseen, 2*(values[i]-r.Estimate)/float64(len(values)))
	}
	for i, node := range s.node {
		weights[i] = fit.Weights[node] * s.noise[node]
		estimate += weights[i] * (values[i] - r.Estimate)
		values[i] -= fit.heldOut.At(node, k)
	}
	c := meanOfChain(values)
	if allEqual(values) {
		c.halfWidth = 0
	}
	halfWidth := floats.Norm([]float64{c.halfWidth, estimate - c.mean, 2 * (estimate - fit.trimmed[k])}, 2)
	// A fit that is nearly exact on the draws extrapolates well too.
	halfWidth = math.Hypot(halfWidth, min(unseen, 10*halfWidth)) + 64*epsilon*r.Interval.HalfWidth()*float64(len(values))
	switch {
	case biased:
	case !(halfWidth < r.Interval.HalfWidth()):
		r.Chose("stein", "no control functional beat the plain mean")
		return
	case math.Abs(estimate-r.Estimate) > 3*r.Interval.HalfWidth():
		r.Warn("the plain mean is given, because the Stein estimate %.6g is far from it: the scores may be wrong, or the chain may not have converged", estimate)
		return
	}
	r.Chose("plain mean", "%.6g ± %.2g", r.Estimate, r.Interval.HalfWidth())
	r.Chose("functional", "%v; polynomials of degree %d; %d distinct draws", fit.design, fit.Degree, s.len())
	r.Estimate, r.Interval, r.Method, r.Weights = estimate, nestquad.Around(estimate, halfWidth), "stein", weights
}
