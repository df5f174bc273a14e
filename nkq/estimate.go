package nkq

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/internal/counter"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/points"
)

// A Result is an estimate with, for the methods that fit one, the function J.
type Result struct {
	nestquad.Result
	J *Surface `json:"-"`
}

// Estimate estimates the nested expectation p. It is safe to call from many
// goroutines, and the same options give the same result.
func Estimate(ctx context.Context, p Problem, o Options) (Result, error) {
	r, err := newRun(p, o)
	if err != nil {
		return Result{}, err
	}
	var result Result
	switch r.Method {
	case Auto:
		result, err = r.automatic(ctx)
	case MLMC:
		result, err = r.multilevelMonteCarlo(ctx)
	case NMC, NQMC:
		kind := map[Method]Points{NMC: IID, NQMC: Sobol}[r.Method]
		result, err = r.escalate(ctx, func(ctx context.Context, budget int) (Result, error) { return r.nestedSampling(ctx, kind, budget) })
	default:
		result, err = r.escalate(ctx, r.kernelQuadrature)
	}
	if err != nil {
		return Result{}, err
	}
	result.Method, result.Evaluations, result.Seed = r.Method.String(), r.g.Used(), r.Seed
	if r.Statistic != (Statistic{}) {
		result.Chose("statistic", "%v", r.Statistic)
	}
	r.g.Qualify(&result.Result)
	r.Tolerance.Settle(&result.Result)
	return result, nil
}

// A run is the state of one estimate.
type run struct {
	Options
	outerStage
	g       *counter.Counter
	bases   []measure.Base
	outputs int
}

// Labels that give each use of randomness its own stream.
const (
	outerStream = iota
	innerStream
	jointStream
	freeStream
	pathStream
	focusStream
	twinStream
	probeStream
)

func newRun(p Problem, o Options) (*run, error) {
	switch {
	case p.Measure == nil || p.G == nil:
		return nil, nestquad.BadInput("a problem needs a Measure and a G")
	case p.Measure.OuterDim() == 0:
		return nil, nestquad.BadInput("a nested expectation needs outer variables; for one plain integral use package quad")
	case p.F == nil && p.G.Outputs() != 1:
		return nil, nestquad.BadInput("g has %d outputs, so f must say how to combine them", p.G.Outputs())
	}
	o, err := o.resolved()
	if err != nil {
		return nil, err
	}
	r := &run{
		Options: o, bases: p.Measure.Bases(), outputs: p.G.Outputs(),
		joint: p.Measure, f: p.F, statistic: o.Statistic, seed: points.Split(o.Seed, freeStream),
		g: counter.New(p.G, p.Measure, o.Budget, o.Progress),
	}
	return r, o.Kernel.check(len(r.bases))
}

func (r *run) innerBases() []measure.Base { return r.bases[r.joint.OuterDim():] }

// evaluate runs g at points of the base measure, and returns the variables too.
func (r *run) evaluate(ctx context.Context, base *mat.Dense) (variables, outputs *mat.Dense, err error) {
	if variables, err = r.joint.Map(base); err != nil {
		return nil, nil, err
	}
	outputs, err = r.g.Evaluate(ctx, variables)
	return variables, outputs, err
}

// escalate runs a method that has a fixed design. Under a tolerance it starts
// small and begins again with more, so at most a third is spent on attempts
// that fell short.
func (r *run) escalate(ctx context.Context, method func(ctx context.Context, budget int) (Result, error)) (Result, error) {
	budget := r.Budget
	if r.Tolerance.IsSet() && r.Inner*r.Outer == 0 {
		if first := max(256, 8*r.Inner, 2*r.Outer); 5*first <= budget {
			budget = first
		}
	}
	for {
		result, err := method(ctx, budget)
		if err != nil || !r.Tolerance.IsSet() || r.met(result) || r.g.Left() <= budget || r.Inner*r.Outer > 0 {
			return result, err
		}
		if budget *= 4; 5*budget > r.g.Left() {
			budget = r.g.Left()
		}
	}
}

func (r *run) met(result Result) bool { return r.g.Informative() && r.Tolerance.MetBy(result.Result) }

func finite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }

func square(v float64) float64 { return v * v }
