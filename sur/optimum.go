package sur

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/internal/emulator"
	"github.com/nestquad/nestquad/measure"
)

// An Optimum is the best place found. Without noise, Estimate is the best value
// that was evaluated, and there is no Interval: no finite set of values bounds
// the global optimum. With noise, the place is the optimum of the posterior
// mean, and the Interval is for the function's mean value there.
type Optimum struct {
	Study
	At map[string]float64 `json:"at"`
	X  []float64          `json:"-"` // At, in the order of Names
}

// Optimize seeks the optimum of g over the box of the uniform variables.
func Optimize(ctx context.Context, variables *measure.Joint, g nestquad.Integrand, h Optimizer, options Options) (Optimum, error) {
	l, err := runLoop(ctx, variables, g, h, options)
	if err != nil {
		return Optimum{}, err
	}
	return l.Optimum(ctx)
}

// Optimum reports on the values told so far. The functional must be an Optimizer.
func (l *Loop) Optimum(ctx context.Context) (Optimum, error) {
	h, ok := l.functional.(Optimizer)
	if !ok {
		return Optimum{}, nestquad.BadInput("the functional %T does not seek an optimum", l.functional)
	}
	study, err := l.study(ctx)
	if err != nil {
		return Optimum{}, err
	}
	b, best := study.Belief, floats.MaxIdx(h.sense().of(l.values))
	o, x := Optimum{Study: study, At: map[string]float64{}}, l.node(best)
	o.Estimate = l.values[best]
	if l.noisy {
		x = h.sense().summit(b)
		f := b.marginals(asRow(x))
		o.Estimate = f.Mean[0]
		if freedom := len(l.values) - l.space.dim() - 3; freedom > 0 {
			modelled := caution * emulator.StudentFactor(float64(freedom)) * math.Sqrt(f.Variance[0])
			o.Interval = nestquad.Around(o.Estimate, max(modelled, 2*math.Abs(b.misfitNear(x))))
		}
	}
	if !l.varies() {
		o.WithdrawInterval()
	}
	place, err := b.Variables(asRow(x))
	if err != nil {
		return Optimum{}, err
	}
	o.X = place.RawRowView(0)
	for a, name := range o.Names {
		o.At[name] = o.X[a]
	}
	return o, nil
}

// confirmations is how many of a noisy run's n evaluations are made at the optimum
// of the mean. The knowledge gradient learns most from the slopes round a peak, and
// alone would never see that the peak is sharper than the fit.
func confirmations(n int) int {
	if n < 20 {
		return 0
	}
	return max(n/15, 2)
}

// summit returns the optimum of the posterior mean, from a search of the whole box.
func (s sense) summit(b *Belief) []float64 {
	return s.peak(b, blas.Stack(b.Nodes(), s.contenders(b).pool), 5)
}

// misfitNear is the mean residual of the values nearest to x.
func (b *Belief) misfitNear(x []float64) (misfit float64) {
	nearness, scales := make([]float64, len(b.values)), b.scales()
	for i := range nearness {
		nearness[i] = -scaledDistance(x, b.Nodes().RawRowView(i), scales)
	}
	nearest := descending(nearness)[:max(confirmations(len(nearness)), 2)]
	for k, mean := range b.mean(blas.Pick(b.Nodes(), nearest)) {
		misfit += (b.values[nearest[k]] - mean) / float64(len(nearest))
	}
	return misfit
}
