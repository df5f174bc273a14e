package nkq

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/internal/emulator"
	"github.com/nestquad/nestquad/measure"
)

// Samples are evaluations of g that the caller already has, at points of a base
// measure. For variables that are U(0,1) or N(0,1) those are the values
// themselves; for others, their probabilities or normal scores.
type Samples struct {
	Measure *measure.Joint
	Outer   *mat.Dense // T outer nodes
	// Inner holds one matrix of N nodes, shared by every outer node, or T of them.
	Inner []*mat.Dense
	// Values has a column for each output, and row t·N + n for inner node n of outer node t.
	Values *mat.Dense
}

// FromSamples is nested kernel quadrature on existing samples. Of the options it
// reads Stage2, Kernel, Solver, Statistic and Seed. f may be nil as in a Problem.
func FromSamples(ctx context.Context, s Samples, f Outer, o Options) (Result, error) {
	if err := s.check(); err != nil {
		return Result{}, err
	}
	size := tier{s.Inner[0].RawMatrix().Rows, s.Outer.RawMatrix().Rows}
	r, err := newRun(Problem{s.Measure, nestquad.VectorFunc(s.Values.RawMatrix().Cols, nil), f}, Options{
		Method: NKQ, Inner: size.inner, Outer: size.outer,
		Stage2: o.Stage2, Kernel: o.Kernel, Solver: o.Solver, Statistic: o.Statistic, Seed: o.Seed,
	})
	if err != nil {
		return Result{}, err
	}
	first, second := r.stages(s.Outer)
	level := mat.NewDense(size.outer, (1+emulator.Paths)*r.outputs, nil)
	if len(s.Inner) > 1 {
		err = first.independent(ctx, level, s.Values, 0, func(t int) *mat.Dense { return s.Inner[t] })
	} else {
		var rule *Rule
		if rule, err = first.sharedRule(ctx, size.inner, s.Inner[0], s.Values); err == nil {
			rule.apply(level, s.Values)
		}
	}
	if err != nil {
		return Result{}, err
	}
	result, err := r.report(ctx, first, second, []tier{size}, []*mat.Dense{level})
	if err != nil {
		return Result{}, err
	}
	result.Method, result.Evaluations, result.Seed, result.Status = NKQ.String(), r.Budget, r.Seed, nestquad.StatusData
	if rows := s.Values.RawMatrix().Rows; result.Interval != nil && mat.Equal(blas.Rows(s.Values, 1, rows), blas.Rows(s.Values, 0, rows-1)) {
		result.WithdrawInterval()
	}
	return result, nil
}

func (s Samples) check() error {
	if s.Measure == nil || s.Outer == nil || len(s.Inner) == 0 || slices.Contains(s.Inner, nil) || s.Values == nil {
		return nestquad.BadInput("samples need a Measure, Outer and Inner nodes, and Values")
	}
	outer, outerDim := s.Outer.Dims()
	inner, innerDim := s.Inner[0].RawMatrix().Rows, len(s.Measure.Bases())-s.Measure.OuterDim()
	if outerDim != s.Measure.OuterDim() {
		return nestquad.BadInput("the outer nodes have %d columns, and the measure %d outer axes", outerDim, s.Measure.OuterDim())
	}
	if len(s.Inner) != 1 && len(s.Inner) != outer {
		return nestquad.BadInput("got %d sets of inner nodes for %d outer nodes; give one, or one for each", len(s.Inner), outer)
	}
	for t, nodes := range s.Inner {
		if rows, cols := nodes.Dims(); rows != inner || cols != innerDim {
			return nestquad.BadInput("inner set %d is %d × %d; each must be %d × %d", t, rows, cols, inner, innerDim)
		}
	}
	if rows := s.Values.RawMatrix().Rows; rows != inner*outer {
		return nestquad.BadInput("got %d rows of values for %d inner × %d outer nodes", rows, inner, outer)
	}
	for i := range inner * outer {
		if slices.ContainsFunc(s.Values.RawRowView(i), func(v float64) bool { return !finite(v) }) {
			return nestquad.BadInput("row %d of the values is %v; each must be finite", i, s.Values.RawRowView(i))
		}
	}
	return nil
}
