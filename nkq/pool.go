package nkq

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/internal/emulator"
	"github.com/nestquad/nestquad/points"
)

// A pool is evaluations scattered over all the variables.
type pool struct {
	emulator.Sample
	shares []float64 // of the measure; they sum to one
	twins  int       // how many of the last rows repeat the θ of the first ones
	scheme string
}

func (p pool) len() int { return len(p.Weights) }

func normalised(weights []float64) []float64 {
	return floats.ScaleTo(make([]float64, len(weights)), 1/floats.Sum(weights), weights)
}

// joined returns p followed by q.
func (p pool) joined(q pool) pool {
	p.Base, p.Values, p.Y = blas.Stack(p.Base, q.Base), blas.Stack(p.Values, q.Values), blas.Stack(p.Y, q.Y)
	p.Weights = slices.Concat(p.Weights, q.Weights)
	p.shares = normalised(p.Weights)
	return p
}

// A batch is points off the Sobol sequence, and how their evaluations join the rest.
type batch struct {
	base    *mat.Dense
	weights []float64
	merge   func(sobol, added pool) (pool, error)
}

func (r *run) newPool(base, values, y *mat.Dense, weights []float64) pool {
	s := emulator.Sample{Bases: r.bases, Base: base, Values: values, Linear: !emulator.Warped(r.joint), Y: y, Weights: weights}
	if r.joint.OuterDim() < twinDim { // a slope in θ that noise hid would leave a bias that nothing measures
		s.Leading = r.joint.OuterDim()
	}
	return pool{Sample: s, shares: normalised(weights), scheme: "pooled"}
}

// A sobolStream evaluates g along one Sobol sequence. Every budget takes a prefix
// of it, so later attempts, and later runs with a journal, reuse earlier ones.
type sobolStream struct {
	*run
	y     []float64 // the outputs from row first on; the points are cheap to make again
	first int
	last  bool // no attempt will follow this one
}

func (s *sobolStream) len() int { return s.first + len(s.y)/s.outputs }

// release lets go of the outputs before a row, unless a later attempt may need them.
func (s *sobolStream) release(row int) {
	if s.last {
		s.y, s.first = s.y[(row-s.first)*s.outputs:], row
	}
}

func (s *sobolStream) points(from, to int) (base *mat.Dense, weights []float64) {
	base = points.Take(points.NewSobol(len(s.bases), points.Split(s.Seed, jointStream)), from, to-from)
	return base, emulator.SpreadFor(len(s.bases)).Apply(base, s.bases)
}

// between returns the evaluations from … to−1. All before them must have been made.
func (s *sobolStream) between(ctx context.Context, from, to int) (pool, error) {
	base, weights := s.points(from, to)
	values, err := s.joint.Map(base)
	if err != nil {
		return pool{}, err
	}
	if s.len() < to {
		y, err := s.g.Evaluate(ctx, blas.Rows(values, s.len()-from, to-from))
		if err != nil {
			return pool{}, err
		}
		s.y = append(s.y, y.RawMatrix().Data...)
	}
	return s.newPool(base, values, mat.NewDense(to-from, s.outputs, s.y[(from-s.first)*s.outputs:(to-s.first)*s.outputs]), weights), nil
}

// probe returns points that reach far into the tails, at which g is not run.
func (r *run) probe(count int) (emulator.Probe, error) {
	return emulator.NewProbe(r.bases, r.joint.Map, points.Split(r.Seed, probeStream), 0, count)
}
