package sur

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/internal/emulator"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/points"
)

// A Probability is the chance that the function is above Level, or not above it if
// Below is set. With noise, that is the function's mean value, not one evaluation of it.
type Probability struct {
	Study
	Level float64 `json:"level"`
	Below bool    `json:"below"`
}

// Failure estimates the probability that g is beyond h's level.
func Failure(ctx context.Context, variables *measure.Joint, g nestquad.Integrand, h Excursion, options Options) (Probability, error) {
	l, err := runLoop(ctx, variables, g, h, options)
	if err != nil {
		return Probability{}, err
	}
	return l.Probability(ctx)
}

// Excursion returns the probability that each row of x, in base coordinates,
// lies in the excursion set. The estimated set is where that passes one half.
func (p Probability) Excursion(x *mat.Dense) []float64 {
	chances := p.Belief.apply(func(f *Field) []float64 { return scores(f, p.Level) }, p.Belief.space.clamp(mat.DenseCopyOf(x)))
	for i, a := range chances {
		chances[i] = normalCDF(float64(senseOf(!p.Below)) * a)
	}
	return chances
}

// Probability reports on the values told so far. The functional must be an Excursion.
func (l *Loop) Probability(ctx context.Context) (Probability, error) {
	h, ok := l.functional.(Excursion)
	if !ok {
		return Probability{}, nestquad.BadInput("the functional %T has no level of failure", l.functional)
	}
	study, err := l.study(ctx)
	if err != nil {
		return Probability{}, err
	}
	p := Probability{study, h.level(), h.side() < 0}
	if p.Estimate, p.Interval, err = probability(ctx, study.Belief, p.Level, h.side()); err != nil {
		return Probability{}, err
	}
	if l.noisy {
		p.Warn("the output is noisy, so this is the probability that its mean passes the level; to count the noise too, make its source a variable")
	}
	if !l.varies() {
		p.WithdrawInterval()
	} else if floats.Max(l.values) <= p.Level || floats.Min(l.values) > p.Level {
		p.Interval = nil
		p.Warn("every value fell on one side of %g (they span %.4g to %.4g), so the estimate is an extrapolation: no interval is given",
			p.Level, floats.Min(l.values), floats.Max(l.values))
	}
	return p, nil
}

// caution multiplies the posterior's standard deviations for intervals. At 1
// they miss the truth far too often on functions with kinks (bench/sur, failure).
const caution = 2

// probability returns the posterior mean of the probability on the wanted side
// of the level, by importance sampling, and an interval from paths of the
// widened posterior.
func probability(ctx context.Context, b *Belief, level float64, wanted sense) (float64, *nestquad.Interval, error) {
	b = b.widened(caution)
	q, side := fitProposal(b, level, 4, 2048)
	var rare, low, high float64
	for _, poolSize := range []int{8192, 32768} {
		const replicates = 8
		var p pool
		means, wideMeans := make([]float64, replicates), make([]float64, replicates)
		for r := range replicates {
			if err := ctx.Err(); err != nil {
				return 0, nil, err
			}
			p = q.sample(b, level, poolSize, points.Split(b.seed, seedDraws, r))
			means[r], wideMeans[r] = floats.Sum(p.masses(side*caution)), floats.Sum(p.masses(side))
		}
		rare = stat.Mean(means, nil)
		below, above := reaches(rare, rareDraws(p.doubtfulSites(b, 768), level, side, stat.Mean(wideMeans, nil)))
		// Importance weights are skewed, so a few replicates understate their error.
		sampling := 1.5 * emulator.StudentFactor(replicates-1) * stat.StdDev(means, nil) / math.Sqrt(replicates)
		low, high = rare-math.Hypot(below, sampling), rare+math.Hypot(above, sampling)
		if sampling < (below+above)/3 { // a larger pool would not narrow the interval
			break
		}
	}
	if side != float64(wanted) {
		rare, low, high = 1-rare, 1-high, 1-low
	}
	unit := func(v float64) float64 { return min(max(v, 0), 1) }
	if !(low < high) {
		return unit(rare), nil, nil
	}
	return unit(rare), &nestquad.Interval{unit(low), unit(high)}, nil
}

// reaches returns how far the interval extends on each side of the estimate.
// Widening also shifts the sorted draws, so it holds 95% of them both where they
// are and when scaled to the estimate.
func reaches(estimate float64, draws []float64) (below, above float64) {
	quantile := func(q float64) float64 { return stat.Quantile(q, stat.Empirical, draws, nil) }
	low, high := quantile(0.025), quantile(0.975)
	if middle := quantile(0.5); middle > estimate/2 {
		low, high = low*min(1, estimate/middle), high*max(1, estimate/middle)
	}
	// A smooth fit also rounds off corners, which errs the same way at each of them.
	const margin = 1.3
	return margin * max(estimate-low, 0), margin * max(high-estimate, 0)
}

// rareDraws returns sorted draws of the probability on one side of the level,
// whose mean is known. The sites supply only the departures from that mean.
func rareDraws(sites *Field, level, side, mean float64) []float64 {
	for i, a := range scores(sites, level) {
		mean -= sites.Weights[i] * normalCDF(side*a)
	}
	paths, draws := sites.draw(1000), make([]float64, 1000)
	for s := range draws {
		draws[s] = mean
		for i, v := range paths.RawRowView(s) {
			if (v > level) == (side > 0) {
				draws[s] += sites.Weights[i]
			}
		}
	}
	slices.Sort(draws)
	return draws
}
