package emulator

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nestquad/nestquad/blas"
)

// behindGate fits t's values inside their gate, if they have one, and returns that
// fit if it is clearly better than the one without.
func (t task) behindGate(ctx context.Context, s Sample, alone fitted) (fitted, error) {
	seen := s.Pick(span(0, min(len(t.y)-s.Unseen, trendPoints)))
	seen.Y = blas.Column(t.y[:len(seen.Weights)])
	g := FindGate(ctx, seen, 0)
	if g == nil {
		return alone, ctx.Err()
	}
	inside, known := t.on(s, slices.DeleteFunc(span(0, len(g.Open)), func(i int) bool { return !g.Open[i] }))
	if inside.probe.Base != nil {
		inside.probe.Weights = slices.Clone(inside.probe.Weights)
		for i, margin := range g.Margins(t.probe.Base, t.probe.Values) {
			if margin <= 0 {
				inside.probe.Weights[i] = 0
			}
		}
	}
	f, err := inside.fit(ctx, known)
	if err != nil {
		return f, err
	}
	const depth = 4
	supports := g.edge.supports(g.x, depth)
	flipped, insideHeldOut := f.at(blas.Pick(s.Base, supports), pickRows(s.Values, supports)), f.heldOut
	margins := g.edge.margins(g.x)
	f.gate, f.local.gateReach = g, math.Abs(margins[nearestZero(margins)[3*g.Freedom()+3]])
	f.residuals = f.at(s.Base, s.Values)
	f.heldOut = slices.Clone(floats.SubTo(f.residuals, t.y, f.residuals))
	for i, open := range g.Open {
		if open {
			f.heldOut[i], insideHeldOut = insideHeldOut[0], insideHeldOut[1:]
		}
	}
	// As in doubtJumps, without a support the edge might have passed that point by.
	// Sharing that doubt among its neighbours averages the slopes that it meets.
	inner := t.score(f.heldOut)
	for k, i := range supports {
		if g.Open[i] {
			flipped[k] = g.Closed[0]
		}
		f.heldOut[i] = (t.y[i] - flipped[k]) / math.Sqrt(depth)
	}
	score, creaseFreedom := inner+(t.score(f.heldOut)-inner)/9, 0
	for _, c := range alone.chart.creases {
		creaseFreedom += c.freedom()
	}
	// Products of creases can match every point, and hide how little fixes them.
	simpler := g.Freedom() <= creaseFreedom && inner <= 4*alone.score+integrationNoise*t.score(t.y)
	if alone.innerStandings = f.standings; !simpler && !(2*score < alone.score) {
		return alone, nil
	}
	f.standings, f.innerStandings = alone.standings, f.standings
	return f, nil
}
