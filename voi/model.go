package voi

import (
	"cmp"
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
	"github.com/nestquad/nestquad/internal/counter"
	"github.com/nestquad/nestquad/internal/emulator"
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

// Options steer the evaluations of a Model. The zero value makes DefaultBudget of them.
type Options struct {
	Budget   int // the evaluations of G
	Seed     uint64
	Solver   gp.Solver
	Progress nestquad.Progress
}

// The default number of evaluations, and its limits.
const (
	DefaultBudget = 1 << 12
	MinBudget     = 32
	MaxBudget     = 1 << 22
)

// The streams of random numbers that a seed is split into.
const (
	runStream = iota
	pathStream
	drawStream
	studyStream
	fineStream
)

const (
	replicates      = 8       // independent scrambles, whose scatter measures an integral's error
	drawsEach       = 1 << 13 // of the emulator, in each
	controlDraws    = 1 << 12 // that the polynomials are fitted to
	polynomialTerms = 200     // at most
	pathDraws       = 1 << 12 // at which the emulator's error paths are kept
)

// A surrogate is an emulator, with the evaluations that it was fitted to.
type surrogate struct {
	*emulator.Emulator
	joint  *measure.Joint
	sample emulator.Sample
	seed   uint64
}

// run spends the budget. Its surrogate has the raw outputs, and no emulator yet.
func (m Model) run(ctx context.Context, o Options) (*surrogate, error) {
	budget := cmp.Or(o.Budget, DefaultBudget)
	if budget < MinBudget || budget > MaxBudget {
		return nil, nestquad.BadInput("the budget must be from %d to %d evaluations; got %d", MinBudget, MaxBudget, budget)
	}
	joint, err := m.Measure.WithOuter()
	if err != nil {
		return nil, err
	}
	s := emulator.Sample{Bases: joint.Bases()}
	s.Base = points.Take(points.NewSobol(len(s.Bases), points.Split(o.Seed, runStream)), 0, budget)
	s.Weights = emulator.SpreadFor(len(s.Bases)).Apply(s.Base, s.Bases)
	values, err := joint.Map(s.Base)
	if err != nil {
		return nil, err
	}
	if emulator.Warped(joint) {
		s.Values = values
	}
	g := counter.New(m.G, joint, budget, o.Progress)
	s.Y, err = g.Evaluate(ctx, values)
	return &surrogate{joint: joint, sample: s, seed: o.Seed}, err
}

func (m Model) check() error {
	if m.Measure == nil || m.G == nil {
		return nestquad.BadInput("a model needs a Measure and a G")
	}
	return nil
}

func (s *surrogate) fit(ctx context.Context, solver gp.Solver) (err error) {
	for _, effort := range []emulator.Effort{emulator.Survey(solver), emulator.Thorough(len(s.sample.Weights), solver)} {
		if s.Emulator, err = emulator.Fit(ctx, s.sample, effort, s.Emulator, points.Split(s.seed, pathStream)); err != nil {
			return err
		}
	}
	return nil
}

// emulate returns at, which is At or WithPaths, at base points.
func (s *surrogate) emulate(at func(base, values *mat.Dense) *mat.Dense, base *mat.Dense) (*mat.Dense, error) {
	if s.sample.Values == nil {
		return at(base, nil), nil
	}
	values, err := s.joint.Map(base)
	if err != nil {
		return nil, err
	}
	return at(base, values), nil
}

func (s *surrogate) result() nestquad.Result {
	return nestquad.Result{Evaluations: len(s.sample.Weights), Method: "emulator", Status: nestquad.StatusBudget, Seed: s.seed}
}

// scrambles returns the given number of independent scrambles of each Sobol
// points, one after another.
func scrambles(bases []measure.Base, count, each int, seed uint64) *mat.Dense {
	base := mat.NewDense(count*each, len(bases), nil)
	blas.Parallel(count, func(r int) {
		block := blas.Rows(base, r*each, (r+1)*each)
		points.NewSobol(len(bases), points.Split(seed, r)).Fill(block, 0)
		measure.FromUnit(block, bases)
	})
	return base
}

// A modelRoute splits the emulated increments into polynomials, whose conditional
// expectations have closed forms, and a remainder that is known at many draws.
type modelRoute struct {
	*Analysis
	*surrogate
	derived     map[string]measure.Param
	base        *mat.Dense // the points of the draws
	polynomials []gp.Function
	remainder   *mat.Dense
	paths       *mat.Dense // the emulator's error at the first draws
}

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
	r.base = scrambles(bases, replicates, drawsEach, points.Split(r.seed, drawStream))
	draws := mat.NewDense(replicates*drawsEach, width, nil)
	const block = 1024
	err = blas.Try(ctx, replicates*drawsEach/block, func(b int) error {
		y, err := r.emulate(r.At, blas.Rows(r.base, b*block, (b+1)*block))
		if err == nil {
			blas.Rows(draws, b*block, (b+1)*block).Copy(y)
		}
		return err
	})
	if err != nil {
		return err
	}
	if r.paths, err = r.emulate(r.WithPaths, blas.Rows(r.base, 0, pathDraws)); err != nil {
		return err
	}
	r.summarise(draws, r.sample.Y)
	r.polynomials, r.remainder = make([]gp.Function, width), mat.NewDense(replicates*drawsEach, width, nil)
	return blas.Try(ctx, width, func(c int) error {
		polynomial, remainder, err := fitPolynomials(ctx, r.base, mat.Col(nil, c, draws), bases)
		if err != nil {
			return err
		}
		r.polynomials[c] = polynomial
		r.remainder.SetCol(c, remainder)
		r.means[c] = polynomial.Integral(bases)[0] + stat.Mean(remainder, nil) + stat.Mean(mat.Col(nil, c, r.Residuals), r.sample.Weights)
		return nil
	})
}

// fitPolynomials fits the first draws, and returns what is left of them all. High
// degrees can run wild beyond the points that they were fitted to, so it tries
// fewer terms for as long as the other draws show that.
func fitPolynomials(ctx context.Context, base *mat.Dense, y []float64, bases []measure.Base) (best gp.Function, remainder []float64, err error) {
	for terms := polynomialTerms; terms > 0; {
		trend, err := gp.SelectTrend(ctx, blas.Rows(base, 0, controlDraws), y[:controlDraws], nil, bases, gp.TrendOptions{MaxTerms: terms})
		if err != nil {
			return nil, nil, err
		}
		polynomial := trend.Fit(blas.Column(y[:controlDraws]))
		left := floats.SubTo(make([]float64, len(y)), y, polynomial.At(base).RawMatrix().Data)
		if best == nil || squares(left) < squares(remainder) {
			best, remainder = polynomial, left
		}
		if stat.PopVariance(left, nil) <= 1.5*stat.PopVariance(trend.HeldOut, nil)+1e-4*stat.PopVariance(y, nil) {
			break
		}
		terms = trend.Basis.Len() / 2
	}
	return best, remainder, nil
}
