package voi

import (
	"context"
	"math"
	"slices"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/measure"
)

// EVSI is the value of a study: E max E[NB | data] − max E NB. Each of data is one
// result, such as an arm's count of events, with a distribution whose arguments
// are Params of the model's variables. It needs an Analysis from a model.
func (a *Analysis) EVSI(ctx context.Context, data ...measure.Variable) (Value, error) {
	return first(a.sampled(ctx, data, 1))
}

// EVSICurve is EVSI at each of the Decision's willingnesses to pay.
func (a *Analysis) EVSICurve(ctx context.Context, data ...measure.Variable) ([]Value, error) {
	return a.sampled(ctx, data, len(a.wtps))
}

func (a *Analysis) sampled(ctx context.Context, data []measure.Variable, count int) ([]Value, error) {
	r, ok := a.route.(*modelRoute)
	if !ok {
		return nil, nestquad.BadInput("EVSI needs a model; a table does not say how a study's data would arise")
	}
	in, err := newStudy(r.joint, data)
	if err != nil {
		return nil, err
	}
	in.modelRoute = r
	found, err := in.appraise(ctx, count)
	return a.values(nil, found, err)
}

// newStudy treats the data as further variables, all of which are learnt.
func newStudy(joint *measure.Joint, data []measure.Variable) (*information, error) {
	if len(data) == 0 {
		return nil, nestquad.BadInput("a study needs at least one result")
	}
	spec := joint.Spec()
	extended, err := measure.New(measure.Spec{Variables: slices.Concat(spec.Variables, data), Correlations: spec.Correlations})
	if err != nil {
		return nil, err
	}
	var results []measure.Param
	for _, name := range extended.Names()[len(joint.Names()):] {
		results = append(results, measure.Value(name))
	}
	margin, err := extended.Margin(results...)
	if err != nil {
		return nil, err
	}
	return &information{margin: margin, axes: margin.Axes, bases: extended.Bases()}, nil
}

// CheckStudy finds most faults in a study's data, such as a binomial whose size is
// not whole, without running the model. EVSI would meet them only afterwards.
func CheckStudy(variables *measure.Joint, data ...measure.Variable) error {
	in, err := newStudy(variables, data)
	if err == nil {
		_, err = in.margin.Map(scrambles(in.ownBases(), 1, fineBlock, 1))
	}
	return err
}

// A Population is the people whom a decision affects.
type Population struct {
	PerYear  float64 // who face the decision each year
	Years    float64 // for which it stands
	Discount float64 // a year, such as 0.035
}

// Size is the discounted number of people, Σ PerYear/(1 + Discount)^t over
// t = 0 … Years − 1. A value for each person, times Size, is the population's.
func (p Population) Size() (float64, error) {
	if !(p.PerYear > 0 && p.Years > 0 && p.PerYear*p.Years < largest) {
		return 0, nestquad.BadInput("a population needs a positive number of people a year, and of years; got %g and %g", p.PerYear, p.Years)
	}
	if !(p.Discount >= 0 && p.Discount < 1) {
		return 0, nestquad.BadInput("a discount rate must be at least 0 and below 1, such as 0.035 for 3.5%%; got %g", p.Discount)
	}
	if p.Discount == 0 {
		return p.PerYear * p.Years, nil
	}
	rate := math.Log1p(p.Discount)
	return p.PerYear * math.Expm1(-rate*p.Years) / math.Expm1(-rate), nil
}

// An Amount is a sum of money with its 95% interval, which may be nil.
type Amount struct {
	Estimate float64            `json:"estimate"`
	Interval *nestquad.Interval `json:"interval"`
}

// Total is v's worth to the given number of people, less a cost. For a study and
// its cost, this is the expected net benefit of sampling.
func (v Value) Total(people, cost float64) Amount {
	total := Amount{Estimate: people*v.Estimate - cost}
	if v.Interval != nil {
		total.Interval = &nestquad.Interval{people*v.Interval[0] - cost, people*v.Interval[1] - cost}
	}
	return total
}

// BestStudy returns the place of the largest of some expected net benefits of
// sampling, or −1 if none is positive, so that the best study is none.
func BestStudy(netBenefits []Amount) int {
	best, top := -1, 0.0
	for i, a := range netBenefits {
		if a.Estimate > top {
			best, top = i, a.Estimate
		}
	}
	return best
}
