package emulator

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/nestquad/nestquad/measure"
)

// Conditional returns the emulator of J(θ), the expectation of e given joint's
// outer variables. Its points are outer base points, and its values θ.
//
// Where there is no closed form, it runs nested QMC on e, which is cheap, and
// fits J to that. work bounds the kernel values that this computes.
func (e *Emulator) Conditional(ctx context.Context, joint *measure.Joint, work int, seed uint64) (*Emulator, error) {
	bases, outerDim := joint.Bases(), joint.OuterDim()
	j := &Emulator{parts: slices.Clone(e.parts)}
	var sampled []int
	for k := range j.parts {
		switch p := &j.parts[k]; {
		case len(bases) == outerDim && len(joint.Names()) > len(joint.OuterNames()): // the last of a Dirichlet group
			p.chart.whole = joint
		case len(bases) == outerDim:
			p.chart = p.chart.reordered(joint.Names(), joint.OuterNames())
		case p.closedForm():
			p.mean, p.paths = p.mean.Marginal(bases, span(0, outerDim)), p.paths.Marginal(bases, span(0, outerDim))
		default:
			sampled = append(sampled, k)
		}
	}
	if sampled == nil {
		return j, nil
	}
	inner := newInnerSampler(e, joint, sampled, seed)
	total := max(work/inner.cost, 1<<13)
	thrift := max(1, min(16, total>>14))
	s, noise, err := inner.sample(ctx, total, thrift)
	if err == nil && thrift > 1 {
		if excess := s.excessNoise(noise, Precision(work)); excess > 1 {
			s, noise, err = inner.sample(ctx, total, max(1, int(float64(thrift)/max(excess, 2))))
		}
	}
	if err != nil {
		return nil, err
	}
	s.Bounded = e.bounded
	effort := Effort{TrendPoints: trendPoints, KernelPoints: 1024, SearchPoints: 128, Kernels: 2}
	if total < 1<<16 {
		effort.KernelPoints, effort.SearchPoints, effort.Kernels = 256, 64, 1
	}
	fitted, err := Fit(ctx, s, effort, nil, seed)
	if err != nil {
		return nil, err
	}
	missed, noiseShare := false, 0.0
	for i, k := range sampled {
		j.parts[k], j.parts[k].parent = fitted.parts[i], e.parts[k].parent
		squares := mat.Col(nil, i, fitted.HeldOut)
		floats.Mul(squares, squares)
		if variance := stat.PopVariance(mat.Col(nil, i, s.Y), s.Weights); variance > 0 {
			missed = missed || stat.Mean(squares, s.Weights) > 4*noise[i]+missedShare*variance
			noiseShare = max(noiseShare, noise[i]/variance)
		}
	}
	if distinct := discreteLevels(joint, s.Values); distinct > 0 && !slices.ContainsFunc(inner.parts, func(p part) bool { return p.chart.isBase() }) {
		j.unfitted = newUnfitted(j, inner, total/(4*distinct), true)
	} else if missed && outerDim > 1 {
		// Enough inner points that their noise, and so the bias, is as small a share.
		enough := float64(total/len(s.Weights)) * noiseShare / missedShare
		j.unfitted = newUnfitted(j, inner, int(min(enough, math.Sqrt(float64(total))/12)), false)
	}
	return j, nil
}

// usualWork, at 1,024 evaluations, takes about a third of the time that auto allows itself.
const usualWork = 5 << 26

// Work is how many kernel values an analysis of n evaluations may compute.
func Work(n int) int { return int(usualWork * math.Sqrt(max(float64(n), 256)/1024)) }

// Precision is the error, as a share of a quantity's standard deviation, below
// which an analysis with the given work stops refining. It falls as 1/n.
func Precision(work int) float64 { return 3e-7 * math.Pow(usualWork/float64(work), 2) }

// excessNoise is how many times too large the noise of a sample of J is, once a
// fit has averaged it, beside the emulator's own error or the precision.
func (s Sample) excessNoise(noise []float64, precision float64) (excess float64) {
	for i, inherited := range s.inherited {
		own := 0.0
		for b := range Paths {
			mean := stat.Mean(mat.Col(nil, b, inherited), s.Weights)
			own += mean * mean / Paths
		}
		if allowed := max(0.01*own, precision*precision*stat.PopVariance(mat.Col(nil, i, s.Y), s.Weights)); noise[i] > 0 {
			excess = max(excess, noise[i]/float64(len(s.Weights))/allowed)
		}
	}
	return excess
}

// missedShare is the share of J's variance that its fit may miss before running
// nested QMC on the emulator becomes the more accurate.
const missedShare = 1e-3

func (p part) closedForm() bool { return p.chart.with(p.link).closedForm() }

func (c chart) reordered(from, to []string) chart {
	c.columns = slices.Clone(c.columns)
	for i, column := range c.columns {
		c.columns[i] = slices.Index(to, from[column])
	}
	return c
}

// discreteLevels counts the distinct rows of theta if θ is discrete and has few
// values. Otherwise it returns 0.
func discreteLevels(joint *measure.Joint, theta *mat.Dense) int {
	for _, info := range joint.Infos() {
		if info.Axis < joint.OuterDim() && (!info.Discrete || info.Correlated) {
			return 0
		}
	}
	seen := map[uint64]bool{}
	for i := range theta.RawMatrix().Rows {
		seen[hashOf(0, theta.RawRowView(i))] = true
	}
	if 2*len(seen) > theta.RawMatrix().Rows {
		return 0
	}
	return len(seen)
}
