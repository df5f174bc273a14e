package nkq

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/gp"
	"github.com/nestquad/nestquad/internal/emulator"
	"github.com/nestquad/nestquad/points"
)

// A secondStage integrates over θ, given inner expectations at the outer nodes.
type secondStage struct {
	outerStage
	form   Stage2
	search func(n int) gp.Search
	solver gp.Solver
	nodes  *mat.Dense
}

// finish takes J, with paths, for each level. A level has more inner nodes than
// the one before and covers a shorter prefix of the outer nodes; only the last
// has error paths. The estimate is the first level's, plus each one's change.
func (s secondStage) finish(ctx context.Context, levels []*mat.Dense) (Result, error) {
	if s.form == Paper {
		return s.quadratureOfF(ctx, levels)
	}
	var mean, paths gp.Function
	var first *gp.Design
	for l, level := range levels {
		n := level.RawMatrix().Rows
		change := mat.DenseCopyOf(level)
		if l > 0 {
			change.Sub(change, blas.Rows(levels[l-1], 0, n))
		}
		x, y := blas.Rows(s.nodes, 0, n), emulator.PathBlock(change, 0)
		design, err := s.design(ctx, x, y)
		if err != nil {
			return Result{}, err
		}
		if l == 0 {
			first = design
		}
		posterior, residuals, _, err := design.HoldOut(ctx, y)
		if err != nil {
			return Result{}, err
		}
		residuals.Scale(caution(x), residuals)
		emulator.Perturb(change, residuals, points.Split(s.seed, pathStream, l))
		perturbed, err := design.Condition(ctx, change)
		if err != nil {
			return Result{}, err
		}
		mean, paths = append(mean, posterior.Mean...), append(paths, perturbed.Mean...)
	}
	// More nodes make J more accurate, which earns it a finer integration.
	work := min(max(first.Len()*first.Len()<<8, 1<<24), 1<<31)
	integral, err := s.integrate(ctx, regression{mean, paths}, refinement{precision: 1e-10, work: work, undefined: undefinedLimit})
	if err != nil {
		return Result{}, err
	}
	result := integral.result(integral.uncertainty.halfWidth())
	result.Chose("outer kernel", "%v", first)
	return result, nil
}

func (s secondStage) design(ctx context.Context, x, y *mat.Dense) (*gp.Design, error) {
	prior, err := chooseOn(ctx, x, y, s.search(x.RawMatrix().Rows))
	if err != nil {
		return nil, err
	}
	return gp.NewDesign(ctx, x, prior, s.solver)
}

func (s secondStage) quadratureOfF(ctx context.Context, levels []*mat.Dense) (result Result, err error) {
	theta, err := s.joint.MapOuter(s.nodes)
	if err != nil {
		return result, err
	}
	var below, weights []float64
	variance := 0.0
	for l, level := range levels {
		n := level.RawMatrix().Rows
		values, err := s.applyStrictly(emulator.PathBlock(level, 0), blas.Rows(theta, 0, n))
		if err != nil {
			return result, err
		}
		change := slices.Clone(values)
		if l > 0 {
			floats.Sub(change, below[:n])
		}
		design, err := s.design(ctx, blas.Rows(s.nodes, 0, n), blas.Column(change))
		if err != nil {
			return result, err
		}
		if l == 0 {
			result.Chose("outer kernel", "%v", design)
		}
		rule, err := design.Rule(ctx, s.outerBases())
		if err != nil {
			return result, err
		}
		posterior, residuals, variances, err := design.HoldOut(ctx, blas.Column(change))
		if err != nil {
			return result, err
		}
		result.Estimate += floats.Dot(rule.Weights, change)
		variance += math.Pow(caution(design.Nodes()), 2) * max(rule.Variance*posterior.Amplitudes[0], heldOutVariance(rule, residuals, variances))
		below, weights = values, rule.Weights
	}
	inner := s.propagate(levels[len(levels)-1], blas.Rows(theta, 0, len(weights)), func(values []float64) float64 { return floats.Dot(weights, values) })
	inner.spread = math.Hypot(inner.spread, math.Sqrt(variance))
	if result.Interval = nestquad.Around(result.Estimate, inner.halfWidth()); len(levels) == 1 && floats.Min(below) == floats.Max(below) {
		result.WithdrawInterval()
	}
	return result, nil
}

// heldOutVariance is a rule's error variance by leave-one-out residuals.
func heldOutVariance(rule gp.Rule, residuals *mat.Dense, variances []float64) (sum float64) {
	for i := range variances {
		sum += math.Pow(errorShare(rule, variances, i)*residuals.At(i, 0), 2)
	}
	return sum
}
