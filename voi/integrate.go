package voi

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/internal/emulator"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/points"
)

// An integral is the polynomials' mean gain from choosing by the information.
type integral struct {
	gain   moments // over replicates
	unseen float64 // what changes of choice too rare for any point to have met could add
}

const (
	fineBlock = 1 << 12
	// mostFine and fineWork bound the points of each replicate, and those times the cost of one.
	mostFine = 1 << 17
	fineWork = 1 << 25
	// More points are not worth their time once the half-width is enough of the
	// value, or a negligibleShare of the increments' spread.
	enough          = 3e-4
	negligibleShare = 1e-5
)

// integrate doubles its points until its error at the first willingness to pay
// is small beside the rest of the error, whose half-width is given.
func (in *information) integrate(ctx context.Context, count int, rest float64) ([]integral, error) {
	bases := in.ownBases()
	var spread emulator.Spread
	if in.whole && len(bases) <= 4 { // in more axes the weights cost more than the tails are worth
		spread = emulator.FreeSpreadFor(len(bases))
	}
	cost, negligible := in.cost(), negligibleShare*in.spread(in.pricing(0))
	var gains [replicates][]float64
	for r := range gains {
		gains[r] = make([]float64, count)
	}
	for done, goal := 0, fineBlock; ; done, goal = goal, 2*goal {
		err := blas.Try(ctx, replicates, func(r int) error {
			sequence := points.NewSobol(len(bases), points.Split(in.seed, fineStream, r))
			for from := done; from < goal && ctx.Err() == nil; from += fineBlock {
				z := points.Take(sequence, from, fineBlock)
				weights := spread.Apply(z, bases)
				o, err := in.look(z)
				if err != nil {
					return err
				}
				in.addGains(gains[r], o, weights)
			}
			return ctx.Err()
		})
		if err != nil {
			return nil, err
		}
		integrals, total := make([]integral, count), float64(replicates*goal)
		for w := range integrals {
			for r := range gains {
				integrals[w].gain.add(gains[r][w] / float64(goal))
			}
		}
		if gain := integrals[0].gain; gain.halfWidth() <= max(rest/2, enough*gain.mean, negligible) || goal == mostFine || 2*goal*cost > fineWork {
			for w := range integrals {
				integrals[w].unseen = 3 * in.spread(in.pricing(w)) / total
			}
			return integrals, nil
		}
	}
}

// spread is the typical size of the largest increment.
func (r *modelRoute) spread(p pricing) float64 {
	return floats.Max(p.spreads(blas.Rows(r.draws, 0, pathDraws), r.today(p)))
}

// cost is the work for one point, in units of about one basis function.
func (in *information) cost() int {
	const axisCost, resultCost = 10, 100 // a count's quantile is slow
	cost := axisCost*len(in.axes) + resultCost*(len(in.bases)-len(in.sample.Bases))
	for c := range in.width(1) {
		if cost += in.marginals[c].Len(); !in.whole {
			cost += in.ofMarginal[c].mean.Len()
		}
	}
	return cost
}

func (in *information) addGains(gains []float64, o outlook, weights []float64) {
	for w := range gains {
		p := in.pricing(w)
		best := in.today(p)
		for i, weight := range weights {
			gains[w] += weight * p.gain(o.marginal.RawRowView(i), p.best(o.rough.RawRowView(i), best), best)
		}
	}
}

func (in *information) ownBases() []measure.Base {
	bases := make([]measure.Base, len(in.axes))
	for k, axis := range in.axes {
		bases[k] = in.bases[axis]
	}
	return bases
}
