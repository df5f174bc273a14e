package quad

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/gp"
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
)

// A surrogate is an emulator of g with the evaluations that it was fitted to.
type surrogate struct {
	joint  *measure.Joint
	solver gp.Solver
	seed   uint64

	sample   emulator.Sample
	emulator *emulator.Emulator
}

// fit refits the emulator to the whole sample.
func (s *surrogate) fit(ctx context.Context) (err error) {
	seed := points.Split(s.seed, pathStream)
	if s.emulator == nil {
		if s.emulator, err = emulator.Fit(ctx, s.sample, emulator.Survey(s.solver), nil, seed); err != nil {
			return err
		}
	}
	s.emulator, err = emulator.Fit(ctx, s.sample, emulator.Thorough(len(s.sample.Weights), s.solver), s.emulator, seed)
	return err
}

// onBase makes a batchFunc of a method of the emulator, which may want the variables too.
func (s *surrogate) onBase(at func(base, values *mat.Dense) *mat.Dense) batchFunc {
	return func(base *mat.Dense) (values *mat.Dense, err error) {
		if s.sample.Values != nil {
			if values, err = s.joint.Map(base); err != nil {
				return nil, err
			}
		}
		return at(base, values), nil
	}
}

// corrected returns the emulator's integral plus the mean of its residuals. The
// error is that of the held-out residuals, or of the emulator's paths if larger.
func (s *surrogate) corrected(ctx context.Context) (estimate, error) {
	n, outputs := s.sample.Y.Dims()
	e := estimate{make([]float64, outputs), make([]float64, outputs), mat.NewDense(n, outputs, nil)}
	paths, err := s.paths(ctx)
	if err != nil {
		return e, err
	}
	widest, total := 0.0, floats.Sum(s.sample.Weights) // the most that any standard error is multiplied by
	for k := range outputs {
		only := mat.NewDense(n, outputs, nil)
		for i := range n {
			only.Set(i, k, 1)
		}
		c := s.emulator.Correct(s.sample.Weights, only)
		e.means[k] = c.Shift
		e.halfWidths[k] = max(c.HalfWidth(), emulator.StudentFactor(emulator.Paths)*floats.Norm(mat.Col(nil, k, paths), 2)/math.Sqrt(emulator.Paths))
		if c.StdErr > 0 {
			widest = max(widest, e.halfWidths[k]/c.StdErr)
		}
	}
	for i, w := range s.sample.Weights {
		floats.ScaleTo(e.errors.RawRowView(i), widest*w/total, s.emulator.HeldOut.RawRowView(i))
	}
	integral, err := s.integral(ctx, floats.ScaleTo(make([]float64, outputs), 0.1, e.halfWidths), n)
	if err != nil {
		return e, err
	}
	return e.plus(integral), nil
}

// paths returns draws of the error in the emulator's integral, one to a row.
func (s *surrogate) paths(ctx context.Context) (*mat.Dense, error) {
	known, rest := s.emulator.Split(s.sample.Bases)
	if rest != nil {
		sampled, err := s.sampleFreely(ctx, rest.WithPaths, func(*scrambles) bool { return true })
		if err != nil {
			return nil, err
		}
		floats.Add(known, sampled.means)
	}
	outputs := len(known) / (1 + emulator.Paths)
	return mat.NewDense(emulator.Paths, outputs, known[outputs:]), nil
}

// integral integrates the emulator: exactly where it can, and otherwise to the
// given half-widths, or for as long as suits that many evaluations of g.
func (s *surrogate) integral(ctx context.Context, halfWidths []float64, evaluations int) (estimate, error) {
	known, rest := s.emulator.Split(s.sample.Bases)
	exact := newEstimate(known[:len(halfWidths)], mat.NewDense(1, len(halfWidths), nil))
	if rest == nil {
		return exact, nil
	}
	work := 0x1p28 * math.Sqrt(max(float64(evaluations), 256)/1024) // in kernel values
	cost := float64(rest.Cost() + 24*len(s.sample.Bases))
	sampled, err := s.sampleFreely(ctx, rest.At, func(free *scrambles) bool {
		met := true
		for k, have := range free.estimate().halfWidths {
			met = met && have <= halfWidths[k]
		}
		return met || 2*float64(free.count*free.length)*cost > work
	})
	if err != nil {
		return exact, err
	}
	return exact.plus(sampled), nil
}

// sampleFreely integrates a method of an emulator on twice as many points each time, until that is enough.
func (s *surrogate) sampleFreely(ctx context.Context, at func(base, values *mat.Dense) *mat.Dense, enough func(*scrambles) bool) (estimate, error) {
	free := &scrambles{bases: s.sample.Bases, count: 8, seed: points.Split(s.seed, freeStream), spread: emulator.FreeSpreadFor(len(s.sample.Bases))}
	for {
		switch err := free.extend(ctx, max(512, 2*free.length), s.onBase(at)); {
		case err != nil && free.spread.Free: // far in the tails, a conditional distribution may get an impossible argument
			free = &scrambles{bases: free.bases, count: free.count, seed: free.seed}
		case err != nil:
			return estimate{}, err
		case enough(free):
			return free.estimate(), nil
		}
	}
}
