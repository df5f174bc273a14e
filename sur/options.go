package sur

import (
	"math"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/gp"
)

// The limits. A step costs the square of the evaluations so far.
const (
	MaxEvaluations = 2000
	MaxDim         = 100
)

// Options are the settings of a Loop. Only Run needs Budget.
type Options struct {
	Budget int // the most evaluations, those told before Run included
	Batch  int // how many points Run evaluates at once; 0 is 1, or 2 for LookAhead
	// Initial is the size of the space-filling start. 0 is 2·dim + 6, or half of a smaller Budget.
	Initial int
	// MinGain stops Run once three steps in a row expect H to fall by less.
	MinGain float64
	Seed    uint64

	// Exact promises that the same point always gives the same value. Noise gives
	// the noise variance at a point, up to a factor that is fitted, and must be
	// safe for concurrent use. With neither, the start repeats a point to find out,
	// and the shape of any noise is learned.
	Exact bool
	Noise func(variables []float64) float64

	// Prior, over base coordinates, and Amplitude fix the hyperparameters, which
	// are otherwise refitted as values arrive. The noise variance is
	// Amplitude·Prior.Nugget·Noise(x).
	Prior     *gp.Prior
	Amplitude float64

	Progress nestquad.Progress
}

func (o Options) check() error {
	switch {
	case o.Budget < 0 || o.Budget > MaxEvaluations:
		return nestquad.BadInput("the budget of a sequential design must be between 1 and %d; got %d", MaxEvaluations, o.Budget)
	case o.Batch < 0 || o.Initial < 0:
		return nestquad.BadInput("the batch and the initial design need positive sizes; got %d and %d", o.Batch, o.Initial)
	case o.Budget > 0 && o.Initial > o.Budget:
		return nestquad.BadInput("an initial design of %d points passes the budget of %d", o.Initial, o.Budget)
	case !(o.MinGain >= 0) || math.IsInf(o.MinGain, 0):
		return nestquad.BadInput("the least gain must be zero or positive; got %g", o.MinGain)
	case !(o.Amplitude >= 0) || math.IsInf(o.Amplitude, 0):
		return nestquad.BadInput("the amplitude must be positive; got %g", o.Amplitude)
	case o.Exact && o.Noise != nil:
		return nestquad.BadInput("a function cannot be both exact and noisy; set Exact or Noise")
	case o.Prior != nil && o.Prior.Kernel == nil:
		return nestquad.BadInput("a fixed prior needs a kernel")
	}
	return nil
}
