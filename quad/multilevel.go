package quad

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/gp"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/points"
)

// A Level is one fidelity of an integrand with one output.
type Level struct {
	G    nestquad.Integrand
	Cost float64 // of one evaluation, in any unit
}

// MultilevelOptions steer Multilevel.
type MultilevelOptions struct {
	Budget    float64 // the most to spend, in the unit of the levels' costs
	Tolerance nestquad.Tolerance
	Seed      uint64
	Solver    gp.Solver
}

// A MultilevelResult is the sum of its Terms: the integral of the coarsest
// level, then that of each level less the one before.
type MultilevelResult struct {
	nestquad.Result
	Cost  float64           `json:"cost"`
	Terms []nestquad.Result `json:"terms"`
}

const pilotPoints = 32

// Multilevel is multilevel Bayesian quadrature (Li, Giles, Karvonen, Guillas and
// Briol 2023). It estimates the integral of the last of levels, which go from
// coarse to fine, by integrating each term as Integrate would. After a pilot, it
// doubles the points of whichever term has the most variance for what it has cost.
// The interval does not include the finest level's own distance from the truth.
func Multilevel(ctx context.Context, joint *measure.Joint, levels []Level, o MultilevelOptions) (MultilevelResult, error) {
	terms, err := newTerms(joint, levels, o)
	if err != nil {
		return MultilevelResult{}, err
	}
	for _, t := range terms {
		if err := t.grow(ctx, t.size); err != nil {
			return MultilevelResult{}, err
		}
	}
	for {
		result := sumTerms(terms)
		var next *term
		size, most := 0, -1.0
		for _, t := range terms {
			affordable := min(2*t.size, t.g.Budget, t.g.Used()+int(min((o.Budget-result.Cost)/t.cost, MaxBudget)))
			if worth := t.halfWidth / math.Sqrt(t.cost*float64(t.size)); 4*affordable >= 5*t.size && worth > most {
				next, size, most = t, affordable, worth
			}
		}
		if next == nil || o.Tolerance.MetBy(result.Result) {
			result.Seed = o.Seed
			o.Tolerance.Settle(&result.Result)
			return result, nil
		}
		next.size = size
		if err := next.grow(ctx, size); err != nil {
			return MultilevelResult{}, err
		}
	}
}

type term struct {
	*integrator
	cost      float64
	runs      int // of the levels, for each point
	size      int
	halfWidth float64
}

func newTerms(joint *measure.Joint, levels []Level, o MultilevelOptions) ([]*term, error) {
	terms, pilot := make([]*term, len(levels)), 0.0
	for l, level := range levels {
		if level.G == nil || level.G.Outputs() != 1 || !(level.Cost > 0) {
			return nil, nestquad.BadInput("level %d needs an integrand with one output, and a positive cost", l)
		}
		terms[l] = &term{cost: level.Cost, runs: 1, size: pilotPoints}
		if l > 0 {
			terms[l].cost, terms[l].runs = level.Cost+levels[l-1].Cost, 2
		}
		pilot += pilotPoints * terms[l].cost
	}
	if len(levels) == 0 || !(o.Budget >= pilot) || !finite(o.Budget) {
		return nil, nestquad.BadInput("multilevel quadrature needs a level or more, and a finite budget of at least %g for its pilot; got %g", pilot, o.Budget)
	}
	for l, t := range terms {
		g := levels[l].G
		if l > 0 {
			g = difference{g, levels[l-1].G}
		}
		var err error
		budget := max(pilotPoints, int(min(o.Budget/t.cost, DefaultToleranceBudget)))
		if t.integrator, err = newIntegrator(joint, g, Options{Budget: budget, Seed: points.Split(o.Seed, levelStream, l), Solver: o.Solver}); err != nil {
			return nil, err
		}
	}
	return terms, o.Tolerance.Check()
}

func sumTerms(terms []*term) (sum MultilevelResult) {
	halfWidth, scale := 0.0, 0.0
	for _, t := range terms {
		scale = max(scale, t.ranges[0])
	}
	for l, t := range terms {
		r := t.results()[0]
		if t.halfWidth = r.Interval.HalfWidth(); t.ranges[0] == 0 { // the rule of three: levels may yet differ on a rare event
			t.halfWidth = 3 * scale / float64(r.Evaluations)
		} else if r.Interval == nil && sum.Warnings == nil {
			sum.Warnings = slices.Clone(r.Warnings)
		}
		halfWidth = math.Hypot(halfWidth, t.halfWidth)
		sum.Estimate += r.Estimate
		sum.Evaluations += t.runs * r.Evaluations
		sum.Cost += t.cost * float64(r.Evaluations)
		sum.Terms = append(sum.Terms, r)
		sum.Chose(fmt.Sprint("level ", l), "%d points", r.Evaluations)
	}
	sum.Method, sum.Interval = "multilevel bayesian quadrature", nestquad.Around(sum.Estimate, halfWidth)
	if scale == 0 {
		sum.WithdrawInterval()
	}
	return sum
}

// difference is the Integrand fine − coarse.
type difference struct{ fine, coarse nestquad.Integrand }

func (difference) Outputs() int { return 1 }

func (d difference) Evaluate(ctx context.Context, dst, points *mat.Dense) error {
	coarse := mat.NewDense(points.RawMatrix().Rows, 1, nil)
	if err := d.coarse.Evaluate(ctx, coarse, points); err != nil {
		return err
	}
	err := d.fine.Evaluate(ctx, dst, points)
	dst.Sub(dst, coarse)
	return err
}
