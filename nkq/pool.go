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
	p.Base, p.Values, p.Y = stack(p.Base, q.Base), stack(p.Values, q.Values), stack(p.Y, q.Y)
	p.Weights = slices.Concat(p.Weights, q.Weights)
	p.shares = normalised(p.Weights)
	return p
}

func stack(a, b *mat.Dense) *mat.Dense {
	if a == nil {
		return b
	}
	var both mat.Dense
	both.Stack(a, b)
	return &both
}

// A batch is points off the Sobol sequence, and how their evaluations join the rest.
type batch struct {
	base    *mat.Dense
	weights []float64
	merge   func(sobol, added pool) (pool, error)
}

func (r *run) evaluatePool(ctx context.Context, base *mat.Dense, weights []float64) (pool, error) {
	values, y, err := r.evaluate(ctx, base)
	if !emulator.Warped(r.joint) {
		values = nil
	}
	return pool{Sample: emulator.Sample{Bases: r.bases, Base: base, Values: values, Y: y, Weights: weights}, scheme: "pooled"}, err
}

// A sobolStream evaluates g along one Sobol sequence. Every budget takes a prefix
// of it, so later attempts, and later runs with a journal, reuse earlier ones.
type sobolStream struct {
	*run
	evaluated pool
}

func (s *sobolStream) len() int { return s.evaluated.len() }

// first returns the first n evaluations.
func (s *sobolStream) first(ctx context.Context, n int) (pool, error) {
	if n > s.len() {
		base := points.Take(points.NewSobol(len(s.bases), points.Split(s.Seed, jointStream)), s.len(), n-s.len())
		added, err := s.evaluatePool(ctx, base, emulator.SpreadFor(len(s.bases)).Apply(base, s.bases))
		if err != nil {
			return pool{}, err
		}
		if s.len() == 0 {
			s.evaluated = added
		} else {
			s.evaluated = s.evaluated.joined(added)
		}
	}
	p := s.evaluated
	p.Base, p.Y, p.Weights = blas.Rows(p.Base, 0, n), blas.Rows(p.Y, 0, n), p.Weights[:n]
	if p.shares = normalised(p.Weights); p.Values != nil {
		p.Values = blas.Rows(p.Values, 0, n)
	}
	return p, nil
}
