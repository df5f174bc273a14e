package nkq

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/internal/emulator"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/points"
	"github.com/nestquad/nestquad/quad"
)

// A SteinProblem is a nested expectation whose inner density p(x | θ) is known
// only up to a constant, as a posterior is.
type SteinProblem struct {
	Outer *measure.Joint // all of its variables are θ
	// Sample returns n draws of x given theta, in the order of their chain, and
	// the gradient of log p(x | θ) in x at each. It is called from one goroutine.
	Sample func(ctx context.Context, theta []float64, n int, seed uint64) (draws, scores *mat.Dense, err error)
	G      nestquad.Integrand // its variables are θ, then x
	F      Outer              // nil is the identity, for a G with one output
	Stein  quad.SteinOptions
}

// EstimateStein is nested kernel quadrature with quad.Stein as its first stage.
// Of the options it reads Budget, Inner, Outer, Points, Stage2, Statistic,
// Solver, Seed and Progress, and Kernel for the second stage.
func EstimateStein(ctx context.Context, p SteinProblem, o Options) (Result, error) {
	if p.Outer == nil || p.Sample == nil {
		return Result{}, nestquad.BadInput("a Stein problem needs an Outer measure and a Sample function")
	}
	joint, err := p.Outer.WithOuter(p.Outer.Names()...)
	if err != nil {
		return Result{}, err
	}
	o.Method, o.Tolerance, o.InnerRule = NKQ, nestquad.Tolerance{}, nil
	r, err := newRun(Problem{joint, p.G, p.F}, o)
	if err != nil {
		return Result{}, err
	}
	var size tier
	size.inner, size.outer = r.split(r.Budget, func(budget float64) int { return powerOfTwo(math.Pow(budget, 0.6)) })
	first, second := r.stages(r.Points.Nodes(r.outerBases(), size.outer, points.Split(r.Seed, outerStream)))
	theta, err := joint.MapOuter(second.nodes)
	if err != nil {
		return Result{}, err
	}
	level, errs := mat.NewDense(size.outer, (1+emulator.Paths)*r.outputs, nil), mat.NewDense(size.outer, r.outputs, nil)
	var warnings []string
	for t := range size.outer {
		inner, err := p.inner(ctx, r, mat.Row(nil, t, theta), size.inner, points.Split(r.Seed, innerStream, t))
		if err != nil {
			return Result{}, fmt.Errorf("at %s: %w", nestquad.DescribePoint(joint.Names(), theta.RawRowView(t)), err)
		}
		for k, j := range inner {
			if level.Set(t, k, j.Estimate); j.Interval != nil {
				errs.Set(t, k, j.Interval.HalfWidth()/2)
			}
			warnings = append(warnings, j.Warnings...)
		}
	}
	// Each chain errs on its own, and a part of that is a bias that all of them share.
	emulator.Perturb(level, errs, points.Split(r.Seed, pathStream))
	errs.Scale(sharedSteinError, errs)
	for t := range size.outer {
		emulator.Perturb(blas.Rows(level, t, t+1), blas.Rows(errs, t, t+1), r.Seed)
	}
	result, err := r.report(ctx, first, second, []tier{size}, []*mat.Dense{level})
	if err != nil {
		return Result{}, err
	}
	result.Chose("inner stage", "stein control functionals")
	result.Method, result.Evaluations, result.Seed, result.Status = NKQ.String(), r.g.Used(), r.Seed, nestquad.StatusBudget
	if warnings != nil {
		result.Warn("the inner stage gave %d warnings; the first: %s", len(warnings), warnings[0])
	}
	r.g.Qualify(&result.Result)
	return result, nil
}

const sharedSteinError = 0.5

func (p SteinProblem) inner(ctx context.Context, r *run, theta []float64, n int, seed uint64) ([]quad.Reweighting, error) {
	draws, scores, err := p.Sample(ctx, theta, n, seed)
	if err != nil {
		return nil, err
	}
	if draws == nil || draws.RawMatrix().Rows != n {
		return nil, nestquad.BadInput("Sample must return the %d draws that it is asked for", n)
	}
	variables := mat.NewDense(n, len(theta)+draws.RawMatrix().Cols, nil)
	for i := range n {
		copy(variables.RawRowView(i), theta)
		copy(variables.RawRowView(i)[len(theta):], draws.RawRowView(i))
	}
	values, err := r.g.Evaluate(ctx, variables)
	if err != nil {
		return nil, err
	}
	return quad.Stein(ctx, draws, scores, values, p.Stein)
}
