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
		case len(bases) == outerDim:
			p.chart = p.chart.reordered(joint.Names(), joint.OuterNames())
		case p.closedForm():
			outer := span(0, outerDim)
			p.mean, p.paths = p.mean.Marginal(bases, outer), p.paths.Marginal(bases, outer)
		default:
			sampled = append(sampled, k)
		}
	}
	if sampled == nil {
		return j, nil
	}
	s, err := e.nestedSample(ctx, joint, sampled, work, seed)
	if err != nil {
		return nil, err
	}
	fitted, err := Fit(ctx, s, Effort{TrendPoints: trendPoints, KernelPoints: 1024, SearchPoints: 128, Kernels: 2, Creases: true}, nil, seed)
	if err != nil {
		return nil, err
	}
	for i, k := range sampled {
		j.parts[k], j.parts[k].parent = fitted.parts[i], e.parts[k].parent
	}
	return j, nil
}

func (p part) closedForm() bool { return p.chart.with(p.link).closedForm() }

func (c chart) reordered(from, to []string) chart {
	c.columns = slices.Clone(c.columns)
	for i, column := range c.columns {
		c.columns[i] = slices.Index(to, from[column])
	}
	return c
}

// nestedSample integrates the listed parts over the inner variables, at outer
// nodes that each have a scramble of their own.
func (e *Emulator) nestedSample(ctx context.Context, joint *measure.Joint, parts []int, work int, seed uint64) (Sample, error) {
	bases, outerDim := joint.Bases(), joint.OuterDim()
	cost := 80 * len(bases)
	for _, k := range parts {
		cost += e.parts[k].cost()
	}
	for _, info := range joint.Infos() {
		if info.Conditional && slices.Contains([]string{"gamma", "beta", "student"}, info.Law) {
			cost += 1000 // its quantile may be found by iteration
		}
	}
	total := max(work/cost, 1<<13)
	outer := min(64<<min(outerDim, 5), 1<<int(math.Log2(float64(total))*0.6))
	inner := 1 << int(math.Round(math.Log2(float64(total/outer))))

	s := Sample{Bases: bases[:outerDim], Y: mat.NewDense(outer, len(parts), nil), Bounded: e.bounded}
	for range parts {
		s.inherited = append(s.inherited, mat.NewDense(outer, Paths, nil))
	}
	var err error
	for _, spread := range []Spread{FreeSpreadFor(outerDim), {}} {
		s.Base = points.Take(points.NewSobol(outerDim, points.Split(seed, 0)), 0, outer)
		s.Weights = Spread{Strength: spread.Strength}.Apply(s.Base, s.Bases)
		if spread.Free {
			spread = FreeSpreadFor(len(bases) - outerDim)
		}
		err = blas.Try(ctx, outer, func(t int) error {
			means, err := e.integrateInner(ctx, joint, parts, s.Base.RawRowView(t), inner, spread, points.Split(seed, 1, t))
			for i, row := range means {
				s.Y.Set(t, i, row[0])
				s.inherited[i].SetRow(t, row[1:])
			}
			return err
		})
		// Far in the tails, a conditional distribution may get an impossible argument.
		if err == nil {
			break
		}
	}
	if err == nil && Warped(joint, joint.OuterNames()...) {
		s.Values, err = joint.MapOuter(s.Base)
	}
	return s, err
}

// integrateInner returns, for each listed part, its mean over the inner axes at
// the outer base point theta, followed by the draws of that mean's error.
func (e *Emulator) integrateInner(ctx context.Context, joint *measure.Joint, parts []int, theta []float64, count int, spread Spread, seed uint64) ([][]float64, error) {
	bases := joint.Bases()
	innerDim, block := len(bases)-len(theta), min(count, 2048)
	sequence, base := points.NewSobol(innerDim, seed), mat.NewDense(block, len(bases), nil)
	inner := blas.Block(base, 0, len(theta), block, innerDim)
	for i := range block {
		copy(base.RawRowView(i), theta)
	}
	needValues := slices.ContainsFunc(parts, func(k int) bool { return !e.parts[k].chart.isBase() })
	means, total := make([][]float64, len(parts)), 0.0
	for from := 0; from < count; from += block {
		sequence.Fill(inner, from)
		weights := spread.Apply(inner, bases[len(theta):])
		total += floats.Sum(weights)
		values, err := base, ctx.Err()
		if needValues && err == nil {
			values, err = joint.Map(base)
		}
		if err != nil {
			return nil, err
		}
		for i, k := range parts {
			if from == 0 { // errors need far fewer points than the mean
				few := min(block, max(16, count/16))
				paths := e.parts[k].withPaths(blas.Rows(base, 0, few), blas.Rows(values, 0, few))
				means[i] = make([]float64, 1+Paths)
				for b := 1; b <= Paths; b++ {
					means[i][b] = stat.Mean(mat.Col(nil, b, paths), weights[:few])
				}
			}
			means[i][0] += floats.Dot(e.parts[k].at(base, values), weights)
		}
	}
	for _, mean := range means {
		mean[0] /= total
	}
	return means, nil
}
