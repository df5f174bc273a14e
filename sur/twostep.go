package sur

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/nkq"
)

// A firstBatch is the look-ahead integrand for two sites. Means are signed so
// that larger is better.
//
// One point's expected improvement has a closed form, so in each stage only the
// interplay of the two is left to quadrature.
type firstBatch struct {
	a, b       int
	best       float64
	means      []float64
	slopes     [2][]float64 // how the means follow the two standardised outcomes
	covariance *mat.Dense   // before the batch
	sds        []float64    // after it
	known      float64      // the sum of the expected improvements at a and b
}

func newFirstBatch(f *Field, s sense, a, b int) *firstBatch {
	first := &firstBatch{a: a, b: b, best: s.incumbent(f), means: s.of(f.Mean), covariance: f.Covariance(), sds: make([]float64, f.Len())}
	u := f.siteSlopes(a)
	v := floats.AddScaledTo(make([]float64, f.Len()), f.Covariance().RawRowView(b), -u[b], u)
	if v[b] > 1e-12*f.Variance[b] {
		floats.Scale(1/math.Sqrt(v[b]+f.Noise[b]), v)
	} else {
		clear(v)
	}
	for i, variance := range f.Variance {
		first.sds[i] = math.Sqrt(max(variance-u[i]*u[i]-v[i]*v[i], 0))
	}
	first.slopes = [2][]float64{u, v}
	for _, i := range []int{a, b} {
		first.known += improvement(first.means[i]-first.best, math.Hypot(u[i], v[i]))
	}
	return first
}

// A pair is a second batch. For standard normals x and y, its points pass the
// best value by lead + sd·x and partner + shared·x + own·y.
type pair struct {
	lead, sd, partner, shared, own float64
	known                          float64 // the lead's expected improvement
}

// extra is what the partner adds to the lead's improvement.
func (p *pair) extra(x, y float64) float64 {
	return positive(p.partner + p.shared*x + p.own*y - positive(p.lead+p.sd*x))
}

func positive(v float64) float64 { return (v + math.Abs(v)) / 2 }

// The second batches that are integrated for one outcome: a few partners for each of a few leads.
const (
	leadCount    = 4
	partnerCount = 2
)

// An outcome is the state after the first batch, and a workspace.
type outcome struct {
	*firstBatch
	reward              float64 // r₁, less a term of mean zero
	leads, improvements []float64
	pairs               [leadCount * partnerCount]pair
}

func (f *firstBatch) newOutcome() *outcome {
	return &outcome{firstBatch: f, leads: make([]float64, len(f.means)), improvements: make([]float64, len(f.means))}
}

// observe moves to the standardised outcome (x, y), and searches all the sites
// for the second batches worth integrating, by coordinate ascent from the site
// of largest expected improvement.
func (o *outcome) observe(x, y float64) {
	floats.AddScaled(floats.AddScaledTo(o.leads, o.means, x, o.slopes[0]), y, o.slopes[1])
	a, b := positive(o.leads[o.a]-o.best), positive(o.leads[o.b]-o.best)
	best := o.best + max(a, b)
	o.reward = o.known - min(a, b)
	for i, sd := range o.sds {
		o.leads[i] -= best
		o.improvements[i] = improvement(o.leads[i], sd)
	}
	top := floats.MaxIdx(o.improvements)
	for k, rank := range rankings {
		partner := o.pairUp(o.pairs[2*k*partnerCount:], top, rank)
		o.pairUp(o.pairs[(2*k+1)*partnerCount:], partner, rankings[1-k])
	}
}

// rankings are cheap guesses at what a partner adds, each at most its own
// expected improvement. They err in opposite directions.
var rankings = [2]func(p pair, alone float64) float64{
	// It also adds at most its expected excess over the lead.
	func(p pair, alone float64) float64 {
		excess := improvement(p.partner-p.lead, math.Sqrt((p.shared-p.sd)*(p.shared-p.sd)+p.own*p.own))
		return alone / math.Sqrt(1+(alone/excess)*(alone/excess))
	},
	// The kriging believer.
	func(p pair, _ float64) float64 { return improvement(p.partner-positive(p.lead), p.own) },
}

// pairUp writes to dst the pairs of lead with its best partners, and returns the very best.
func (o *outcome) pairUp(dst []pair, lead int, rank func(pair, float64) float64) int {
	var top [partnerCount]int
	var gains [partnerCount]float64
	for i, alone := range o.improvements {
		if alone <= gains[partnerCount-1] || i == lead {
			continue
		}
		gain := rank(o.pair(lead, i), alone)
		if n := slices.IndexFunc(gains[:], func(g float64) bool { return gain > g }); n >= 0 {
			copy(gains[n+1:], gains[n:])
			copy(top[n+1:], top[n:])
			gains[n], top[n] = gain, i
		}
	}
	for n, i := range top {
		// The quadrature's share is least when the better point leads.
		if dst[n] = o.pair(lead, i); o.improvements[i] > o.improvements[lead] {
			dst[n] = o.pair(i, lead)
		}
	}
	return top[0]
}

func (o *outcome) pair(lead, i int) pair {
	p := pair{lead: o.leads[lead], sd: o.sds[lead], partner: o.leads[i], known: o.improvements[lead]}
	if u, v := o.slopes[0], o.slopes[1]; p.sd > 0 {
		p.shared = (o.covariance.RawRowView(lead)[i] - u[lead]*u[i] - v[lead]*v[i]) / p.sd
	}
	if left := o.sds[i]*o.sds[i] - p.shared*p.shared; left > 0 {
		p.own = math.Sqrt(left)
	} else {
		p.shared = math.Copysign(o.sds[i], p.shared)
	}
	return p
}

// value is the nested expectation, by the outer rule and an inner rule for each of its nodes.
func (f *firstBatch) value(ctx context.Context, outer rule, inner func(t int) rule) (float64, error) {
	values := make([]float64, len(outer.weights))
	blas.Tiles(len(values), 256, func(from, to int) {
		o := f.newOutcome()
		for t := from; t < to && ctx.Err() == nil; t++ {
			o.observe(outer.x[t], outer.y[t])
			r, best := inner(t), math.Inf(-1)
			for k := range o.pairs {
				p, sum := &o.pairs[k], 0.0
				for i, w := range r.weights {
					sum += w * p.extra(r.x[i], r.y[i])
				}
				best = max(best, p.known+sum)
			}
			values[t] = o.reward + best
		}
	})
	return floats.Dot(outer.weights, values), ctx.Err()
}

var twoStages, _ = measure.New(measure.Spec{
	Variables: []measure.Variable{
		measure.Var("a", measure.Normal(0, 1)), measure.Var("b", measure.Normal(0, 1)),
		measure.Var("x", measure.Normal(0, 1)), measure.Var("y", measure.Normal(0, 1)),
	},
	Outer: []string{"a", "b"},
})

// problem is the same expectation for nkq.Estimate, with an output for each second batch.
func (f *firstBatch) problem() nkq.Problem {
	o, theta, outerRatio := f.newOutcome(), []float64{math.NaN(), 0}, 0.0
	return nkq.Problem{
		Measure: twoStages,
		G: nestquad.VectorFunc(len(o.pairs), func(dst, v []float64) {
			if !slices.Equal(v[:2], theta) {
				copy(theta, v)
				a, b, ratio := tilt(theta)
				o.observe(a, b)
				outerRatio = ratio
			}
			x, y, ratio := tilt(v[2:])
			for k := range o.pairs {
				dst[k] = outerRatio * (o.reward + o.pairs[k].known + ratio*o.pairs[k].extra(x, y))
			}
		}),
		F: nkq.OuterFunc(func(j, _ []float64) float64 { return floats.Max(j) }),
	}
}
