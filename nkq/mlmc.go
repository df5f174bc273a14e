package nkq

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/internal/emulator"
	"github.com/nestquad/nestquad/points"
)

// A correction accumulates one level of multilevel Monte Carlo: f of the inner
// mean on the first level, and above it that less f's average over the two
// halves (Giles and Goda 2019).
type correction struct {
	level
	count         int
	mean, squares float64 // Welford's sums
}

// A ladder is the levels in use. Each has twice the inner points of the one below.
type ladder []correction

// multilevelMonteCarlo spends in doubling rounds. Each adds levels while the
// bias exceeds the standard error in prospect, then shares out the evaluations
// so as to minimise the variance (Giles 2008).
func (r *run) multilevelMonteCarlo(ctx context.Context) (Result, error) {
	coarsest := min(4, powerOfTwo(math.Pow(float64(r.Budget), 0.25)/2))
	var levels ladder
	climb := func(count int) error {
		levels = append(levels, correction{level: level{IID, coarsest << len(levels), points.Split(r.Seed, len(levels))}})
		return r.extend(ctx, &levels[len(levels)-1], count, len(levels) > 1)
	}
	pilot := min(max(2, r.Budget/(28*coarsest)), 64)
	for range 3 {
		if err := climb(pilot); err != nil {
			return Result{}, err
		}
	}
	for target := r.g.Used(); target < r.Budget && !r.met(levels.result()); {
		if target *= 2; 3*target > 2*r.Budget {
			target = r.Budget
		}
		const firstCount = 16
		for levels.bias() > levels.effort()/math.Sqrt(float64(target)) && 4*firstCount*(coarsest<<len(levels)) < target-r.g.Used() {
			if err := climb(firstCount); err != nil {
				return Result{}, err
			}
		}
		for l, count := range levels.share(target, target-r.g.Used()) {
			if err := r.extend(ctx, &levels[l], count, l > 0); err != nil {
				return Result{}, err
			}
		}
	}
	return levels.result(), nil
}

func (r *run) extend(ctx context.Context, c *correction, count int, antithetic bool) error {
	for count > 0 {
		n := min(count, MaxNodes/16)
		values, halves, err := r.sample(ctx, c.level, c.count, n)
		if err != nil {
			return err
		}
		if antithetic {
			floats.Sub(values, halves)
		}
		for _, v := range values {
			if !finite(v) {
				return nestquad.BadInput("%w at the mean of %d inner points, which mlmc needs; use auto, or nmc with more", ErrUndefined, c.inner/2)
			}
			c.count++
			step := v - c.mean
			c.mean += step / float64(c.count)
			c.squares += step * (v - c.mean)
		}
		count -= n
	}
	return nil
}

// variances returns each level's variance. Fine levels have few samples, most of
// them zero for a kinked f, so each is held to a quarter of the one below, the
// fastest fall that theory allows.
func (levels ladder) variances() []float64 {
	variances := make([]float64, len(levels))
	for l, c := range levels {
		if variances[l] = c.squares / float64(c.count-1); l > 1 {
			variances[l] = max(variances[l], variances[l-1]/4)
		}
	}
	return variances
}

// effort is Σ √(V_l·C_l): the standard error at the best allocation, times √cost.
func (levels ladder) effort() (sum float64) {
	for l, variance := range levels.variances() {
		sum += math.Sqrt(variance * float64(levels[l].inner))
	}
	return sum
}

// bias is the sum of the corrections not yet made, if each is half the last.
func (levels ladder) bias() float64 {
	top := len(levels) - 1
	return max(math.Abs(levels[top].mean), math.Abs(levels[top-1].mean)/2)
}

// share returns how many samples to add to each level, at a cost of at most
// spare, towards the best allocation of target evaluations.
func (levels ladder) share(target, spare int) []int {
	wanted, cost, effort := make([]float64, len(levels)), 0.0, levels.effort()
	for l, variance := range levels.variances() {
		inner := float64(levels[l].inner)
		ideal := float64(target) / float64(len(levels)) / inner
		if effort > 0 {
			ideal = float64(target) * math.Sqrt(variance/inner) / effort
		}
		wanted[l] = max(0, ideal-float64(levels[l].count))
		cost += wanted[l] * inner
	}
	counts := make([]int, len(levels))
	for l := range counts {
		if cost > 0 {
			counts[l] = int(wanted[l] * min(1, float64(spare)/cost))
		}
	}
	return counts
}

func (levels ladder) result() (result Result) {
	variance, counts := 0.0, make([]int, len(levels))
	for l, v := range levels.variances() {
		result.Estimate += levels[l].mean
		variance += v / float64(levels[l].count)
		counts[l] = levels[l].count
	}
	result.Interval = nestquad.Around(result.Estimate, emulator.StudentFactor(float64(counts[0]-1))*math.Sqrt(variance)+2*levels.bias())
	result.Chose("levels", "%d to %d inner points, with %v outer", levels[0].inner, levels[len(levels)-1].inner, counts)
	if variance == 0 {
		result.WithdrawInterval()
	}
	return result
}
