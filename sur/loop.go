package sur

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/internal/counter"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/points"
)

// A Loop chooses points one batch at a time. Its choices depend only on its
// options and on what it has been asked and told. It is not safe for concurrent use.
type Loop struct {
	model
	asked   int
	repeats int       // points asked for again to test for noise
	pending []request // asked for, and not yet told
	trace   []Step
	status  nestquad.Status
}

type request struct{ base, variables []float64 }

// A Step records the state in which a batch was chosen.
type Step struct {
	Evaluations int     `json:"evaluations"`
	Uncertainty float64 `json:"uncertainty"` // H
	Gain        float64 `json:"gain"`        // its expected fall from the batch's first choice
}

// The labels that split Options.Seed.
const (
	labelStart = iota
	labelChance
	labelStep
)

// NewLoop returns a Loop that reduces h for a function of the given variables.
func NewLoop(variables *measure.Joint, h Functional, options Options) (*Loop, error) {
	if variables == nil || h == nil {
		return nil, nestquad.BadInput("a sequential design needs variables and a functional")
	}
	if err := options.check(); err != nil {
		return nil, err
	}
	if e, ok := h.(Excursion); ok && (math.IsNaN(e.level()) || math.IsInf(e.level(), 0)) {
		return nil, nestquad.BadInput("the level must be finite; got %g", e.level())
	}
	if ahead, ok := h.(LookAhead); ok {
		if err := ahead.check(); err != nil {
			return nil, err
		}
	}
	_, optimizing := h.(Optimizer)
	s, err := newSpace(variables, optimizing, options.Noise)
	if err != nil {
		return nil, err
	}
	if options.Prior == nil {
		s.normaliseNoise()
	}
	if options.Initial == 0 {
		options.Initial = min(2*s.dim()+6, (cmp.Or(options.Budget, MaxEvaluations)+1)/2)
	}
	noisy := options.Noise != nil || !options.Exact && (s.hasRandomAxes() || options.Prior != nil && options.Prior.Nugget > 0)
	l := &Loop{space: s, functional: h, options: options, noisy: noisy, status: nestquad.StatusData}
	return l, nil
}

// Belief returns the posterior given the values told so far.
func (l *Loop) Belief(ctx context.Context) (*Belief, error) { return l.update(ctx) }

// Trace returns a Step for each batch that the functional has chosen.
func (l *Loop) Trace() []Step { return slices.Clone(l.trace) }

// Ask returns n points to evaluate, with a column for each variable. They allow
// for points that were asked for earlier and have not been told.
func (l *Loop) Ask(ctx context.Context, n int) (*mat.Dense, error) {
	if n < 1 || len(l.values)+len(l.pending)+n > MaxEvaluations {
		return nil, nestquad.BadInput("cannot ask for %d points; ask for at least one, and at most %d in all", n, MaxEvaluations)
	}
	var chosen [][]float64
	if len(l.values) == 0 || len(l.values)+len(l.pending) < l.options.Initial {
		x := l.space.spread(l.asked, n, points.Split(l.options.Seed, labelStart))
		for i := range n {
			chosen = append(chosen, x.RawRowView(i))
		}
	} else {
		var err error
		if chosen, err = l.next(ctx, n); err != nil {
			return nil, err
		}
	}
	chance := points.NewIID(len(l.space.joint.Bases()), points.Split(l.options.Seed, labelChance))
	variables, err := l.space.variables(mat.NewDense(n, l.space.dim(), slices.Concat(chosen...)), points.Take(chance, l.asked, n))
	if err != nil {
		return nil, err
	}
	for i, x := range chosen {
		l.pending = append(l.pending, request{x, slices.Clone(variables.RawRowView(i))})
	}
	l.asked += n
	return variables, nil
}

// Tell records the function's value at each row of x. Points that did not come
// from Ask need independent uniform or normal variables. After an error,
// nothing has been recorded.
func (l *Loop) Tell(x *mat.Dense, values []float64) error {
	names := l.space.joint.Names()
	if rows, columns := x.Dims(); rows != len(values) || columns != len(names) {
		return nestquad.BadInput("got %d values at %d points of %d variables; each point needs one value and %d variables", len(values), rows, columns, len(names))
	}
	if len(l.values)+len(values) > MaxEvaluations {
		return nestquad.BadInput("a sequential design holds at most %d values; got %d", MaxEvaluations, len(l.values)+len(values))
	}
	pending, nodes, locate := slices.Clone(l.pending), make([][]float64, len(values)), l.space.locator()
	for i, v := range values {
		point := x.RawRowView(i)
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return &nestquad.NonFiniteError{Value: v, Names: names, Inputs: slices.Clone(point)}
		}
		var err error
		if k := slices.IndexFunc(pending, func(r request) bool { return slices.Equal(r.variables, point) }); k >= 0 {
			nodes[i] = pending[k].base
			pending = slices.Delete(pending, k, k+1)
		} else if nodes[i], err = locate(point); err != nil {
			return err
		}
		if noise := l.space.relativeNoise(asRow(nodes[i]))[0]; !(noise >= 0) || math.IsInf(noise, 0) {
			return nestquad.BadInput("the noise variance is %g at %s; it must be zero or positive", noise, nestquad.DescribePoint(names, point))
		}
	}
	l.pending = pending
	for i, v := range values {
		l.add(nodes[i], v)
	}
	return nil
}

// Abandon forgets the points that were asked for and have not been told.
func (l *Loop) Abandon() { l.pending = nil }

// quietSteps is how many steps in a row must expect less than MinGain. One
// alone can come from a passing misfit.
const quietSteps = 3

// Run asks, evaluates g and tells, until the budget is spent or the expected
// gain stays below MinGain.
func (l *Loop) Run(ctx context.Context, g nestquad.Integrand) error {
	o := l.options
	if g == nil || g.Outputs() != 1 {
		return nestquad.BadInput("a sequential design needs a function with exactly one output")
	}
	if o.Budget == 0 {
		return nestquad.BadInput("a sequential design needs a budget: the most evaluations to make")
	}
	batch := cmp.Or(o.Batch, 1)
	if _, ok := l.functional.(batcher); ok {
		batch = cmp.Or(o.Batch, 2)
	}
	runs := counter.New(g, l.space.joint, o.Budget-len(l.values), o.Progress)
	for runs.Left() > 0 {
		x, err := l.Ask(ctx, min(max(batch, o.Initial-len(l.values)), runs.Left()))
		if err != nil {
			return err
		}
		y, err := runs.Evaluate(ctx, x)
		if err != nil {
			l.Abandon()
			return err
		}
		if err := l.Tell(x, y.RawMatrix().Data); err != nil {
			return err
		}
		if l.settled() {
			l.status = nestquad.StatusTolerance
			return nil
		}
	}
	l.status = nestquad.StatusBudget
	return nil
}

func (l *Loop) settled() bool {
	return len(l.trace) >= quietSteps && l.varies() &&
		!slices.ContainsFunc(l.trace[len(l.trace)-quietSteps:], func(s Step) bool { return s.Gain >= l.options.MinGain })
}

func (l *Loop) varies() bool { return floats.Max(l.values) > floats.Min(l.values) }
