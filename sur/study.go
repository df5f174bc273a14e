package sur

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/measure"
)

// A Study is what every sequential design reports.
type Study struct {
	nestquad.Result
	// Trace ends with the final H, which has no gain.
	Trace []Step `json:"trace"`
	// Names lists the variables that were chosen: the columns of Points.
	Names  []string   `json:"-"`
	Points *mat.Dense `json:"-"`
	Values []float64  `json:"-"`
	Belief *Belief    `json:"-"`

	warp warp
}

// Predict returns the posterior median of the function at each row of x, in base
// coordinates, and the ends of a 95% band.
func (s Study) Predict(x *mat.Dense) (median, low, high []float64) {
	x = s.Belief.space.clamp(mat.DenseCopyOf(x))
	at := func(z float64) []float64 {
		quantiles := s.Belief.apply(func(f *Field) []float64 { return floats.AddScaledTo(f.Mean, f.Mean, z, f.deviations()) }, x)
		s.warp.undo(quantiles, s.Values)
		return quantiles
	}
	return at(0), at(-1.96), at(1.96)
}

// runLoop spends the budget of a new Loop.
func runLoop(ctx context.Context, variables *measure.Joint, g nestquad.Integrand, h Functional, options Options) (*Loop, error) {
	l, err := NewLoop(variables, h, options)
	if err != nil {
		return nil, err
	}
	return l, l.Run(ctx, g)
}

func (l *Loop) study(ctx context.Context) (Study, error) {
	b, err := l.update(ctx)
	if err != nil {
		return Study{}, err
	}
	s := Study{Names: l.space.names(), Values: slices.Clone(l.values), Belief: b, warp: l.warp}
	if s.Points, err = b.Variables(b.Nodes()); err != nil {
		return Study{}, err
	}
	s.Result = nestquad.Result{Evaluations: len(l.values), Method: fmt.Sprint(l.functional), Status: l.status, Seed: l.options.Seed}
	s.Trace = append(l.Trace(), Step{Evaluations: len(l.values), Uncertainty: l.functional.Uncertainty(planFor(l.functional, b).sites)})
	s.Chose("kernel", "%v", b.posterior.Design.Prior().Kernel)
	switch noise := b.marginals(b.Nodes()).Noise; {
	case !l.noisy:
		s.Chose("noise", "none")
	case floats.Min(noise) == floats.Max(noise):
		s.Chose("noise", "sd %.3g", math.Sqrt(noise[0]))
	default:
		s.Chose("noise", "sd from %.3g to %.3g", math.Sqrt(floats.Min(noise)), math.Sqrt(floats.Max(noise)))
	}
	if l.warp.decades > 0 {
		s.Chose("scale", "logarithmic")
	}
	if l.options.MinGain > 0 && l.status == nestquad.StatusBudget {
		s.Warn("the budget ran out before the expected gain fell below %g", l.options.MinGain)
	}
	return s, ctx.Err()
}
