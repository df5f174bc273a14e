package sur

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// next chooses n points greedily, each as if those before it had given their predicted values.
func (l *Loop) next(ctx context.Context, n int) ([][]float64, error) {
	b, err := l.update(ctx)
	if err != nil {
		return nil, err
	}
	var chosen, unseen [][]float64
	for _, r := range l.pending {
		unseen = append(unseen, r.base)
	}
	if chosen = l.noiseTests(n); len(chosen) == n {
		return chosen, nil
	}
	if n > 1 || unseen != nil {
		if b, err = b.fork(ctx); err != nil {
			return nil, err
		}
	}
	var step *Step
	for len(chosen) < n {
		for _, x := range unseen {
			if err := b.suppose(ctx, x); err != nil {
				return nil, err
			}
		}
		h, view, own := l.policy(b, len(l.values)+len(l.pending)+len(chosen))
		p := planFor(h, view)
		var gain float64
		if unseen, gain, err = p.choose(ctx, h, view, n-len(chosen)); err != nil {
			return nil, err
		}
		if step == nil && own {
			step = &Step{len(l.values), h.Uncertainty(p.sites), gain}
		}
		chosen = append(chosen, unseen...)
	}
	if step != nil {
		l.trace = append(l.trace, *step)
	}
	return chosen, nil
}

// noiseTests returns up to n points to evaluate again, if it is not yet known
// whether the function is noisy. One repeat settles that, unless values are so
// coarse that they can agree by chance.
func (l *Loop) noiseTests(n int) (repeats [][]float64) {
	if l.noisy || l.options.Exact || l.options.Prior != nil {
		return nil
	}
	start := l.values[:min(len(l.values), l.options.Initial)]
	wanted := 1
	if distinctCount(start) < len(start) || !slices.ContainsFunc(start, func(v float64) bool { return v != math.Round(v) }) {
		wanted = min(len(start), 4)
	}
	// The extremes come first: they are the likeliest to be flukes.
	for order := descending(start); l.repeats < wanted && len(repeats) < n; l.repeats++ {
		k := l.repeats / 2
		if l.repeats%2 == 1 {
			k = len(order) - 1 - k
		}
		repeats = append(repeats, l.node(order[k]))
	}
	return repeats
}

// policy returns the functional and the belief that choose the evaluation with
// the given index, and whether they are the Loop's own.
func (l *Loop) policy(b *Belief, index int) (h Functional, view *Belief, own bool) {
	switch h := l.functional.(type) {
	case Optimizer:
		left := l.options.Budget - index
		if l.noisy && left > 0 && left <= confirmations(l.options.Budget) {
			return appointment{h, h.sense().summit(b)}, b, false
		}
		// Without noise an optimum counts only once it has been evaluated.
		if !l.noisy && left > 0 && left <= 2 {
			closing := ExpectedImprovement{h.sense() > 0}
			return closing, b, h == closing
		}
	case Excursion:
		// A fit to the failures found so far is too sure that there are no others.
		if l.options.Prior == nil && index%3 == 1 {
			if index%6 == 1 {
				if x := b.unvisited(h.level()); x != nil {
					return appointment{h, x}, b, false
				}
			}
			return h, b.widened(3), false
		}
	}
	return l.functional, b, true
}

// An appointment is a Functional whose next point is settled.
type appointment struct {
	Functional
	x []float64
}

func (a appointment) plan(*Belief) plan {
	return plan{candidates: asRow(a.x), logGains: func(*Field) []float64 { return []float64{0} }}
}

// A batcher is a Functional that chooses several points together.
type batcher interface {
	batch(ctx context.Context, p plan, b *Belief) (chosen [][]float64, gain float64, err error)
}

// choose returns between one and room points, and their expected gain.
func (p plan) choose(ctx context.Context, h Functional, b *Belief, room int) ([][]float64, float64, error) {
	if joint, ok := h.(batcher); ok {
		if chosen, gain, err := joint.batch(ctx, p, b); err != nil || gain > 0 {
			return chosen[:min(room, len(chosen))], gain, err
		}
	}
	summits, logGains := p.search(ctx, b)
	x, gain := summits.RawRowView(0), math.Exp(logGains[0])
	if !b.informs(x, logGains[0]) {
		x, gain = b.emptiest(), 0
		if o, ok := h.(Optimizer); ok {
			if summits, logGains = (ExpectedImprovement{o.sense() > 0}).plan(b).search(ctx, b); b.informs(summits.RawRowView(0), logGains[0]) {
				x = summits.RawRowView(0)
			}
		}
	}
	return [][]float64{x}, gain, ctx.Err()
}

// informs reports whether x gains something, and is no repeat of an exact value.
func (b *Belief) informs(x []float64, logGain float64) bool {
	for i := range b.values {
		if !b.noisy && floats.Distance(x, b.Nodes().RawRowView(i), math.Inf(1)) < 1e-7 {
			return false
		}
	}
	return logGain > math.Inf(-1)
}
