package sur

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/nestquad/nestquad/blas"
)

// IAGO is the entropy, in nats, of the site that holds the optimum
// (Villemonteix, Vazquez and Walter 2009).
type IAGO struct{ Maximize bool }

func (IAGO) String() string { return "IAGO" }
func (h IAGO) sense() sense { return senseOf(h.Maximize) }

// Uncertainty implements Functional.
func (h IAGO) Uncertainty(f *Field) float64 {
	shares, winner := make([]float64, f.Len()), floats.MinIdx
	if h.Maximize {
		winner = floats.MaxIdx
	}
	for s := range pathCount {
		shares[winner(f.Paths().RawRowView(s))] += 1.0 / pathCount
	}
	return math.Abs(stat.Entropy(shares)) // never −0
}

// Gains implements Criterion, by conditioning one set of paths on each outcome.
// It returns the mutual information between the outcome and the winning site,
// so that the paths' sampling error cancels.
func (h IAGO) Gains(sites *Field) GainFunc {
	outcomes, weights := outcomeRule(5, 0.7)
	return func(candidates *Field) []float64 {
		f, at := sites.including(candidates)
		gains := make([]float64, len(at))
		blas.Parallel(len(at), func(c int) {
			if f.Variance[at[c]] == 0 {
				return
			}
			shares, overall := h.shares(f, at[c], outcomes), make([]float64, f.Len())
			for k, w := range weights {
				floats.AddScaled(overall, w, shares.RawRowView(k))
				gains[c] -= w * stat.Entropy(shares.RawRowView(k))
			}
			if gains[c] += stat.Entropy(overall); gains[c] < 1e-12 {
				gains[c] = 0
			}
		})
		return gains
	}
}

// shares returns, for each of the ascending outcomes at a site, the share of
// the paths that each site wins.
func (h IAGO) shares(f *Field, site int, outcomes []float64) *mat.Dense {
	shares, slopes := mat.NewDense(len(outcomes), f.Len(), nil), h.sense().of(f.siteSlopes(site))
	heights := make([]float64, f.Len())
	winner := func(k int) (best int) {
		top := math.Inf(-1)
		for i, height := range heights {
			if v := height + slopes[i]*outcomes[k]; v > top {
				best, top = i, v
			}
		}
		return best
	}
	// Each site's value is linear in the outcome, so one that wins at both ends of a range wins throughout.
	var settle func(from, to, first, last int)
	settle = func(from, to, first, last int) {
		if first == last || to == from+1 {
			for k := from; k < to; k++ {
				shares.RawRowView(k)[first] += 1.0 / pathCount
			}
			return
		}
		middle := (from + to) / 2
		between := winner(middle)
		settle(from, middle, first, between)
		settle(middle, to, between, last)
	}
	end := len(outcomes) - 1
	for s, own := range f.pathOutcomes(site) {
		floats.AddScaled(floats.ScaleTo(heights, float64(h.sense()), f.Paths().RawRowView(s)), -own, slopes)
		last := winner(end)
		settle(0, end, winner(0), last)
		shares.RawRowView(end)[last] += 1.0 / pathCount
	}
	return shares
}

// latticeSteps is the resolution to which IAGO places the optimum. A continuous
// place has no finite entropy, and could be refined for ever.
const latticeSteps = 128

func (h IAGO) plan(b *Belief) plan {
	x := h.sense().contenders(b).draw(80)
	x.Apply(func(_, _ int, u float64) float64 { return math.Round(u*latticeSteps) / latticeSteps }, x)
	sites := b.At(distinct(b.space.clamp(x)))
	return plan{sites, blas.Rows(sites.Points, 0, min(sites.Len(), 56)), logarithms(h.Gains(sites)), 0, nil}
}
