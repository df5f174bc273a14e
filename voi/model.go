package voi

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/gp"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/points"
)

// A Model is a costly function of uncertain parameters.
type Model struct {
	Measure *measure.Joint // its choice of outer variables plays no part
	G       nestquad.Integrand
	// Derived names cheap functions of the variables, which groups may then hold.
	Derived map[string]measure.Param
}

// Options steer the evaluations of a Model. The zero value makes 4,096 of them.
type Options struct {
	Budget   int // the evaluations of G, from 32 to 2^22
	Seed     uint64
	Solver   gp.Solver
	Progress nestquad.Progress
}

const defaultBudget, minBudget, maxBudget = 1 << 12, 32, 1 << 22

// The streams of random numbers that a seed is split into.
const (
	runStream = iota
	pathStream
	drawStream
	studyStream
	fineStream
	ruleStream
	probeStream
)

const (
	replicates      = 8       // independent scrambles, whose scatter measures an integral's error
	drawsEach       = 1 << 13 // of the emulator, in each
	ruleDraws       = 1 << 14 // equally likely ones, that a rule for choosing is fitted to
	probeDraws      = 1 << 12 // at which a fit must not run wild
	controlDraws    = 1 << 12 // that the polynomials are fitted to
	polynomialTerms = 200     // at most
	pathDraws       = 1 << 12 // at which the emulator's error paths are kept
)

// A modelRoute splits the emulated increments into polynomials, whose conditional
// expectations have closed forms, and a remainder that is known at many draws.
type modelRoute struct {
	*Analysis
	*surrogate
	derived     map[string]measure.Param
	polynomials []gp.Function
	// A rule for choosing is fitted to the even draws, and valued at the weighted ones.
	even, weighted draws
	weights        []float64
	paths          *mat.Dense // the emulator's error at the first weighted draws
}

// draws are the emulated increments at some base points, and what the polynomials leave of them.
type draws struct{ base, increments, remainder *mat.Dense }

// FromModel evaluates the model once at each of Budget points, and fits an
// emulator to the options' incremental net benefits.
func FromModel(ctx context.Context, m Model, d Decision, o Options) (*Analysis, error) {
	if err := m.check(); err != nil {
		return nil, err
	}
	if err := d.check(m.G.Outputs()); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(m.Derived)) {
		if _, err := m.Measure.Margin(m.Derived[name]); err != nil {
			return nil, fmt.Errorf("derived quantity %s: %w", name, err)
		}
	}
	s, err := m.run(ctx, o)
	if err != nil {
		return nil, err
	}
	a := &Analysis{parameters: s.joint.Names(), about: s.result()}
	if a.frame, s.sample.Y, err = newFrame(d, s.sample.Y, s.sample.Weights); err != nil {
		return nil, err
	}
	if err := s.fit(ctx, o.Solver); err != nil {
		return nil, err
	}
	descriptions := s.Describe()
	for k, name := range a.names {
		if k != a.reference {
			a.about.Chose(name+" less "+a.names[a.reference], "%s", descriptions[a.pricing(0).column(k)])
		}
	}
	r := &modelRoute{Analysis: a, surrogate: s, derived: maps.Clone(m.Derived)}
	a.route = r
	if err := r.draw(ctx); err != nil {
		return nil, err
	}
	return a, nil
}

func (r *modelRoute) draw(ctx context.Context) (err error) {
	bases, width := r.sample.Bases, r.sample.Y.RawMatrix().Cols
	r.even.base = scrambles(bases, 1, ruleDraws, points.Split(r.seed, ruleStream))
	r.weighted.base, r.weights = r.scatter.scrambles(replicates, drawsEach, points.Split(r.seed, drawStream))
	for _, d := range []*draws{&r.even, &r.weighted} {
		if d.increments, err = r.emulate(ctx, r.At, d.base); err != nil {
			return err
		}
		d.remainder = mat.DenseCopyOf(d.increments)
	}
	if r.paths, err = r.emulate(ctx, r.WithPaths, blas.Rows(r.weighted.base, 0, pathDraws)); err != nil {
		return err
	}
	r.summarise(r.even.increments, r.sample.Y)
	r.polynomials = make([]gp.Function, width)
	return blas.Try(ctx, width, func(c int) error {
		polynomial, remainder, err := r.fitPolynomials(ctx, mat.Col(nil, c, r.weighted.increments))
		if err != nil {
			return err
		}
		r.polynomials[c] = polynomial
		r.weighted.remainder.SetCol(c, remainder)
		r.even.remainder.SetCol(c, less(mat.Col(nil, c, r.even.increments), polynomial, r.even.base))
		r.means[c] = polynomial.Integral(bases)[0] + stat.Mean(remainder, r.weights) + stat.Mean(mat.Col(nil, c, r.Residuals), r.sample.Weights)
		return nil
	})
}

// fitPolynomials fits the first weighted draws, and returns what is left of them
// all. High degrees can run wild beyond the points that they were fitted to, so it
// tries fewer terms for as long as the other draws show that.
func (r *modelRoute) fitPolynomials(ctx context.Context, y []float64) (best gp.Function, remainder []float64, err error) {
	base, least := r.weighted.base, 0.0
	for terms := polynomialTerms; terms > 0; {
		trend, err := gp.SelectTrend(ctx, blas.Rows(base, 0, controlDraws), y[:controlDraws], r.weights[:controlDraws], r.sample.Bases, gp.TrendOptions{MaxTerms: terms})
		if err != nil {
			return nil, nil, err
		}
		polynomial := trend.Fit(blas.Column(y[:controlDraws]))
		left := less(y, polynomial, base)
		variance := stat.PopVariance(left, r.weights)
		if best == nil || variance < least {
			best, remainder, least = polynomial, left, variance
		}
		if variance <= 1.5*stat.PopVariance(trend.HeldOut, r.weights[:controlDraws])+1e-4*stat.PopVariance(y, r.weights) {
			break
		}
		terms = trend.Basis.Len() / 2
	}
	return best, remainder, nil
}

// less returns y less f at the rows of x.
func less(y []float64, f gp.Function, x *mat.Dense) []float64 {
	fitted := f.At(x).RawMatrix().Data
	return floats.SubTo(fitted, y, fitted)
}
