package nkq

import (
	"context"
	"math"
	"slices"

	"github.com/dustin/go-humanize"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/gp"
	"github.com/nestquad/nestquad/internal/emulator"
	"github.com/nestquad/nestquad/points"
)

// A tier is one level of kernel quadrature: N inner nodes at each of T outer ones.
type tier struct{ inner, outer int }

// fewestNodes is the least that a stage needs for its residuals to mean anything.
const fewestNodes = 4

// tiers shares a budget between the stages, in proportion to their dimensions.
func (r *run) tiers(budget int) []tier {
	innerDim := float64(len(r.innerBases()))
	innerFor := func(budget float64) int {
		if innerDim == 0 {
			return 1
		}
		return powerOfTwo(math.Pow(budget, 0.35+0.3*innerDim/float64(len(r.bases))))
	}
	// Each level trades four times the inner nodes for a quarter of the outer
	// ones, and shares a quarter of its evaluations with the level below.
	for above := 2; r.Method == MLKQ && above > 0 && innerDim > 0; above-- {
		size := float64(budget) / (1 + 0.75*float64(above))
		inner := innerFor(size) >> above
		top := int(size) / max(1, inner) >> (2 * above)
		if inner >= 2*fewestNodes && top >= 2*fewestNodes {
			tiers := make([]tier, above+1)
			for l := range tiers {
				tiers[l] = tier{inner << (2 * l), top << (2 * (above - l))}
			}
			return tiers
		}
	}
	inner, outer := r.split(budget, innerFor)
	return []tier{{inner, outer}}
}

// admitNodes refuses stages whose nodes, outputs and error paths alone pass the memory limit.
func (r *run) admitNodes(outer, inner int) error {
	numbers := int64(outer)*int64(r.joint.OuterDim()+(1+emulator.Paths)*r.outputs) + int64(inner)*int64(len(r.bases)+r.outputs+1+emulator.Paths)
	if limit := r.Solver.Memory(); 8*numbers > limit {
		return nestquad.BadInput("%d inner and %d outer nodes need %s, and the memory limit is %s; take fewer, or use nqmc",
			inner, outer, humanize.IBytes(uint64(8*numbers)), humanize.IBytes(uint64(limit)))
	}
	return nil
}

// kernelQuadrature is nested kernel quadrature, on one level or several.
func (r *run) kernelQuadrature(ctx context.Context, budget int) (Result, error) {
	tiers, nodes := r.tiers(budget), r.Points.Nodes
	if err := r.Solver.Admit(max(tiers[0].outer, tiers[len(tiers)-1].inner)); err != nil {
		return Result{}, err
	}
	if err := r.admitNodes(tiers[0].outer, tiers[len(tiers)-1].inner); err != nil {
		return Result{}, err
	}
	if len(tiers) > 1 {
		nodes = r.Points.extensibleNodes
	}
	first, second := r.stages(nodes(r.outerBases(), tiers[0].outer, points.Split(r.Seed, outerStream)))
	levels := make([]*mat.Dense, len(tiers))
	for l, t := range tiers {
		levels[l] = mat.NewDense(t.outer, (1+emulator.Paths)*r.outputs, nil)
	}
	innerNodes := func(t int) *mat.Dense {
		return nodes(first.bases, tiers[len(tiers)-1].inner, points.Split(r.Seed, innerStream, t))
	}
	var err error
	switch {
	case len(first.bases) == 0:
		err = r.sweep(ctx, sweep{second.nodes, tiers[0].inner, nil, func(from int, values *mat.Dense) error {
			means := [3]*mat.Dense{levels[0], mat.NewDense(tiers[0].outer, r.outputs, nil), mat.NewDense(tiers[0].outer, r.outputs, nil)}
			addMeans(means, from, tiers[0].inner, values)
			return nil
		}})
	case r.Independent:
		err = r.sweep(ctx, sweep{second.nodes, tiers[0].inner, innerNodes, func(from int, values *mat.Dense) error {
			return first.independent(ctx, blas.Rows(levels[0], from, from+values.RawMatrix().Rows/tiers[0].inner), values, from, innerNodes)
		}})
	case r.InnerRule != nil:
		if dim := r.InnerRule.Nodes.RawMatrix().Cols; dim != len(first.bases) {
			return Result{}, nestquad.BadInput("the inner rule has %d axes, and the measure %d inner ones", dim, len(first.bases))
		}
		first.description = r.InnerRule.description
		err = r.sweepShared(ctx, first, second.nodes, r.InnerRule.Nodes, tiers, []*Rule{r.InnerRule}, levels)
	default:
		err = r.sweepShared(ctx, first, second.nodes, innerNodes(0), tiers, make([]*Rule, len(tiers)), levels)
	}
	if err != nil {
		return Result{}, err
	}
	return r.report(ctx, first, second, tiers, levels)
}

func (r *run) stages(outerNodes *mat.Dense) (*firstStage, secondStage) {
	outerDim := r.joint.OuterDim()
	first := &firstStage{
		bases: r.innerBases(), solver: r.Solver, seed: points.Split(r.Seed, pathStream),
		search: func(n int) gp.Search { return r.Kernel.search(n, outerDim, len(r.bases)) },
	}
	return first, secondStage{r.outerStage, r.Stage2, func(n int) gp.Search { return r.Kernel.search(n, 0, outerDim) }, r.Solver, outerNodes}
}

// sweepShared fills in levels, the finest first so that the kernel is fitted to
// the most nodes. It makes the rules that are nil.
func (r *run) sweepShared(ctx context.Context, first *firstStage, outer, inner *mat.Dense, tiers []tier, rules []*Rule, levels []*mat.Dense) error {
	done := 0
	for top, tier := range slices.Backward(tiers) {
		count := tier.inner
		err := r.sweep(ctx, sweep{
			outer: blas.Rows(outer, done, tier.outer), count: count,
			inner: func(int) *mat.Dense { return inner },
			take: func(from int, values *mat.Dense) (err error) {
				for l := top; l >= 0; l-- {
					if rules[l] == nil {
						if rules[l], err = first.sharedRule(ctx, tiers[l].inner, inner, values); err != nil {
							return err
						}
					}
					rules[l].apply(blas.Rows(levels[l], done+from, done+from+values.RawMatrix().Rows/count), values)
				}
				return nil
			},
		})
		if err != nil {
			return err
		}
		done = tier.outer
	}
	// The finer levels correct the errors of the coarser ones.
	for _, level := range levels[:len(levels)-1] {
		blas.Block(level, 0, r.outputs, level.RawMatrix().Rows, emulator.Paths*r.outputs).Zero()
	}
	return nil
}

func (r *run) report(ctx context.Context, first *firstStage, second secondStage, tiers []tier, levels []*mat.Dense) (Result, error) {
	result, err := second.finish(ctx, levels)
	if err != nil {
		return Result{}, err
	}
	if len(first.bases) > 0 {
		result.Chose("inner kernel", "%s", first.description)
	}
	for _, t := range tiers {
		result.Chose("nodes", "%d inner × %d outer", t.inner, t.outer)
	}
	if result.Interval != nil && (tiers[0].outer < fewestNodes || tiers[0].inner < fewestNodes && len(first.bases) > 0) {
		result.Interval = nil
		result.Warn("a stage with fewer than %d nodes cannot measure its own error: no interval is given", fewestNodes)
	}
	return result, nil
}
