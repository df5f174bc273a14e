package sur

import "gonum.org/v1/gonum/floats"

// LargestVariance is H = max var ξ(x), for learning the whole function.
//
// One observation barely lowers H while a second peak is as high, so a Loop does
// not follow Gains. It evaluates where the point's own variance would fall most,
// and records that fall as the gain.
type LargestVariance struct{}

// Uncertainty implements Functional.
func (LargestVariance) Uncertainty(f *Field) float64 { return floats.Max(f.Variance) }

// Gains implements Criterion. The next variances do not depend on the outcome.
func (h LargestVariance) Gains(sites *Field) GainFunc {
	now := h.Uncertainty(sites)
	return sites.eachCandidate(func(slopes []float64) float64 {
		next := 0.0
		for i, b := range slopes {
			next = max(next, sites.Variance[i]-b*b)
		}
		return now - next
	})
}

func (h LargestVariance) plan(b *Belief) plan {
	p := evenPlan(h, b)
	p.logGains = logarithms(func(candidates *Field) []float64 {
		falls := make([]float64, candidates.Len())
		for c, v := range candidates.Variance {
			slope := v * candidates.precision(c)
			falls[c] = slope * slope
		}
		return falls
	})
	return p
}
