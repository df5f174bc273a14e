package emulator

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/internal/moments"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/points"
)

// Slopes returns the answer's derivative in each entry of j, for a weighted sample of
// θ, and the standard deviation of the terms that it averages.
type Slopes func(j, theta *mat.Dense, weights []float64) (slopes *mat.Dense, stdDev float64)

// Conditional returns the emulator of J(θ), the expectation of e given joint's
// outer variables. Its points are outer base points, and its values θ.
//
// Where there is no closed form, it runs nested QMC on e, which is cheap, and
// fits J to that. work bounds the kernel values that this computes.
func (e *Emulator) Conditional(ctx context.Context, joint *measure.Joint, slopes Slopes, work int, seed uint64) (*Emulator, error) {
	bases, outerDim := joint.Bases(), joint.OuterDim()
	j := &Emulator{parts: slices.Clone(e.parts), relative: e.relative}
	var sampled []int
	for k := range j.parts {
		switch p := &j.parts[k]; {
		case len(bases) == outerDim:
			*p = p.recharted(func(c *chart) { c.readOuter(joint) })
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
	outer := min(64<<min(outerDim, 5), 1<<int(math.Log2(float64(total))*0.6))
	sample := func(count int) (outerSample, error) { return j.sampleOf(ctx, inner, slopes, outer, count) }
	count := func(thrift int) int { return 1 << int(math.Round(math.Log2(float64(total/thrift/outer)))) }
	thrift := max(1, min(16, total>>14))
	s, err := sample(count(thrift))
	if err == nil && thrift > 1 {
		if excess := s.excessNoise(Precision(work)); excess > 1 {
			s, err = sample(count(max(1, int(float64(thrift)/max(excess, 2)))))
		}
	}
	if err != nil {
		return nil, err
	}
	ownError := s.ownError()
	s.Bounded = e.bounded
	s.inheritNoise(seed)
	effort := Effort{TrendPoints: trendPoints, KernelPoints: 1024, SearchPoints: 128, Kernels: 2}
	if total < 1<<16 {
		effort.KernelPoints, effort.SearchPoints, effort.Kernels = 256, 64, 1
	}
	fitted, err := Fit(ctx, s.Sample, effort, nil, seed)
	if err != nil {
		return nil, err
	}
	for i, k := range sampled {
		if j.parts[k], j.parts[k].parent = fitted.parts[i], e.parts[k].parent; j.parts[k].carrier != nil {
			j.parts[k].carrier.output = sampled[j.parts[k].carrier.output]
		}
	}
	if distinct := discreteLevels(joint, s.theta); distinct > 0 && !slices.ContainsFunc(inner.parts, func(p part) bool { return p.reads(true) }) {
		j.unfitted = newUnfitted(j, inner, total/(4*distinct), true)
	} else if !s.flat && s.effect(fitted.HeldOut) > max(4*s.effect(s.noise)+s.missable(), ownError*float64(outer)) {
		// Enough inner points that their noise, and so the bias, is as small a share.
		count := 16
		for ; 144*count*count < total; count *= 2 {
			if s, err = sample(count); err != nil || s.effect(s.noise) < missedShare {
				break
			}
		}
		j.unfitted = newUnfitted(j, inner, count-1, false)
	}
	return j, err
}

// An outerSample is some parts of J, by inner QMC at each of its points.
type outerSample struct {
	Sample
	theta  *mat.Dense
	noise  *mat.Dense // for each entry of Y, a draw of its error from sampling
	slopes *mat.Dense // of the answer, in each entry of Y, over its terms' standard deviation
	flat   bool       // the answer's terms are all equal
}

// sampleOf samples the parts of e that inner integrates. The rest must be integrated already.
func (e *Emulator) sampleOf(ctx context.Context, inner *innerSampler, slopes Slopes, outer, count int) (outerSample, error) {
	s, err := inner.sample(ctx, outer, count)
	if err != nil {
		return s, err
	}
	whole := mat.NewDense(len(s.Weights), len(e.parts), nil)
	for k, p := range e.parts {
		i := slices.Index(inner.indices, k)
		if i < 0 {
			whole.SetCol(k, p.at(s.Base, s.theta))
			continue
		}
		whole.SetCol(k, mat.Col(nil, i, s.Y))
		s.Relative, s.carriers = append(s.Relative, e.relative[k]), append(s.carriers, -1)
		if p.carrier != nil {
			s.carriers[i] = slices.Index(inner.indices, p.carrier.output)
		}
	}
	derivatives, spread := slopes(e.addParents(whole), s.theta, s.Weights)
	s.slopes, s.flat = blas.Columns(e.partSlopes(derivatives), inner.indices), !(spread > 0)
	if !s.flat {
		s.slopes.Scale(1/spread, s.slopes)
	}
	if slices.Contains(s.Relative, true) {
		s.Sensitivity = s.slopes
	}
	return s, nil
}

// effect is the mean square of what the given changes in Y do to the answer's terms.
func (s outerSample) effect(changes *mat.Dense) float64 {
	return math.Pow(moments.RMS(blas.RowDots(s.slopes, changes), s.Weights), 2)
}

// ownError is the variance that the emulator's own error gives the answer.
func (s outerSample) ownError() float64 {
	var shifts [Paths]float64
	for i, inherited := range s.inherited {
		for t, weight := range s.Weights {
			floats.AddScaled(shifts[:], weight*s.slopes.At(t, i), inherited.RawRowView(t))
		}
	}
	return math.Pow(floats.Norm(shifts[:], 2)/floats.Sum(s.Weights), 2) / Paths
}

// inheritNoise adds half of the measured noise to the inherited errors. The fit's
// residuals show it too, but a few points hold most of it, so they often show too little.
func (s outerSample) inheritNoise(seed uint64) {
	signs := Signs(len(s.Weights), points.Split(seed, 3))
	for i, inherited := range s.inherited {
		for t := range s.Weights {
			floats.AddScaled(inherited.RawRowView(t), s.noise.At(t, i)/2, signs.RawRowView(t))
		}
	}
}

// excessNoise is how many times too large the noise is, once a fit has averaged
// it, beside the emulator's own error or the precision.
func (s outerSample) excessNoise(precision float64) float64 {
	if s.flat { // no point has met what matters
		return math.Inf(1)
	}
	return s.effect(s.noise) / float64(len(s.Weights)) / max(0.01*s.ownError(), precision*precision)
}

// missedShare is the share of the variance of the answer's terms that noise may add
// in nested QMC on the emulator.
const missedShare = 1e-3

// missable is the share that a fit to J may miss before that is the more accurate. A
// Relative J also errs beyond its points, where no residual shows it.
func (s outerSample) missable() float64 {
	if s.Sensitivity != nil {
		return missedShare / 100
	}
	return missedShare / 10
}

// readOuter makes c take θ as its values, where every axis is outer.
func (c *chart) readOuter(joint *measure.Joint) {
	names, outer := joint.Names(), joint.OuterNames()
	if len(names) > len(outer) { // the last of a Dirichlet group
		c.whole = joint
		return
	}
	c.columns = slices.Clone(c.columns)
	for i, column := range c.columns {
		c.columns[i].variable = slices.Index(outer, names[column.variable])
	}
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
