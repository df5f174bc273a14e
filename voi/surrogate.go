package voi

import (
	"cmp"
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/gp"
	"github.com/nestquad/nestquad/internal/counter"
	"github.com/nestquad/nestquad/internal/emulator"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/points"
)

// A surrogate is an emulator, with the evaluations that it was fitted to.
type surrogate struct {
	*emulator.Emulator
	joint   *measure.Joint
	scatter scatter
	runs    *counter.Counter
	sample  emulator.Sample
	seed    uint64
}

// run spends the budget. Its surrogate has the raw outputs, and no emulator yet.
func (m Model) run(ctx context.Context, o Options) (*surrogate, error) {
	budget := cmp.Or(o.Budget, defaultBudget)
	if budget < minBudget || budget > maxBudget {
		return nil, nestquad.BadInput("the budget must be from %d to %d evaluations; got %d", minBudget, maxBudget, budget)
	}
	joint, err := m.Measure.WithOuter()
	if err != nil {
		return nil, err
	}
	s := &surrogate{joint: joint, scatter: newScatter(joint), runs: counter.New(m.G, joint, budget, o.Progress), seed: o.Seed}
	base := points.Take(points.NewSobol(len(joint.Bases()), points.Split(o.Seed, runStream)), 0, budget)
	s.sample = emulator.Sample{Bases: joint.Bases(), Base: base, Weights: s.scatter.place(base)}
	values, err := joint.Map(base)
	if err != nil {
		return nil, err
	}
	if emulator.Warped(joint) {
		s.sample.Values = values
	}
	probe := &s.sample.Probe
	probe.Base, probe.Weights = s.scatter.scrambles(1, probeDraws, points.Split(o.Seed, probeStream))
	if probe.Values, err = s.values(probe.Base); err != nil {
		return nil, err
	}
	s.sample.Y, err = s.runs.Evaluate(ctx, values)
	return s, err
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

// emulate returns at, which is At or WithPaths, at whole blocks of base points.
func (s *surrogate) emulate(ctx context.Context, at func(base, values *mat.Dense) *mat.Dense, base *mat.Dense) (*mat.Dense, error) {
	const block = 1024
	parts := make([]*mat.Dense, base.RawMatrix().Rows/block)
	err := blas.Try(ctx, len(parts), func(b int) error {
		some := blas.Rows(base, b*block, (b+1)*block)
		values, err := s.values(some)
		if err == nil {
			parts[b] = at(some, values)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return blas.Stack(parts[0], parts[1:]...), nil
}

// values returns the variables at base points, or nil if the emulator has no use for them.
func (s *surrogate) values(base *mat.Dense) (*mat.Dense, error) {
	if s.sample.Values == nil {
		return nil, nil
	}
	return s.joint.Map(base)
}

func (s *surrogate) result() nestquad.Result {
	return nestquad.Result{Evaluations: len(s.sample.Weights), Method: "emulator", Status: nestquad.StatusBudget, Seed: s.seed}
}
