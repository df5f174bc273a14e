package sur

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/internal/minimize"
	"github.com/nestquad/nestquad/kernels"
	"github.com/nestquad/nestquad/points"
)

// A plan says where one step measures H, and how it looks for the best point.
type plan struct {
	sites      *Field
	candidates *mat.Dense
	logGains   GainFunc
	climbs     int       // how many of the best candidates to improve by gradient ascent
	scores     []float64 // the candidates' logGains, if they are known already
}

// A planner is a Functional that knows where its uncertainty lies.
type planner interface{ plan(b *Belief) plan }

// The labels that split a Belief's seed.
const (
	seedSites = iota
	seedPool
	seedClouds
	seedDraws
	seedQuadrature
)

// siteCount is the number of sites for a Functional that does not choose its own.
const siteCount = 256

func planFor(h Functional, b *Belief) plan {
	if p, ok := h.(planner); ok {
		return p.plan(b)
	}
	return evenPlan(h, b)
}

// evenPlan takes a sample of the variables as candidates, and as sites with the nodes.
func evenPlan(h Functional, b *Belief) plan {
	sample := b.space.sample(siteCount, points.Split(b.seed, seedSites))
	p := plan{sites: b.At(blas.Stack(sample, b.Nodes())), candidates: sample}
	for i := range p.sites.Weights {
		if p.sites.Weights[i] = 0; i < siteCount {
			p.sites.Weights[i] = 1.0 / siteCount
		}
	}
	p.logGains = logarithms(criterionOf(h).Gains(p.sites))
	if _, fast := h.(Criterion); fast {
		p.climbs = 2
	}
	return p
}

// search returns the best points that the plan finds, best first, and their log gains.
func (p plan) search(ctx context.Context, b *Belief) (*mat.Dense, []float64) {
	score := func(x *mat.Dense) []float64 { return b.apply(p.logGains, x) }
	if p.scores == nil {
		p.scores = score(p.candidates)
	}
	return b.maximise(ctx, score, p.candidates, p.scores, p.climbs)
}

// maximise climbs score from the best few candidates that lie apart. It returns
// the summits, highest first, or the best candidate if there are no climbs.
func (b *Belief) maximise(ctx context.Context, score func(*mat.Dense) []float64, candidates *mat.Dense, scores []float64, climbs int) (*mat.Dense, []float64) {
	starts := b.apart(candidates, descending(scores), max(climbs, 1))
	summits, heights := blas.Pick(candidates, starts), pick(scores, starts)
	if climbs > 0 {
		blas.Parallel(len(starts), func(k int) { heights[k] = b.climb(ctx, score, summits.RawRowView(k)) })
	}
	order := descending(heights)
	return blas.Pick(summits, order), pick(heights, order)
}

// descending returns the indices of values from the largest down, with NaN last.
func descending(values []float64) []int {
	order := make([]int, len(values))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Or(cmp.Compare(values[j], values[i]), i-j) })
	return order
}

// apart returns the first count rows of x, in the given order, that are not
// close to one before them.
func (b *Belief) apart(x *mat.Dense, order []int, count int) []int {
	scales := b.scales()
	var kept []int
	for _, i := range order {
		if len(kept) == count {
			break
		}
		if !slices.ContainsFunc(kept, func(k int) bool { return scaledDistance(x.RawRowView(i), x.RawRowView(k), scales) < 0.3 }) {
			kept = append(kept, i)
		}
	}
	return kept
}

func scaledDistance(x, y, scales []float64) float64 {
	sum := 0.0
	for a, scale := range scales {
		sum += (x[a] - y[a]) * (x[a] - y[a]) / (scale * scale)
	}
	return math.Sqrt(sum)
}

// scales returns, for each axis, a distance over which the posterior changes.
func (b *Belief) scales() []float64 {
	product, known := b.posterior.Design.Prior().Kernel.(kernels.Product)
	scales := make([]float64, b.space.dim())
	for a := range scales {
		if scales[a] = b.space.width(a) / 2; known {
			scales[a] = min(scales[a], product.Lengthscales[a])
		}
	}
	return scales
}

// climb moves x uphill and returns the score there. The gradient comes from
// central differences, all in one batch.
func (b *Belief) climb(ctx context.Context, score func(*mat.Dense) []float64, x []float64) float64 {
	const step = 1e-4 // wide enough to ride over the rounding in small variances
	dim, scales := len(x), b.scales()
	inScales := func(v []float64) []float64 { return floats.DivTo(make([]float64, dim), v, scales) }
	probes, u := mat.NewDense(2*dim+1, dim, nil), inScales(x)
	depth := minimize.Problem{
		Func: func(gradient, u []float64) float64 {
			for i := range 2*dim + 1 {
				floats.MulTo(probes.RawRowView(i), u, scales)
			}
			for a, scale := range scales {
				probes.RawRowView(2 * a)[a] += step * scale
				probes.RawRowView(2*a + 1)[a] -= step * scale
			}
			scores := score(b.space.clamp(probes))
			for a, scale := range scales {
				gradient[a] = (scores[2*a+1] - scores[2*a]) * scale / (probes.At(2*a, a) - probes.At(2*a+1, a))
				if math.IsNaN(gradient[a]) || math.IsInf(gradient[a], 0) || ctx.Err() != nil {
					gradient[a] = 0
				}
			}
			return -scores[2*dim]
		},
		Lower: inScales(b.space.lower), Upper: inScales(b.space.upper), MaxStep: 0.2, Tolerance: 2e-3, MaxCalls: 20 + 2*dim,
	}.Run(u)
	b.space.clamp(asRow(floats.MulTo(x, u, scales)))
	return -depth
}

// emptiest returns a point far from every node, for when no point gains anything.
func (b *Belief) emptiest() []float64 {
	pool, widths := b.space.spread(0, siteCount, points.Split(b.seed, seedPool)), make([]float64, b.space.dim())
	for a := range widths {
		widths[a] = b.space.width(a)
	}
	gaps := slices.Repeat([]float64{math.Inf(1)}, siteCount)
	for i := range gaps {
		for k := range b.values {
			gaps[i] = min(gaps[i], scaledDistance(pool.RawRowView(i), b.Nodes().RawRowView(k), widths))
		}
	}
	return pool.RawRowView(floats.MaxIdx(gaps))
}
