package sur

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nestquad/nestquad/blas"
)

// An Optimizer is a Functional that seeks an optimum: ExpectedImprovement,
// KnowledgeGradient, IAGO or LookAhead. It searches the box of the uniform
// variables. Any others are drawn afresh for each evaluation, so that the
// objective is the mean over them.
type Optimizer interface {
	Functional
	sense() sense
}

// A sense turns either goal into a maximum: it is 1 or −1.
type sense float64

func senseOf(maximize bool) sense {
	if maximize {
		return 1
	}
	return -1
}

func (s sense) of(values []float64) []float64 {
	return floats.ScaleTo(make([]float64, len(values)), float64(s), values)
}

// expectedBest is E max ξ over the sites, from the paths.
func (s sense) expectedBest(f *Field) float64 {
	extreme, sum := floats.Max, 0.0
	if s < 0 {
		extreme = floats.Min
	}
	for k := range pathCount {
		sum += extreme(f.Paths().RawRowView(k))
	}
	return float64(s) * sum / pathCount
}

// incumbent is the best mean at an observed site, or at any site if none is observed.
func (s sense) incumbent(f *Field) float64 {
	best, anyObserved := math.Inf(-1), slices.Contains(f.Observed, true)
	for i, m := range f.Mean {
		if f.Observed[i] || !anyObserved {
			best = max(best, float64(s)*m)
		}
	}
	return best
}

// ExpectedImprovement is H = E max ξ − max observed, for an optimum without
// noise (Jones, Schonlau and Welch 1998). With noise its formula is a heuristic,
// in which the best mean at an observed site stands for the best value.
type ExpectedImprovement struct{ Maximize bool }

func (ExpectedImprovement) String() string { return "expected improvement" }
func (h ExpectedImprovement) sense() sense { return senseOf(h.Maximize) }

// Uncertainty implements Functional.
func (h ExpectedImprovement) Uncertainty(f *Field) float64 {
	return max(h.sense().expectedBest(f)-h.sense().incumbent(f), 0)
}

// Gains implements Criterion.
func (h ExpectedImprovement) Gains(sites *Field) GainFunc {
	return h.sense().over(h.sense().incumbent(sites), improvement)
}

// over applies formula to each candidate's lead over best and its standard deviation.
func (s sense) over(best float64, formula func(lead, sd float64) float64) GainFunc {
	return func(candidates *Field) []float64 {
		gains := candidates.deviations()
		for c, sd := range gains {
			lead := float64(s)*candidates.Mean[c] - best
			if sd == 0 && lead < 1e-12*math.Abs(best) { // rounding, at a repeat of the best point
				lead = min(lead, 0)
			}
			gains[c] = formula(lead, sd)
		}
		return gains
	}
}

func (h ExpectedImprovement) plan(b *Belief) plan {
	c := h.sense().contenders(b)
	sites := b.At(c.draw(128))
	return plan{sites, c.pool, h.sense().over(h.sense().incumbent(sites), logImprovement), 5, c.scores}
}

// KnowledgeGradient is H = E max ξ − max E ξ, for an optimum under noise
// (Frazier, Powell and Dayanik 2009). The candidate counts as one of the sites.
type KnowledgeGradient struct{ Maximize bool }

func (KnowledgeGradient) String() string { return "knowledge gradient" }
func (h KnowledgeGradient) sense() sense { return senseOf(h.Maximize) }

// Uncertainty implements Functional.
func (h KnowledgeGradient) Uncertainty(f *Field) float64 {
	return max(h.sense().expectedBest(f)-floats.Max(h.sense().of(f.Mean)), 0)
}

// Gains implements Criterion. The next means are lines in the outcome, and the
// gain is a sum over the corners of their upper envelope.
func (h KnowledgeGradient) Gains(sites *Field) GainFunc {
	means := h.sense().of(sites.Mean)
	return func(candidates *Field) []float64 {
		slopes, gains := sites.Slopes(candidates), make([]float64, candidates.Len())
		lines := make([]line, len(means)+1)
		for c := range gains {
			for i, b := range slopes.RawRowView(c) {
				lines[i] = line{means[i], b}
			}
			lines[len(means)] = line{float64(h.sense()) * candidates.Mean[c], candidates.Variance[c] * candidates.precision(c)}
			gains[c] = envelopeGain(lines)
		}
		return gains
	}
}

func (h KnowledgeGradient) plan(b *Belief) plan {
	c := h.sense().contenders(b)
	sites := b.At(c.draw(256))
	return plan{sites, blas.Stack(sites.Points, c.global(128)), logarithms(h.Gains(sites)), 3, nil}
}

type line struct{ height, slope float64 }

// envelopeGain is E max_i line_i(Z) − max_i line_i(0). It overwrites lines.
func envelopeGain(lines []line) float64 {
	left, right := lines[0], lines[0]
	for _, l := range lines {
		if l.slope < left.slope || l.slope == left.slope && l.height > left.height {
			left = l
		}
		if l.slope > right.slope || l.slope == right.slope && l.height > right.height {
			right = l
		}
	}
	return cornerGains(left, right, lines)
}

// cornerGains sums the corners between two lines of the envelope, by Quickhull:
// only lines that pass above the crossing of the two can lie between them.
func cornerGains(left, right line, lines []line) float64 {
	turn := right.slope - left.slope
	if !(turn > 0) {
		return 0
	}
	z := (left.height - right.height) / turn
	above, top, highest := lines[:0], left, 0.0
	for _, l := range lines {
		if rise := l.height - left.height + (l.slope-left.slope)*z; rise > 0 && l.slope > left.slope && l.slope < right.slope {
			if above = append(above, l); rise > highest {
				top, highest = l, rise
			}
		}
	}
	if len(above) == 0 {
		return improvement(-math.Abs(left.height-right.height), turn)
	}
	flatter := 0
	for i, l := range above {
		if l.slope < top.slope {
			above[i], above[flatter] = above[flatter], l
			flatter++
		}
	}
	return cornerGains(left, top, above[:flatter]) + cornerGains(top, right, above[flatter:])
}
