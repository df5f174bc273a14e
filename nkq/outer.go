package nkq

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/internal/emulator"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/points"
)

// An outerStage turns inner expectations into the answer. It never runs g.
type outerStage struct {
	joint     *measure.Joint
	f         Outer
	statistic Statistic
	seed      uint64
}

func (o outerStage) outerBases() []measure.Base { return o.joint.Bases()[:o.joint.OuterDim()] }

func (o outerStage) apply(j, theta *mat.Dense) []float64 {
	if o.f == nil {
		return mat.Col(nil, 0, j)
	}
	values := make([]float64, j.RawMatrix().Rows)
	o.f.Apply(values, j, theta)
	return values
}

// ErrUndefined matches the errors that report an f with no finite value at an
// estimate of J. They match nestquad.ErrBadInput too.
var ErrUndefined = errors.New("f is not finite")

func (o outerStage) undefinedAt(j, theta *mat.Dense, i int) error {
	return nestquad.BadInput("%w where %s and the inner expectation is estimated as %v; check f; if it is right, use the auto method or more inner points",
		ErrUndefined, nestquad.DescribePoint(o.joint.OuterNames(), theta.RawRowView(i)), j.RawRowView(i))
}

func (o outerStage) applyStrictly(j, theta *mat.Dense) ([]float64, error) {
	values := o.apply(j, theta)
	if i := slices.IndexFunc(values, func(v float64) bool { return !finite(v) }); i >= 0 {
		return nil, o.undefinedAt(j, theta, i)
	}
	return values, nil
}

// applyShifted returns f(j + scale·shift), given values = f(j). The true J is in
// f's domain, so a shift that leaves the domain is shortened until it does not.
func (o outerStage) applyShifted(values []float64, j, shift, theta *mat.Dense, scale float64) []float64 {
	shifted, pending := slices.Clone(values), make([]int, len(values))
	for i := range pending {
		pending[i] = i
	}
	for tries := 0; len(pending) > 0 && tries < 12; tries++ {
		moved, at := blas.Pick(j, pending), theta
		for k, i := range pending {
			floats.AddScaled(moved.RawRowView(k), scale, shift.RawRowView(i))
		}
		if tries > 0 {
			at = blas.Pick(theta, pending)
		}
		var failed []int
		for k, v := range o.apply(moved, at) {
			if finite(v) {
				shifted[pending[k]] = v
			} else if finite(values[pending[k]]) {
				failed = append(failed, pending[k])
			}
		}
		pending, scale = failed, scale/3
	}
	return shifted
}

// An uncertainty is what the error in J does to the answer.
type uncertainty struct{ spread, bias float64 }

// propagate carries each error path in a matrix with paths, and its
// mirror image, through f. Their difference is the first-order effect on the
// summary, and their average the bias that f's curvature causes.
func (o outerStage) propagate(j, theta *mat.Dense, summary func(values []float64) float64) uncertainty {
	n, outputs := j.RawMatrix().Rows, j.RawMatrix().Cols/(1+emulator.Paths)
	mean := blas.Block(j, 0, 0, n, outputs)
	values := o.apply(mean, theta)
	centre := summary(values)
	var odd, even [emulator.Paths]float64
	blas.Parallel(emulator.Paths, func(b int) {
		shift := blas.Block(j, 0, (1+b)*outputs, n, outputs)
		up, down := summary(o.applyShifted(values, mean, shift, theta, 1)), summary(o.applyShifted(values, mean, shift, theta, -1))
		odd[b], even[b] = (up-down)/2, (up+down)/2-centre
	})
	bias, scatter := stat.MeanStdDev(even[:], nil)
	return uncertainty{math.Hypot(floats.Norm(odd[:], 2)/math.Sqrt(emulator.Paths), scatter), bias}
}

// linearSpread is the spread of the paths' first-order effects on the statistic.
func (o outerStage) linearSpread(j, theta *mat.Dense, shares []float64) float64 {
	n, outputs := j.RawMatrix().Rows, j.RawMatrix().Cols/(1+emulator.Paths)
	mean, resolution := blas.Block(j, 0, 0, n, outputs), make([]float64, outputs)
	for k := range resolution {
		resolution[k], _ = moments(mat.Col(nil, outputs+k, j), shares)
	}
	slopes := o.slopeRule(mean, theta, shares, resolution).at(mean, theta)
	var effects [emulator.Paths]float64
	for i, share := range shares {
		for b := range effects {
			effects[b] += share * floats.Dot(slopes.RawRowView(i), j.RawRowView(i)[(1+b)*outputs:][:outputs])
		}
	}
	return floats.Norm(effects[:], 2) / math.Sqrt(emulator.Paths)
}

func (u uncertainty) halfWidth() float64 {
	return emulator.StudentFactor(emulator.Paths)*u.spread + math.Abs(u.bias)
}

// freeNodes are outer nodes at which only the fitted J is evaluated.
type freeNodes struct {
	base, theta *mat.Dense
	weights     []float64
}

func (o outerStage) freeNodes(stream, from, count int) (nodes freeNodes, err error) {
	bases := o.outerBases()
	sequence := points.NewSobol(len(bases), points.Split(o.seed, stream))
	// Far in the tails, a conditional distribution may get an impossible argument.
	for _, spread := range []emulator.Spread{emulator.FreeSpreadFor(len(bases)), {}} {
		nodes.base = points.Take(sequence, from, count)
		nodes.weights = spread.Apply(nodes.base, bases)
		if nodes.theta, err = o.joint.MapOuter(nodes.base); err == nil {
			break
		}
	}
	return nodes, err
}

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
}

const (
	replicates = 8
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
	paths := j.WithPaths(nodes.base, nodes.theta)
	result.uncertainty = o.propagate(paths, nodes.theta, func(values []float64) float64 {
		return o.statistic.of(definedOnly(values, nodes.weights))
	})
	// Small errors may move no node across a jump in f. A slope that spreads the jump still sees them.
	result.spread = max(result.spread, o.linearSpread(paths, nodes.theta, normalised(nodes.weights)))
	var values, weights [replicates][]float64
	var failures [replicates]error
	var along []float64 // the first replicate's nodes, if θ has one axis
	for count := 256; ; count *= 2 {
		var estimates [replicates]float64
		err := blas.Try(ctx, replicates, func(r int) error {
			for len(values[r]) < count {
				nodes, err := o.freeNodes(r, len(values[r]), min(count-len(values[r]), 2048))
				if err != nil {
					return err
				}
				mean := j.At(nodes.base, nodes.theta)
				block := o.apply(mean, nodes.theta)
				if i := slices.IndexFunc(block, func(v float64) bool { return !finite(v) }); i >= 0 && failures[r] == nil {
					failures[r] = o.undefinedAt(mean, nodes.theta, i)
				}
				if r == 0 && o.joint.OuterDim() == 1 {
					along = append(along, nodes.base.RawMatrix().Data...)
				}
				values[r], weights[r] = append(values[r], block...), append(weights[r], nodes.weights...)
			}
			estimates[r] = o.statistic.of(definedOnly(values[r], weights[r]))
			return nil
		})
		if err != nil {
			return integral{}, err
		}
		result.value, result.halfWidth = stat.Mean(estimates[:], nil), stoppingFactor*halfWidthOfMean(estimates[:])
		if along != nil && o.statistic == (Statistic{}) {
			result.halfWidth = max(result.halfWidth, largestStep(along, values[0], weights[0])*3/replicates)
		}
		goal := max(0.15*max(result.spread, until.stdErr), until.precision*stat.PopStdDev(definedOnly(values[0][:256], weights[0][:256])), 1e-15*math.Abs(result.value))
		// Equal estimates may only mean that no node has met a rare event yet.
		if result.halfWidth > 0 && result.halfWidth <= goal || 2*count*replicates > limit {
			break
		}
	}
	all, allWeights := slices.Concat(values[:]...), slices.Concat(weights[:]...)
	defined, definedWeights := definedOnly(all, allWeights)
	lo, hi := floats.Min(defined), floats.Max(defined)
	result.constant = lo == hi
	if len(defined) < len(all) || math.IsNaN(lo) {
		if result.undefined = undefinedShare(all, allWeights); result.undefined > until.undefined {
			return integral{}, failures[slices.IndexFunc(failures[:], func(err error) bool { return err != nil })]
		}
		result.halfWidth += result.undefined * (hi - lo) * max(1, o.statistic.influence(defined, definedWeights)(result.value))
	}
	return result, nil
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
	}
	return result
}
