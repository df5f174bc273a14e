package gp

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nestquad/nestquad/leverage"
)

const (
	// nystromTolerance is the share of the nugget that a Nyström factor may leave out.
	nystromTolerance = 0.01
	// smallestRank is the least that is worth a try.
	smallestRank = 16
	// squareBytes is the memory for each entry of an m × m matrix: several are alive at once.
	squareBytes = 80
	// largestWork bounds n·m², and so the time, when no rank is given, but allows rank 512.
	largestWork = 2e11
)

// lowRankBytes is the memory that a low-rank solver needs, short of holding its factor.
func (d *Design) lowRankBytes(rank int) int64 {
	side := int64(rank + d.prior.terms())
	return d.vectorBytes() + squareBytes*side*side
}

// rankThatFits is the largest rank that leaves a quarter of the memory for holding the factor.
func (d *Design) rankThatFits() int {
	spare := float64(d.solver.Memory()-d.vectorBytes()) * 3 / 4
	return int(math.Sqrt(max(0, spare)/squareBytes)) - d.prior.terms()
}

func (d *Design) affordableRank() int { return max(512, int(math.Sqrt(largestWork/float64(d.Len())))) }

// largestRank is how far a Nyström factor may grow.
func (d *Design) largestRank() int {
	if d.solver.Rank > 0 {
		return min(d.solver.Rank, d.Len())
	}
	return min(d.Len(), max(smallestRank, min(d.affordableRank(), d.rankThatFits())))
}

func (d *Design) growNystrom(ctx context.Context, rank int, noise []float64, giveUp bool) (*leverage.Nystrom, error) {
	options := leverage.Options{MaxRank: rank, Tolerance: nystromTolerance, Ridge: noise, GiveUp: giveUp}
	if d.largeAndNoisy() { // noise dominates the error, so a much lower rank adds little to it
		options.Tolerance *= 20
	}
	return leverage.NewNystrom(ctx, d.prior.Kernel, d.nodes, options)
}

// useNystrom grows a factor up to the given rank. If that falls short of the
// tolerance it calls fallback, unless that is nil.
func (d *Design) useNystrom(ctx context.Context, rank int, fallback func(context.Context) error) error {
	if err := d.admit(Nystrom, d.lowRankBytes(rank)); err != nil {
		return err
	}
	noise := d.prior.noiseVariances(d.Len())
	factor, err := d.growNystrom(ctx, rank, noise, fallback != nil)
	if err != nil {
		return err
	}
	if !factor.Converged && fallback != nil {
		return fallback(ctx)
	}
	d.ran = outcome{method: Nystrom, kernel: d.prior.Kernel, rank: factor.Len(), detail: fmt.Sprintf(", rank %d", factor.Len())}
	if !factor.Converged {
		d.ran.detail += " (its limit)"
	}
	// What the factor misses acts as noise, and so does rounding.
	diagonal := make([]float64, factor.Len())
	d.prior.Kernel.Diagonal(diagonal, factor.Points())
	rounding := 0x1p-52 * float64(d.Len()) * slices.Min(diagonal)
	if missed := max(factor.Residual, rounding); !factor.Converged || missed > slices.Min(noise) {
		d.ran.jitter = missed
		floats.AddConst(missed, noise)
	}
	l := &lowRank{features: factor, basis: newSections(d.prior.Kernel, factor.Points()), noise: noise}
	if !d.prior.ZeroMean {
		l.trend, l.shift = d.prior.Trend, evaluate(d.prior.Trend, factor.Points())
		factor.Whiten(l.shift)
	}
	d.backend = l
	return l.factor(ctx, d.nodes, d.solver.Memory())
}
