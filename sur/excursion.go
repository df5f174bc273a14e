package sur

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/nestquad/nestquad/blas"
)

// An Excursion is a Functional for the probability that the function is above a
// level, or at most that level if Below is set: ProbabilityVariance or Misclassification.
type Excursion interface {
	Criterion
	level() float64
	side() sense // 1 for above the level, −1 for below
}

// certainScore is the normal score beyond which a site's side of the level is certain.
const certainScore = 30

// scores returns a = (mean − level)/sd, so that Φ(a) is the probability that ξ
// is above the level.
func scores(f *Field, level float64) []float64 {
	a := f.deviations()
	for i, sd := range a {
		switch lead := f.Mean[i] - level; {
		case math.Abs(lead) < certainScore*sd:
			a[i] = lead / sd
		case lead > 0:
			a[i] = certainScore
		default:
			a[i] = -certainScore
		}
	}
	return a
}

// doubt is p(1 − p) at the score a.
func doubt(a float64) float64 {
	if math.Abs(a) == certainScore {
		return 0
	}
	p := normalCDF(-math.Abs(a))
	return p * (1 - p)
}

// doubtful lists the sites that have weight and may lie on either side.
func doubtful(f *Field, a []float64) (sites []int) {
	for i := range a {
		if math.Abs(a[i]) < certainScore && f.Weights[i] != 0 {
			sites = append(sites, i)
		}
	}
	return sites
}

// Misclassification is H = ∫ p(1 − p), where p(x) is the probability that ξ(x)
// is above Level. It suits a search for the excursion set itself.
type Misclassification struct {
	Level float64
	Below bool
}

func (Misclassification) String() string        { return "misclassification" }
func (h Misclassification) level() float64      { return h.Level }
func (h Misclassification) side() sense         { return senseOf(!h.Below) }
func (h Misclassification) plan(b *Belief) plan { return excursionPlan(h, b) }

// Uncertainty implements Functional.
func (h Misclassification) Uncertainty(f *Field) (sum float64) {
	for i, a := range scores(f, h.Level) {
		sum += f.Weights[i] * doubt(a)
	}
	return sum
}

// Gains implements Criterion. The gain at a site is the variance of its next p,
// Φ₂(a, a; b²/σ²) − Φ(a)² (Chevalier and others 2014).
func (h Misclassification) Gains(sites *Field) GainFunc {
	a := scores(sites, h.Level)
	open := doubtful(sites, a)
	return sites.eachCandidate(func(slopes []float64) float64 {
		var sum orthantSum
		for _, i := range open {
			sum.add(sites.Weights[i], a[i], a[i], slopes[i]*slopes[i]/sites.Variance[i])
		}
		return sum.total()
	})
}

// ProbabilityVariance is H = var ∫ 1{ξ > Level}: the posterior variance of the
// probability of failure.
type ProbabilityVariance struct {
	Level float64
	Below bool
}

func (ProbabilityVariance) String() string        { return "variance of the probability" }
func (h ProbabilityVariance) level() float64      { return h.Level }
func (h ProbabilityVariance) side() sense         { return senseOf(!h.Below) }
func (h ProbabilityVariance) plan(b *Belief) plan { return excursionPlan(h, b) }

// Uncertainty implements Functional.
func (h ProbabilityVariance) Uncertainty(f *Field) float64 {
	a, sds := scores(f, h.Level), f.deviations()
	open := doubtful(f, a)
	rows := make([]float64, len(open))
	blas.Tiles(len(open), 64, func(from, to int) {
		for k := from; k < to; k++ {
			var sum orthantSum
			i := open[k]
			covariances := f.Covariance().RawRowView(i)
			for _, j := range open[:k] {
				sum.add(2*f.Weights[j], a[i], a[j], covariances[j]/(sds[i]*sds[j]))
			}
			rows[k] = f.Weights[i] * (sum.total() + f.Weights[i]*doubt(a[i]))
		}
	})
	return max(floats.Sum(rows), 0)
}

// mehlerTerms is where the series in ProbabilityVariance.Gains is cut.
const mehlerTerms = 96

// Gains implements Criterion. The gain is the variance of the next estimate,
// Σᵢⱼ wᵢwⱼ·(Φ₂(aᵢ, aⱼ; rᵢrⱼ) − Φ(aᵢ)Φ(aⱼ)) with r = b/σ. Mehler's expansion of
// Φ₂ separates i from j, so the cost is linear in the sites:
//
//	Σₖ (Σᵢ wᵢ·rᵢᵏ·φ(aᵢ)·Heₖ₋₁(aᵢ)/√k!)².
func (h ProbabilityVariance) Gains(sites *Field) GainFunc {
	a, sds := scores(sites, h.Level), sites.deviations()
	open := doubtful(sites, a)
	coefficients := make([][mehlerTerms]float64, len(open))
	for n, i := range open {
		previous, hermite := 0.0, sites.Weights[i]*normalDensity(a[i])
		for k := range mehlerTerms {
			root := math.Sqrt(float64(k + 1))
			coefficients[n][k] = hermite / root
			previous, hermite = hermite, (a[i]*hermite-math.Sqrt(float64(k))*previous)/root
		}
	}
	return sites.eachCandidate(func(slopes []float64) float64 {
		var terms [mehlerTerms]float64
		var slow orthantSum // sites whose series has not died away get their own term exactly
		counted := 0.0
		for n, i := range open {
			r := slopes[i] / sds[i]
			k, power, own := 0, r, 0.0
			for ; k < mehlerTerms && math.Abs(power) > 1e-7; k++ {
				term := coefficients[n][k] * power
				terms[k] += term
				own += term * term
				power *= r
			}
			if math.Abs(power) > 1e-3 {
				slow.add(sites.Weights[i]*sites.Weights[i], a[i], a[i], r*r)
				counted += own
			}
		}
		return max(floats.Dot(terms[:], terms[:])+slow.total()-counted, 0)
	})
}
