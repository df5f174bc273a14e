package emulator

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/points"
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

// An innerSampler integrates some parts of an emulator over the inner variables by QMC.
type innerSampler struct {
	parts      []part
	indices    []int // of the parts in their emulator
	joint      *measure.Joint
	bases      []measure.Base
	needValues bool
	cost       int // of one point
	seed       uint64
}

func newInnerSampler(e *Emulator, joint *measure.Joint, indices []int, seed uint64) *innerSampler {
	s := &innerSampler{indices: indices, joint: joint, bases: joint.Bases(), seed: seed}
	s.cost = 80 * len(s.bases)
	for _, k := range indices {
		// A kernel value costs about one unit more for every four axes.
		s.parts, s.cost = append(s.parts, e.parts[k]), s.cost+e.parts[k].cost()*(4+min(len(s.bases), 16))/6
		s.needValues = s.needValues || !e.parts[k].chart.isBase()
	}
	for _, info := range joint.Infos() {
		if s.needValues && info.Conditional && slices.Contains([]string{"gamma", "beta", "student"}, info.Law) {
			s.cost += 1000 // its quantile may be found by iteration
		}
	}
	return s
}

// sample spends about total/thrift points on outer nodes that each have a scramble
// of their own. It also returns each part's mean squared error from sampling.
func (s *innerSampler) sample(ctx context.Context, total, thrift int) (Sample, []float64, error) {
	outerDim := s.joint.OuterDim()
	outer := min(64<<min(outerDim, 5), 1<<int(math.Log2(float64(total))*0.6))
	inner := 1 << int(math.Round(math.Log2(float64(total/thrift/outer))))
	sample := Sample{Bases: s.bases[:outerDim], Y: mat.NewDense(outer, len(s.parts), nil)}
	sample.Base = points.Take(points.NewSobol(outerDim, points.Split(s.seed, 0)), 0, outer)
	sample.Weights = SpreadFor(outerDim).Apply(sample.Base, sample.Bases)
	for range s.parts {
		sample.inherited = append(sample.inherited, mat.NewDense(outer, Paths, nil))
	}
	squares := mat.NewDense(len(s.parts), outer, nil)
	err := blas.Try(ctx, outer, func(t int) error {
		means, err := s.integrate(sample.Base.RawRowView(t), inner, max(16, inner/16), points.Split(s.seed, 1, t))
		for i, m := range means {
			sample.Y.Set(t, i, m.mean)
			sample.inherited[i].SetRow(t, m.errors[:])
			squares.Set(i, t, (m.mean-m.firstHalf)*(m.mean-m.firstHalf))
		}
		return err
	})
	if err == nil && Warped(s.joint, s.joint.OuterNames()...) {
		sample.Values, err = s.joint.MapOuter(sample.Base)
	}
	noise := make([]float64, len(s.parts))
	for i := range noise {
		noise[i] = stat.Mean(squares.RawRowView(i), sample.Weights)
	}
	return sample, noise, err
}

// An innerMean is one part's mean over the inner axes.
type innerMean struct {
	mean, firstHalf float64
	errors          [Paths]float64 // draws of the emulator's error, averaged likewise
}

// integrate averages over count points, a power of two, at the outer base point
// theta. It averages the error paths over the first few of them.
func (s *innerSampler) integrate(theta []float64, count, few int, seed uint64) ([]innerMean, error) {
	means, err := s.average(theta, count, few, FreeSpreadFor(len(s.bases)-len(theta)), seed)
	if err != nil { // far in the tails, a conditional distribution may get an impossible argument
		return s.average(theta, count, few, Spread{}, seed)
	}
	return means, nil
}

func (s *innerSampler) average(theta []float64, count, few int, spread Spread, seed uint64) (_ []innerMean, err error) {
	innerDim, block := len(s.bases)-len(theta), min(count, 2048)
	sequence, base := points.NewSobol(innerDim, seed), mat.NewDense(block, len(s.bases), nil)
	inner := blas.Block(base, 0, len(theta), block, innerDim)
	for i := range block {
		copy(base.RawRowView(i), theta)
	}
	means, few := make([]innerMean, len(s.parts)), min(few, block)
	var total, halfTotal float64
	for from := 0; from < count; from += block {
		sequence.Fill(inner, from)
		weights, values := spread.Apply(inner, s.bases[len(theta):]), base
		if s.needValues {
			if values, err = s.joint.Map(base); err != nil {
				return nil, err
			}
		}
		half := min(max(count/2-from, 0), block)
		total, halfTotal = total+floats.Sum(weights), halfTotal+floats.Sum(weights[:half])
		for i, p := range s.parts {
			if from == 0 && few > 0 {
				paths := p.withPaths(blas.Rows(base, 0, few), blas.Rows(values, 0, few))
				for k, share := range floats.ScaleTo(make([]float64, few), 1/floats.Sum(weights[:few]), weights[:few]) {
					floats.AddScaled(means[i].errors[:], share, paths.RawRowView(k)[1:])
				}
			}
			y := p.at(base, values)
			means[i].mean += floats.Dot(y, weights)
			means[i].firstHalf += floats.Dot(y[:half], weights[:half])
		}
	}
	for i := range means {
		means[i].mean /= total
		means[i].firstHalf /= halfTotal
	}
	return means, nil
}
