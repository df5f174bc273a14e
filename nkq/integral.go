package nkq

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/internal/emulator"
	"github.com/nestquad/nestquad/internal/moments"
)

// An integral is a statistic of f(J(θ)) for a fitted J.
type integral struct {
	j     *Surface
	value float64
	uncertainty
	// halfWidth covers the free nodes' own error, and any mass left out.
	halfWidth float64
	// undefined is the probability of θ at which f has no value at the fitted J.
	undefined float64
	constant  bool // f took one value at every node
	endless   bool // its mean, or g's, looks infinite
}

const (
	replicates = 8
	// Every node's value is held, which at this many comes to about 1 GB.
	mostFreeNodes = 1 << 24
	// stoppingFactor allows for stopping when the replicates happen to agree.
	stoppingFactor = 1.4
	// undefinedLimit is the most probability that may be left out, with a warning,
	// because the fitted J leaves f's domain there.
	undefinedLimit = 2e-3
)

// A refinement says when an integration may stop, and what it may leave out.
type refinement struct {
	stdErr    float64 // of the fit, if known; it stops well below that, or below the paths' spread
	precision float64 // or at this share of f's standard deviation
	work      int     // or after this many basis values
	undefined float64
}

func (o outerStage) integrate(ctx context.Context, j emulator.Function, until refinement) (integral, error) {
	limit := until.work / (j.Cost() + 40*o.joint.OuterDim() + 64)
	nodes, err := o.freeNodes(replicates, 0, powerOfTwo(float64(min(max(limit/32, 512), 8192))))
	if err != nil {
		return integral{}, err
	}
	result := integral{j: &Surface{o.joint, j}}
	paths := j.WithPaths(nodes.Base, nodes.Values)
	fence, wild := o.newFence(paths, nodes)
	result.uncertainty = o.propagate(paths, nodes.Values, func(values []float64) float64 {
		return o.statistic.of(definedOnly(values, nodes.Weights))
	})
	// Small errors may move no node across a jump in f. A slope that spreads the jump still sees them.
	result.spread = max(result.spread, o.linearSpread(paths, nodes.Values, normalised(nodes.Weights)))
	sums := replicated{outerStage: o, j: j, fence: fence}
	for count := 256; ; count *= 2 {
		if err := sums.extend(ctx, count); err != nil {
			return integral{}, err
		}
		result.value, result.halfWidth = sums.estimate()
		spread := moments.StdDev(definedOnly(sums.values[0][:256], sums.weights[0][:256]))
		goal := max(0.15*max(result.spread, until.stdErr), until.precision*spread, 1e-15*math.Abs(result.value))
		// Equal estimates may only mean that no node has met a rare event yet.
		if result.halfWidth > 0 && result.halfWidth <= goal || 2*count*replicates > min(limit, mostFreeNodes) {
			break
		}
	}
	noise := o.noiseBias(j, fence, nodes, limit)
	result.value, result.halfWidth = result.value-noise.bias, floats.Norm([]float64{result.halfWidth, wild, 2 * noise.spread}, 2)
	all, allWeights := slices.Concat(sums.values[:]...), slices.Concat(sums.weights[:]...)
	defined, definedWeights := definedOnly(all, allWeights)
	lo, hi := floats.Min(defined), floats.Max(defined)
	result.constant = lo == hi
	result.endless = o.statistic.kind != "quantile" && tailShape(defined, definedWeights) > endlessShape
	if len(defined) < len(all) || math.IsNaN(lo) {
		if result.undefined = undefinedShare(all, allWeights); result.undefined > until.undefined {
			return integral{}, cmp.Or(sums.failures[:]...)
		}
		result.halfWidth += result.undefined * (hi - lo) * max(1, o.statistic.influence(defined, definedWeights)(result.value))
	}
	return result, nil
}

// replicated is f of a fitted J on independent scrambles of the free nodes.
type replicated struct {
	outerStage
	j     emulator.Function
	fence *fence

	values, weights [replicates][]float64
	failures        [replicates]error // the first θ at which f is undefined
	along           []float64         // the first replicate's nodes, if θ has one axis
}

// extend brings each replicate to count nodes.
func (s *replicated) extend(ctx context.Context, count int) error {
	return blas.Try(ctx, replicates, func(r int) error {
		for have := len(s.values[r]); have < count && ctx.Err() == nil; have = len(s.values[r]) {
			nodes, err := s.freeNodes(r, have, min(count-have, 2048))
			if err != nil {
				return err
			}
			mean := s.j.At(nodes.Base, nodes.Values)
			block := s.apply(mean, nodes.Values)
			if i := slices.IndexFunc(block, func(v float64) bool { return !finite(v) }); i >= 0 && s.failures[r] == nil {
				s.failures[r] = s.undefinedAt(mean, nodes.Values, i)
			}
			s.fence.hold(block, s.j, nodes)
			if r == 0 && s.joint.OuterDim() == 1 {
				s.along = append(s.along, nodes.Base.RawMatrix().Data...)
			}
			s.values[r], s.weights[r] = append(s.values[r], block...), append(s.weights[r], nodes.Weights...)
		}
		return ctx.Err()
	})
}

func (s *replicated) estimate() (value, halfWidth float64) {
	var estimates [replicates]float64
	blas.Parallel(replicates, func(r int) { estimates[r] = s.statistic.of(definedOnly(s.values[r], s.weights[r])) })
	halfWidth = stoppingFactor * halfWidthOfMean(estimates[:])
	if s.along != nil && s.statistic == (Statistic{}) {
		halfWidth = max(halfWidth, largestStep(s.along, s.values[0], s.weights[0])*3/replicates)
	}
	return stat.Mean(estimates[:], nil), halfWidth
}

// largestStep is the most that moving one node past its neighbour could change
// the mean. Along one axis a jump in f falls within a single cell, where every
// replicate may land on the same side and so agree on the wrong value.
func largestStep(along, values, weights []float64) (step float64) {
	order := make([]int, len(along))
	floats.Argsort(slices.Clone(along), order)
	for k := 1; k < len(order); k++ {
		if change := weights[order[k]] * math.Abs(values[order[k]]-values[order[k-1]]); change > step && finite(change) {
			step = change
		}
	}
	return step / floats.Sum(weights)
}

func undefinedShare(values, weights []float64) (share float64) {
	for i, v := range values {
		if !finite(v) {
			share += weights[i]
		}
	}
	return share / floats.Sum(weights)
}

// definedOnly drops the values that are not finite. If none is left it gives one NaN.
func definedOnly(values, weights []float64) (keptValues, keptWeights []float64) {
	if finite(floats.Sum(values)) {
		return values, weights
	}
	for i, v := range values {
		if finite(v) {
			keptValues, keptWeights = append(keptValues, v), append(keptWeights, weights[i])
		}
	}
	if keptValues == nil {
		return []float64{math.NaN()}, []float64{1}
	}
	return keptValues, keptWeights
}

// result reports the integral, given the half-width that the error in J causes.
func (i integral) result(fitHalfWidth float64) Result {
	result := Result{J: i.j}
	result.Estimate, result.Interval = i.value, nestquad.Around(i.value, math.Hypot(fitHalfWidth, i.halfWidth))
	if i.undefined > 1e-12 {
		result.Warn("f is undefined at the fitted J for a share %.2g of θ; that share is left out, and the interval allows for it", i.undefined)
	}
	if i.constant && fitHalfWidth == 0 {
		result.WithdrawInterval()
	} else if i.endless {
		result.Interval = nil
		result.Warn("the mean looks infinite, or rests on values too rare to sample: no interval is given")
	}
	return result
}
