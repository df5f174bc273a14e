package voi

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/internal/emulator"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/points"
)

// A scatter places weighted points of a base measure. Much of the value of
// information lies in tails and rare outcomes, so it visits them more often than
// chance would. With only its bases set, it samples the measure itself.
type scatter struct {
	bases  []measure.Base
	spread emulator.Spread
	rare   []rareAxis
}

// A rareAxis gives the two ends of an axis, whose masses are those of a discrete
// variable's rare outcomes, larger shares of the points.
type rareAxis struct {
	axis           int
	masses, shares [2]float64
}

// Rare outcomes get a quarter of the points in all, and at most an eighth each.
const rareShares, rareShare = 0.25, 0.125

func newScatter(joint *measure.Joint) scatter {
	s := scatter{bases: joint.Bases(), spread: emulator.SpreadFor(len(joint.Bases()))}
	s.rare = rareAxes(joint)
	ends := 0.0
	for _, r := range s.rare {
		ends += float64(floats.Count(func(mass float64) bool { return mass > 0 }, r.masses[:]))
	}
	for k, r := range s.rare {
		for end, mass := range r.masses {
			if mass > 0 {
				s.rare[k].shares[end] = max(mass, min(rareShare, rareShares/ends))
			}
		}
	}
	return s
}

// rareAxes finds the discrete variables that seldom leave their medians, by
// sweeping them all through six standard deviations with the others at theirs.
func rareAxes(joint *measure.Joint) (rare []rareAxis) {
	const side = 300
	bases, infos := joint.Bases(), joint.Infos()
	level := func(i int) float64 { return measure.StandardNormal.ToUnit(6 * float64(i-side) / side) }
	sweep := mat.NewDense(2*side+1, len(bases), slices.Repeat([]float64{0.5}, (2*side+1)*len(bases)))
	for _, info := range infos {
		for i := 0; info.Discrete && i <= 2*side; i++ {
			sweep.Set(i, info.Axis, level(i))
		}
	}
	values, err := joint.Map(measure.FromUnit(sweep, bases))
	if err != nil { // the extremes need not go together
		return nil
	}
	for column, info := range infos {
		r, outcomes := rareAxis{axis: info.Axis}, mat.Col(nil, column, values)
		for end := range r.masses {
			if first := slices.Index(outcomes, outcomes[side]); first > 0 && level(first) < rareShare/2 {
				r.masses[end] = level(first)
			}
			slices.Reverse(outcomes)
		}
		if info.Discrete && r.masses != [2]float64{} {
			rare = append(rare, r)
		}
	}
	return rare
}

// move returns where u goes, and its weight there.
func (r rareAxis) move(u float64) (moved, weight float64) {
	switch {
	case u < r.shares[0]:
		weight = r.masses[0] / r.shares[0]
		return u * weight, weight
	case 1-u < r.shares[1]:
		weight = r.masses[1] / r.shares[1]
		return min(1-(1-u)*weight, 1-0x1p-53), weight
	}
	weight = (1 - r.masses[0] - r.masses[1]) / (1 - r.shares[0] - r.shares[1])
	return r.masses[0] + (u-r.shares[0])*weight, weight
}

// place moves points of the unit cube to the base measure, and returns their weights.
func (s scatter) place(unit *mat.Dense) []float64 {
	weights := s.spread.Apply(unit, s.bases)
	for _, r := range s.rare {
		base := s.bases[r.axis]
		for i := range weights {
			moved, weight := r.move(base.ToUnit(unit.At(i, r.axis)))
			unit.Set(i, r.axis, base.FromUnit(moved))
			weights[i] *= weight
		}
	}
	return weights
}

// scrambles returns the given number of independent scrambles of each Sobol
// points, one after another, and their weights.
func (s scatter) scrambles(count, each int, seed uint64) (*mat.Dense, []float64) {
	base, weights := mat.NewDense(count*each, len(s.bases), nil), make([]float64, count*each)
	blas.Parallel(count, func(r int) {
		block := blas.Rows(base, r*each, (r+1)*each)
		points.NewSobol(len(s.bases), points.Split(seed, r)).Fill(block, 0)
		copy(weights[r*each:], s.place(block))
	})
	return base, weights
}

// scrambles returns equally likely points.
func scrambles(bases []measure.Base, count, each int, seed uint64) *mat.Dense {
	base, _ := scatter{bases: bases}.scrambles(count, each, seed)
	return base
}
