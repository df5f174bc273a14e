package quad

import (
	"context"
	"math"
	"sync"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/gp"
	"github.com/nestquad/nestquad/internal/counter"
	"github.com/nestquad/nestquad/internal/emulator"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/points"
)

// Labels that give each use of randomness its own stream.
const (
	designStream = iota
	pathStream
	freeStream
	freshStream
	levelStream
	edgeStream
)

// evaluations are rows of base points, the variables there, and g's outputs.
type evaluations struct{ base, variables, y *mat.Dense }

func evaluate(ctx context.Context, joint *measure.Joint, g *counter.Counter, base *mat.Dense) (e evaluations, err error) {
	e.base = base
	if e.variables, err = joint.Map(base); err == nil {
		e.y, err = g.Evaluate(ctx, e.variables)
	}
	return e, err
}

func (e evaluations) and(more evaluations) evaluations {
	if more.base == nil {
		return e
	}
	return evaluations{blas.Stack(e.base, more.base), blas.Stack(e.variables, more.variables), blas.Stack(e.y, more.y)}
}

// A surrogate is an emulator of g with the evaluations that it was fitted to.
type surrogate struct {
	joint  *measure.Joint
	bases  []measure.Base
	solver gp.Solver
	seed   uint64

	design  evaluations
	weights []float64      // turn the design's distribution into the measure
	gate    *emulator.Gate // if not nil, the emulator knows only its inside

	sample   emulator.Sample
	emulator *emulator.Emulator
	earlier  *emulator.Emulator // a fit to fewer points
	optimism float64            // how far its held-out residuals understate its error
}

func newSurrogate(joint *measure.Joint, solver gp.Solver, seed uint64) surrogate {
	return surrogate{joint: joint, bases: joint.Bases(), solver: solver, seed: seed}
}

// A model is an emulator, or one behind a gate.
type model interface {
	At(base, variables *mat.Dense) *mat.Dense
	WithPaths(base, variables *mat.Dense) *mat.Dense
	Cost() int
}

// fit refits the emulator to the design, or to the part of it inside gate.
func (s *surrogate) fit(ctx context.Context, gate *emulator.Gate) (err error) {
	var rows []int
	for i := range s.weights {
		if gate == nil || gate.Open[i] {
			rows = append(rows, i)
		}
	}
	if gate != nil && len(rows) < fewestInside {
		return s.fit(ctx, nil)
	}
	s.sample = emulator.Sample{
		Bases: s.bases, Base: blas.Pick(s.design.base, rows), Y: blas.Pick(s.design.y, rows),
		Weights: blas.Pick(blas.Column(s.weights), rows).RawMatrix().Data,
	}
	if emulator.Warped(s.joint) {
		s.sample.Values = blas.Pick(s.design.variables, rows)
	}
	seed := points.Split(s.seed, pathStream)
	if s.emulator == nil || (gate == nil) != (s.gate == nil) {
		if err := s.survey(ctx, seed); err != nil {
			return err
		}
	}
	effort := emulator.Thorough(len(rows), s.solver)
	// Behind a gate the integral has no closed form and converges slowly, so a cheap fit
	// that is good enough beats a better one.
	if s.gate = gate; gate != nil && s.misfit(0, s.emulator.HeldOut.RawMatrix().Rows) < 1e-3 {
		effort.KernelPoints = 128
	}
	s.earlier = s.emulator
	s.emulator, err = emulator.Fit(ctx, s.sample, effort, s.earlier, seed)
	return err
}

// survey takes a first look at every kind of fit, without the last quarter of the
// points. The winner of a race flatters itself, and they show by how much.
func (s *surrogate) survey(ctx context.Context, seed uint64) (err error) {
	sample, n := s.sample, len(s.sample.Weights)
	if s.optimism = 1; n >= 64 {
		sample.Unseen = n / 4
	}
	if s.emulator, err = emulator.Fit(ctx, sample, emulator.Survey(s.solver), nil, seed); err == nil && sample.Unseen > 0 {
		const rounding, most = 1e-13, 4
		s.optimism = min(max(1, s.misfit(n-sample.Unseen, n)/(s.misfit(0, n-sample.Unseen)+rounding)), most)
	}
	return err
}

// misfit is the mean size of the held-out residuals in some rows of the sample,
// relative to the output's spread, for the output where that is largest.
func (s *surrogate) misfit(from, to int) (largest float64) {
	_, spreads := columnScales(s.sample.Y)
	for k, spread := range spreads {
		sizes := mat.Col(nil, k, blas.Rows(s.emulator.HeldOut, from, to))
		for i, v := range sizes {
			sizes[i] = math.Abs(v)
		}
		largest = max(largest, stat.Mean(sizes, s.sample.Weights[from:to])/spread)
	}
	return largest
}

const fewestInside = 4

func (s *surrogate) model() model {
	if s.gate != nil {
		return gated{s.emulator, s.gate}
	}
	return s.emulator
}

// split returns, with paths, the part of the model's integral that has a closed
// form, and the model of the rest if there is any.
func (s *surrogate) split() (known []float64, rest model) {
	if s.gate != nil {
		return make([]float64, (1+emulator.Paths)*len(s.gate.Closed)), s.model()
	}
	known, left := s.emulator.Split(s.bases)
	if left == nil {
		return known, nil
	}
	return known, left
}

// onBase makes a batchFunc of a method of the model, which may want the variables too.
func (s *surrogate) onBase(ctx context.Context, at func(base, variables *mat.Dense) *mat.Dense) batchFunc {
	return func(base *mat.Dense) (*mat.Dense, error) {
		const tile = 4096
		var values *mat.Dense
		var allocate sync.Once
		n := base.RawMatrix().Rows
		err := blas.Try(ctx, (n+tile-1)/tile, func(t int) (err error) {
			from, to := t*tile, min(n, (t+1)*tile)
			e := evaluations{base: blas.Rows(base, from, to)}
			if s.sample.Values != nil || s.gate != nil {
				if e.variables, err = s.joint.Map(e.base); err != nil {
					return err
				}
			}
			y := at(e.base, e.variables)
			allocate.Do(func() { values = mat.NewDense(n, y.RawMatrix().Cols, nil) })
			blas.Rows(values, from, to).Copy(y)
			return nil
		})
		return values, err
	}
}
