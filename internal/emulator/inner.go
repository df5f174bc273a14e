package emulator

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/points"
)

// An innerSampler integrates some parts of an emulator over the inner variables by QMC.
type innerSampler struct {
	parts      []part
	indices    []int // of the parts in their emulator
	joint      *measure.Joint
	bases      []measure.Base
	needValues bool
	mirror     mirror
	cost       int // of one point
	seed       uint64
}

func newInnerSampler(e *Emulator, joint *measure.Joint, indices []int, seed uint64) *innerSampler {
	s := &innerSampler{indices: indices, joint: joint, bases: joint.Bases(), seed: seed}
	s.cost = 80 * len(s.bases)
	for _, k := range indices {
		// A kernel value costs about one unit more for every four axes.
		s.parts, s.cost = append(s.parts, e.parts[k]), s.cost+e.parts[k].cost()*(4+min(len(s.bases), 16))/6
		s.needValues = s.needValues || e.parts[k].reads(false)
	}
	for _, info := range joint.Infos() {
		if s.needValues && info.Conditional && slices.Contains([]string{"gamma", "beta", "student"}, info.Law) {
			s.cost += 1000 // its quantile may be found by iteration
		}
	}
	s.mirror = s.newMirror()
	return s
}

// sample integrates at outer nodes that each have a scramble of their own, with
// inner points, a power of two.
func (s *innerSampler) sample(ctx context.Context, outer, inner int) (outerSample, error) {
	outerDim := s.joint.OuterDim()
	sample := outerSample{
		Bases: s.bases[:outerDim], Y: mat.NewDense(outer, len(s.parts), nil), noise: mat.NewDense(outer, len(s.parts), nil),
		Base: points.Take(points.NewSobol(outerDim, points.Split(s.seed, 0)), 0, outer),
	}
	sample.Weights = SpreadFor(outerDim).Apply(sample.Base, sample.Bases)
	for range s.parts {
		sample.inherited = append(sample.inherited, mat.NewDense(outer, Paths, nil))
	}
	err := blas.Try(ctx, outer, func(t int) error {
		means, err := s.integrate(sample.Base.RawRowView(t), inner, max(16, inner/16), points.Split(s.seed, 1, t))
		for i, m := range means {
			sample.Y.Set(t, i, m.mean)
			sample.inherited[i].SetRow(t, m.errors[:])
			sample.noise.Set(t, i, m.mean-m.firstHalf)
		}
		return err
	})
	if err != nil {
		return sample, err
	}
	if sample.theta, err = s.joint.MapOuter(sample.Base); Warped(s.joint, s.joint.OuterNames()...) {
		sample.Values = sample.theta
	}
	return sample, err
}

// An innerMean is one part's mean over the inner axes.
type innerMean struct {
	mean, firstHalf float64
	errors          [Paths]float64 // draws of the emulator's error, averaged likewise
}

// integrate averages over count points, a power of two, at the outer base point
// theta. It averages the error paths over the first few of them.
func (s *innerSampler) integrate(theta []float64, count, few int, seed uint64) (means []innerMean, err error) {
	spread := FreeSpreadFor(len(s.bases) - len(theta))
	if s.mirror.dominant {
		spread.Only = s.mirror.axes[0] - len(theta) + 1
	}
	err = spread.OrNone(func(spread Spread) (err error) {
		means, err = s.average(theta, count, few, spread, seed)
		return err
	})
	return means, err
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
		s.mirror.reflect(base)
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
