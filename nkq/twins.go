package nkq

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/internal/emulator"
	"github.com/nestquad/nestquad/points"
)

// With several outer variables, an emulator can miss part of J itself. The mean
// residual corrects that to first order only, and f's curvature leaves a bias
// that more points hardly shrink. Twins, which share θ but not x, measure it:
// what their residuals have in common belongs to J.

// twinDim is the number of outer axes from which a regression may miss much of J.
const twinDim = 3

// curvature returns at each point the second-order change in the answer, were J
// off by the given share of the variance of each output's held-out residual.
func (r *run) curvature(a *analysis, shares []float64) []float64 {
	var shift mat.Dense
	shift.Apply(func(_, k int, residual float64) float64 { return math.Sqrt(shares[k]) * residual }, a.emulator.HeldOut)
	values := r.apply(a.means, a.theta)
	moved := r.applyShifted(values, a.means, &shift, a.theta, 1)
	if r.Statistic != (Statistic{}) {
		change := r.Statistic.of(definedOnly(moved, a.shares)) - r.Statistic.of(definedOnly(values, a.shares))
		for i := range moved {
			moved[i], values[i] = change, 0
		}
	}
	for i := range moved {
		if moved[i] -= values[i] + floats.Dot(a.slopes.RawRowView(i), shift.RawRowView(i)); !finite(moved[i]) {
			moved[i] = 0
		}
		if limit := slices.Max(a.linearUpTo); limit > 0 { // a pole
			moved[i] = min(max(moved[i], -limit), limit)
		}
	}
	return moved
}

func (r *run) fullCurvature(a *analysis) []float64 {
	ones := make([]float64, r.outputs)
	floats.AddConst(1, ones)
	return r.curvature(a, ones)
}

// twinsNeeded is how many twins would measure that bias to within the standard
// error, or 0 if even at worst it is the smaller.
func (r *run) twinsNeeded(survey *analysis, size int) int {
	if r.joint.OuterDim() < twinDim || len(r.innerBases()) == 0 {
		return 0
	}
	stdErr := survey.correction.StdErr * math.Sqrt(float64(survey.len())/float64(size))
	ratio := math.Abs(stat.Mean(r.fullCurvature(survey), survey.shares)) / stdErr
	if !(ratio > 1) {
		return 0
	}
	return min(powerOfTwo(min(max(4*ratio*ratio, float64(size)/8), largestPilot)), survey.len())
}

// twins returns the first count points of the pilot with fresh inner coordinates.
func (r *run) twins(survey *analysis, count int) *batch {
	outerDim, spread := r.joint.OuterDim(), emulator.SpreadFor(len(r.bases))
	base := points.Take(points.NewSobol(len(r.bases), points.Split(r.Seed, jointStream)), 0, count)
	// Another scramble of the same axes would be a function of the first one.
	fresh := points.Take(points.NewSobol(len(r.innerBases()), points.Split(r.Seed, twinStream)), 0, count)
	for i, j := range rand.New(rand.NewPCG(r.Seed, twinStream)).Perm(count) {
		copy(base.RawRowView(i)[outerDim:], fresh.RawRowView(j))
	}
	return &batch{base, spread.Apply(base, r.bases), func(sobol, added pool) (pool, error) {
		p := sobol.joined(added)
		p.twins, p.scheme = count, fmt.Sprintf("pooled, with %d outer points run twice to measure bias", count)
		var unseen mat.Dense
		unseen.Sub(added.Y, survey.emulator.At(added.Base, added.Values))
		if shares, _ := commonShares(survey.emulator.HeldOut, &unseen, p.Weights, added.Weights); floats.Max(shares) > 0 {
			p.Unseen = count // a fit that saw one twin would hide what it shares with the other
		}
		return p, nil
	}}
}

// commonShares returns, for each output, the share of the residuals' variance
// that twins have in common, or zero if it may be chance; and the largest of
// their standard errors.
func commonShares(first, second *mat.Dense, firstWeights, secondWeights []float64) (shares []float64, stdErr float64) {
	n, outputs := second.Dims()
	shares = make([]float64, outputs)
	for k := range shares {
		products, squares, total := make([]float64, n), make([]float64, n), 0.0
		for i := range n {
			a, b, weight := first.At(i, k), second.At(i, k), math.Sqrt(firstWeights[i]*secondWeights[i])
			products[i], squares[i] = weight*a*b, weight*(a*a+b*b)/2
			total += squares[i]
		}
		if total == 0 {
			continue
		}
		share := floats.Sum(products) / total
		floats.AddScaled(products, -share, squares)
		own := floats.Norm(products, 2) / total
		if stdErr = max(stdErr, own); share > 2*own {
			shares[k] = share
		}
	}
	return shares, stdErr
}

// missedCurvature returns that bias, where it can be measured, and its standard error.
func (r *run) missedCurvature(a *analysis) uncertainty {
	changes := func() []float64 { return r.fullCurvature(a) }
	var shareErr float64
	switch n := a.len(); {
	case a.twins > 0 && a.Unseen == 0:
		return uncertainty{spread: math.Abs(stat.Mean(changes(), a.shares)) / math.Sqrt(float64(a.twins))}
	case a.twins > 0:
		shares, stdErr := commonShares(a.emulator.HeldOut, blas.Rows(a.emulator.HeldOut, n-a.twins, n), a.Weights, a.Weights[n-a.twins:])
		shareErr = stdErr * stat.Mean(changes(), a.shares)
		changes = func() []float64 { return r.curvature(a, shares) }
	case len(r.innerBases()) > 0:
		return uncertainty{}
	}
	terms := changes()
	bias := stat.Mean(terms, a.shares)
	floats.AddConst(-bias, terms)
	floats.Mul(terms, a.shares)
	return uncertainty{math.Hypot(floats.Norm(terms, 2), shareErr), bias}
}
