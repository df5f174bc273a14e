package voi

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/blas"
)

// An Analysis answers questions about one Decision without running the model
// again. It is safe for concurrent use.
type Analysis struct {
	frame
	route      route
	parameters []string
	draws      *mat.Dense      // equally likely increments
	means      []float64       // of the increments
	about      nestquad.Result // what all its results share
	certain    bool            // no increment was seen to vary
}

// A route is a source of knowledge about the decision: a model or a table.
type route interface {
	// perfect and partial value knowing everything, and knowing a group, at the
	// first count willingnesses to pay.
	perfect(ctx context.Context, count int) (appraisal, error)
	partial(ctx context.Context, group []string, count int) (appraisal, error)
	// meanError is the half-width of the interval for the mean gain of one option over another.
	meanError(p pricing, option, over int) float64
}

// An appraisal is a route's answer: a range for each willingness to pay.
type appraisal struct {
	ranges  []span
	choices []nestquad.Choice
}

type span struct{ estimate, low, high float64 }

// A Value is the expected value of some information, for each person that the decision affects.
type Value struct {
	nestquad.Result
	Of   []string `json:"of,omitempty"`  // the parameters that would be learnt; nil for all, and for a study
	WTP  *float64 `json:"wtp,omitempty"` // nil for a Decision from NetBenefits
	Best string   `json:"best"`          // the best option today
	// Noise is set if the interval reaches zero, so that the estimate may be only noise.
	Noise bool `json:"noise"`
}

func (a *Analysis) summarise(draws, observed *mat.Dense) {
	a.draws, a.certain = draws, true
	for c := range draws.RawMatrix().Cols {
		a.means = append(a.means, stat.Mean(mat.Col(nil, c, draws), nil))
		a.certain = a.certain && !varies(mat.Col(nil, c, observed))
	}
}

func varies(v []float64) bool { return slices.Min(v) < slices.Max(v) }

// today is the best option with no further information.
func (a *Analysis) today(p pricing) int { return p.best(a.means, p.reference) }

func (a *Analysis) values(group []string, found appraisal, err error) ([]Value, error) {
	if err != nil {
		return nil, err
	}
	values := make([]Value, len(found.ranges))
	for w, r := range found.ranges {
		v := Value{Result: a.about, Of: slices.Clone(group), WTP: a.wtp(w), Best: a.names[a.today(a.pricing(w))]}
		v.Warnings, v.Choices = slices.Clone(v.Warnings), slices.Concat(v.Choices, found.choices)
		v.Estimate = max(r.estimate, 0)
		rounding := nestquad.Around(v.Estimate, 0)
		v.Interval = &nestquad.Interval{max(0, min(r.low, rounding[0])), max(r.high, rounding[1])}
		// A lower end that would be printed as zero is zero.
		if v.Noise = v.Interval[0] < v.Interval.HalfWidth()/10; v.Noise {
			v.Interval[0] = 0
		}
		if a.certain {
			v.WithdrawInterval()
		} else if r, ok := a.route.(*modelRoute); ok {
			r.runs.Qualify(&v.Result)
		}
		values[w] = v
	}
	return values, nil
}

func (f frame) wtp(w int) *float64 {
	if !f.priced {
		return nil
	}
	return new(f.wtps[w])
}

func first(values []Value, err error) (Value, error) {
	if err != nil {
		return Value{}, err
	}
	return values[0], nil
}

// EVPI is the value of learning every parameter: E max NB − max E NB.
func (a *Analysis) EVPI(ctx context.Context) (Value, error) {
	found, err := a.route.perfect(ctx, 1)
	return first(a.values(nil, found, err))
}

// EVPICurve is EVPI at each of the Decision's willingnesses to pay.
func (a *Analysis) EVPICurve(ctx context.Context) ([]Value, error) {
	found, err := a.route.perfect(ctx, len(a.wtps))
	return a.values(nil, found, err)
}

// EVPPI is the value of learning a group of parameters: E max E[NB | group] − max E NB.
func (a *Analysis) EVPPI(ctx context.Context, group ...string) (Value, error) {
	return first(a.partial(ctx, group, 1))
}

// EVPPICurve is EVPPI at each of the Decision's willingnesses to pay.
func (a *Analysis) EVPPICurve(ctx context.Context, group ...string) ([]Value, error) {
	return a.partial(ctx, group, len(a.wtps))
}

func (a *Analysis) partial(ctx context.Context, group []string, count int) ([]Value, error) {
	if len(group) == 0 {
		return nil, nestquad.BadInput("a group needs at least one parameter")
	}
	// The order in which a group is written must not move its value.
	found, err := a.route.partial(ctx, slices.Compact(slices.Sorted(slices.Values(group))), count)
	return a.values(group, found, err)
}

// Ranking returns the EVPPI of each parameter alone, the largest first.
func (a *Analysis) Ranking(ctx context.Context) ([]Value, error) {
	values := make([]Value, len(a.parameters))
	rank := func(j int) (err error) {
		values[j], err = a.EVPPI(ctx, a.parameters[j])
		return err
	}
	// A few at a time, since each holds several copies of the rows.
	atOnce := max(1, (1<<21)/a.draws.RawMatrix().Rows)
	for from := 0; from < len(values); from += atOnce {
		if err := blas.Try(ctx, min(atOnce, len(values)-from), func(j int) error { return rank(from + j) }); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(values, func(u, v Value) int { return cmp.Compare(v.Estimate, u.Estimate) })
	return values, nil
}

// A Standing is how one option fares with no further information.
type Standing struct {
	Option string `json:"option"`
	Best   bool   `json:"best"`
	// Increment is its expected net benefit less the best option's, whose own Interval is nil.
	Increment float64            `json:"increment"`
	Interval  *nestquad.Interval `json:"interval"`
	// Probability is the chance that it would be the best if everything were known.
	Probability float64 `json:"probability"`
}

// Today returns the options' standings, in their order.
func (a *Analysis) Today() []Standing { return a.standings(0) }

// Acceptability is Today at each of the Decision's willingnesses to pay.
func (a *Analysis) Acceptability() [][]Standing {
	curve := make([][]Standing, len(a.wtps))
	blas.Parallel(len(curve), func(w int) { curve[w] = a.standings(w) })
	return curve
}

func (a *Analysis) standings(w int) []Standing {
	p, n := a.pricing(w), a.draws.RawMatrix().Rows
	best, wins := a.today(p), make([]float64, len(a.names))
	for i := range n {
		wins[p.best(a.draws.RawRowView(i), best)]++
	}
	standings := make([]Standing, len(wins))
	for k, name := range a.names {
		s := Standing{Option: name, Best: k == best, Increment: p.gain(a.means, k, best), Probability: wins[k] / float64(n)}
		if k != best && !a.certain {
			s.Interval = nestquad.Around(s.Increment, a.route.meanError(p, k, best))
		}
		standings[k] = s
	}
	return standings
}

// Plane returns up to count equally likely points of the cost-effectiveness
// plane, with a column for each option: its cost and its effect less the first
// option's. Both are nil unless the Decision has more than one willingness to pay.
func (a *Analysis) Plane(count int) (costs, effects *mat.Dense) {
	if len(a.wtps) < 2 || count < 1 {
		return nil, nil
	}
	rows, p := someRows(a.draws.RawMatrix().Rows, count), a.pricing(0)
	free := pricing{p.options, p.reference, 0} // with nothing to pay, net benefit is minus the cost
	costs, effects = mat.NewDense(len(rows), p.options, nil), mat.NewDense(len(rows), p.options, nil)
	for i, row := range rows {
		for k := range p.options {
			cost := free.gain(a.draws.RawRowView(row), 0, k)
			costs.Set(i, k, cost)
			effects.Set(i, k, (p.gain(a.draws.RawRowView(row), k, 0)+cost)/a.wtps[0])
		}
	}
	return costs, effects
}
