package quad

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/internal/emulator"
	"github.com/nestquad/nestquad/points"
)

// integral integrates the model: exactly where it can, and otherwise to the
// given half-widths, or for as long as suits that many evaluations of g.
func (s *surrogate) integral(ctx context.Context, halfWidths []float64, evaluations int) (estimate, error) {
	work := 0x1p28 * math.Sqrt(max(float64(evaluations), 256)/1024) // in kernel values
	const costly = 1000
	if _, rest := s.split(); rest == nil || rest.Cost() < costly*len(halfWidths) {
		return s.integralWithin(ctx, halfWidths, work)
	}
	// A costly model affords few points. A rough one affords many, and if it is
	// close, few are enough for the gap between them.
	rough, effort := *s, emulator.Survey(s.solver)
	effort.TrendPoints, effort.KernelPoints, effort.SearchPoints, effort.Kernels, effort.Creases = 256, 128, 128, 1, s.emulator.Creased()
	var err error
	if rough.emulator, err = emulator.Fit(ctx, s.sample, effort, nil, s.seed); err != nil {
		return estimate{}, err
	}
	if rough.misfit(0, len(s.sample.Weights)) > 0.01 {
		return s.integralWithin(ctx, halfWidths, work)
	}
	bulk, err := rough.integralWithin(ctx, halfWidths, work)
	if err != nil {
		return bulk, err
	}
	halfWidths = floats.AddScaledTo(make([]float64, len(halfWidths)), halfWidths, 0.5, bulk.halfWidths)
	gap, err := s.sampleWithin(ctx, gapBetween(s.model(), rough.model()), s.emulator.Cost()+rough.emulator.Cost(), halfWidths, work)
	if err != nil {
		return gap, err
	}
	return bulk.plus(gap), nil
}

func gapBetween(a, b model) func(base, variables *mat.Dense) *mat.Dense {
	return func(base, variables *mat.Dense) *mat.Dense {
		gap := a.At(base, variables)
		gap.Sub(gap, b.At(base, variables))
		return gap
	}
}

func (s *surrogate) integralWithin(ctx context.Context, halfWidths []float64, work float64) (estimate, error) {
	known, rest := s.split()
	exact := newEstimate(known[:len(halfWidths)], mat.NewDense(1, len(halfWidths), nil))
	if rest == nil {
		return exact, nil
	}
	sampled, err := s.sampleWithin(ctx, rest.At, rest.Cost(), halfWidths, work)
	if err != nil {
		return exact, err
	}
	return exact.plus(sampled), nil
}

// sampleWithin is sampleFreely until the half-widths are met, or the work is spent at cost a point.
func (s *surrogate) sampleWithin(ctx context.Context, at func(base, variables *mat.Dense) *mat.Dense, cost int, halfWidths []float64, work float64) (estimate, error) {
	return s.sampleFreely(ctx, at, func(free *scrambles) bool {
		met := true
		for k, have := range free.estimate().halfWidths {
			met = met && have <= halfWidths[k]
		}
		return met || 2*float64(free.count*free.length)*float64(cost+24*len(s.bases)) > work
	})
}

// sampleFreely integrates a method of an emulator on twice as many points each time, until that is enough.
func (s *surrogate) sampleFreely(ctx context.Context, at func(base, values *mat.Dense) *mat.Dense, enough func(*scrambles) bool) (estimate, error) {
	var free *scrambles
	err := emulator.FreeSpreadFor(len(s.bases)).OrNone(func(spread emulator.Spread) error {
		free = &scrambles{bases: s.bases, count: 8, width: s.sample.Y.RawMatrix().Cols, seed: points.Split(s.seed, freeStream), spread: spread}
		for {
			if err := free.extend(ctx, max(512, 2*free.length), s.onBase(ctx, at)); err != nil || enough(free) {
				return err
			}
		}
	})
	if err != nil {
		return estimate{}, err
	}
	// The scrambles' errors are skewed, so Student's interval alone covers about 90%.
	e := free.estimate()
	e.errors.Scale(1.5, e.errors)
	return newEstimate(e.means, e.errors), nil
}
