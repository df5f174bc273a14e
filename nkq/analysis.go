package nkq

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/internal/emulator"
	"github.com/nestquad/nestquad/internal/moments"
	"github.com/nestquad/nestquad/points"
)

// An analysis is a fit to a pool, and what it says at the pool's own points.
type analysis struct {
	pool
	stage    outerStage
	emulator *emulator.Emulator
	j        *emulator.Emulator
	// theta, means and slopes are θ, J(θ) and the statistic's derivative in J.
	theta, means, slopes *mat.Dense
	undefined            float64 // the share of θ at which f has no value
	rule                 slopeRule
	linearUpTo           []float64 // from linearLimits
	correction           emulator.Correction
	optimism             float64 // how far held-out residuals understate the error
	evaluations          int     // those of the pool, and any that correctFurther added
}

// analyse fits the emulator, judging it where an earlier analysis, if there is
// one, says that it matters. If J then leaves f's domain, it fits again with
// the emulator held to the signs that g has shown.
func (r *run) analyse(ctx context.Context, data pool, effort emulator.Effort, earlier *analysis, work int) (*analysis, error) {
	a := &analysis{pool: data, optimism: uncheckedOptimism, evaluations: data.len()}
	base := blas.Block(data.Base, 0, 0, data.len(), r.joint.OuterDim())
	var err error
	if a.theta, err = r.joint.MapOuter(base); err != nil {
		return nil, err
	}
	var previous *emulator.Emulator
	if earlier != nil {
		previous, a.Bounded = earlier.emulator, earlier.Bounded
		a.Probe, a.Relative, a.Sensitivity = earlier.Probe, earlier.Relative, earlier.rule.at(earlier.j.At(base, a.theta), a.theta)
		earlier.damp(a.Sensitivity, a.Y)
	} else if a.Probe, err = r.probe(1024); err != nil {
		return nil, err
	} else {
		a.Relative = r.relativeOutputs(a.Y, a.theta)
	}
	seed := points.Split(r.Seed, pathStream)
	for {
		if a.emulator, err = emulator.Fit(ctx, a.Sample, effort, previous, seed); err != nil {
			return nil, err
		}
		a.stage = r.outerStage
		a.stage.relative, a.stage.scales = a.Relative, a.emulator.Scales()
		if a.j, err = a.emulator.Conditional(ctx, r.joint, a.stage.slopes, work, seed); err != nil {
			return nil, err
		}
		var j emulator.Function = a.j
		if finest := a.j.Finest(); slices.Contains(a.Relative, true) && a.len()*finest.Cost() < 8*work {
			j = finest // a slope of 1/J is only as good as J
		}
		a.means = j.At(base, a.theta)
		if a.undefined = undefinedShare(r.apply(a.means, a.theta), data.shares); a.undefined < undefinedLimit/20 || a.Bounded {
			break
		}
		a.Bounded, previous = true, nil
	}
	a.rule = a.stage.slopeRule(a.means, a.theta, data.shares, a.resolution())
	a.slopes = a.rule.at(a.means, a.theta)
	a.linearUpTo = a.linearLimits()
	a.damp(a.slopes, a.emulator.HeldOut)
	a.correction = a.emulator.Correct(a.shares, a.slopes)
	return a, nil
}

// damp lowers the slopes at points whose residual would swamp a Relative J over
// all the θ nearby. There f moves only as the residual's logarithm does.
func (a *analysis) damp(slopes, residuals *mat.Dense) {
	for i := range slopes.RawMatrix().Rows {
		excess := 1.0
		for k, limit := range a.linearUpTo {
			if limit > 0 {
				excess = max(excess, math.Abs(slopes.At(i, k)*residuals.At(i, k))/limit)
			}
		}
		floats.Scale((1+min(math.Log(excess), 4))/excess, slopes.RawRowView(i))
	}
}

// linearLimits gives, for each Relative output, the term of one point that would
// double a usual J over its √n neighbours.
func (a *analysis) linearLimits() []float64 {
	limits := make([]float64, len(a.Relative))
	for k, relative := range a.Relative {
		if relative {
			changes := mat.Col(nil, k, a.slopes)
			for i, slope := range changes {
				changes[i] = math.Abs(slope * a.means.At(i, k))
			}
			limits[k] = math.Sqrt(float64(a.len())) * quantiles(changes, a.shares, 0.8)[0]
		}
	}
	return limits
}

// resolution is, for each output, a change in J that is too small for the data to see.
func (a *analysis) resolution() []float64 {
	smallest := make([]float64, a.Y.RawMatrix().Cols)
	for k := range smallest {
		smallest[k] = moments.RMS(mat.Col(nil, k, a.emulator.HeldOut), a.shares) / math.Sqrt(float64(a.len())) / 4
	}
	return smallest
}

// Bounds on the optimism, and its value where the second batch cannot measure it.
// They were set by "go run ./bench/accuracy bench/accuracy/tuning".
const leastOptimism, uncheckedOptimism, mostOptimism = 1.2, 1.4, 2.5

// fewPoints is the number of evaluations at which the optimism is doubled.
const fewPoints = 64

// optimismOn compares the pilot fit's held-out residuals with its real errors at
// points that it never saw. Choosing among many fits makes the first too small.
func (a *analysis) optimismOn(later *analysis) float64 {
	var rows []int
	for i := a.len(); i < min(later.len(), a.len()+4096) && later.Crowding == nil; i++ {
		rows = append(rows, i)
	}
	if rows == nil {
		return uncheckedOptimism
	}
	errs := a.emulator.At(blas.Pick(later.Base, rows), blas.Pick(later.Values, rows))
	errs.Sub(errs, blas.Pick(later.Y, rows))
	var claimed, actual, total float64
	for i, share := range a.shares {
		claimed += share * math.Abs(floats.Dot(a.slopes.RawRowView(i), a.emulator.HeldOut.RawRowView(i)))
	}
	for k, i := range rows {
		actual += later.Weights[i] * math.Abs(floats.Dot(later.slopes.RawRowView(i), errs.RawRowView(k)))
		total += later.Weights[i]
	}
	if !(actual/total > leastOptimism*claimed) {
		return leastOptimism
	}
	return min(actual/total/claimed, mostOptimism)
}

// halfWidth is the first-order part of the interval, given the spread of the error
// paths. They and the residuals are two measures of one error, and either can miss
// a rare event, so the larger counts.
func (a *analysis) halfWidth(spread float64) float64 {
	spread = a.emulator.SpreadAfter(a.correction, spread, a.evaluations)
	halfWidth := a.optimism * (1 + fewPoints/float64(a.len())) * max(a.correction.HalfWidth(), emulator.StudentFactor(emulator.Paths)*spread)
	if slices.Contains(a.Relative, true) { // f is then far from linear over the error that the correction mends
		halfWidth = math.Hypot(halfWidth, a.correction.Shift)
	}
	return max(emulator.RareHalfWidth(a.Y, a.slopes, a.evaluations), halfWidth)
}

// hopeless reports whether f takes the logarithm or the inverse of g's one output,
// which varies widely at each θ in a way that the emulator has not caught.
func (a *analysis) hopeless() bool {
	if len(a.Relative) > 1 || !(a.linearUpTo[0] > 0 && mat.Min(a.Y) > 0) {
		return false
	}
	missed, unit := moments.RMS(blas.RowDots(a.slopes, a.emulator.HeldOut), a.shares), a.linearUpTo[0]/math.Sqrt(float64(a.len()))
	return missed > 0.7*unit && missed > 0.6*moments.RMS(a.innerTerms(), a.shares)
}

// innerTerms is what each output's difference from J does to the answer.
func (a *analysis) innerTerms() []float64 {
	terms := blas.RowDots(a.slopes, a.Y)
	floats.Sub(terms, blas.RowDots(a.slopes, a.means))
	return terms
}

// slopesAt returns J, and the statistic's derivative in it, at the θ of each base point.
func (r *run) slopesAt(a *analysis, base *mat.Dense) (means, slopes *mat.Dense, err error) {
	outer := blas.Block(base, 0, 0, base.RawMatrix().Rows, r.joint.OuterDim())
	theta, err := r.joint.MapOuter(outer)
	if err != nil {
		return nil, nil, err
	}
	means = a.j.At(outer, theta)
	return means, a.rule.at(means, theta), nil
}

// correctFurther improves a's correction with the Sobol points from … to−1.
func (r *run) correctFurther(ctx context.Context, a *analysis, stream *sobolStream, from, to int) error {
	if from == to {
		return nil
	}
	var total, sum, norm float64
	for start := from; start < to; start += r.batchRows() {
		stream.release(start)
		p, err := stream.between(ctx, start, min(to, start+r.batchRows()))
		if err != nil {
			return err
		}
		_, slopes, err := r.slopesAt(a, p.Base)
		if err != nil {
			return err
		}
		residuals := a.emulator.At(p.Base, p.Values)
		residuals.Sub(p.Y, residuals)
		a.damp(slopes, residuals)
		terms := blas.RowDots(slopes, residuals)
		floats.Mul(terms, p.Weights)
		total, sum, norm = total+floats.Sum(p.Weights), sum+floats.Sum(terms), math.Hypot(norm, floats.Norm(terms, 2))
	}
	// The two corrections are weighed by the variances that the pool predicts.
	// Going by the new points' own would trust them most when they met nothing rare.
	c, predicted := &a.correction, 0.0
	for i, share := range a.shares {
		predicted = math.Hypot(predicted, math.Sqrt(share*a.Weights[i]/total)*floats.Dot(a.slopes.RawRowView(i), a.emulator.HeldOut.RawRowView(i)))
	}
	kept := float64(a.len()) / float64(a.len()+to-from)
	if predicted > 0 {
		kept = 1 / (1 + square(c.StdErr/predicted))
	}
	a.evaluations += to - from
	c.Shift = kept*c.Shift + (1-kept)*sum/total
	c.StdErr = math.Hypot(kept*c.StdErr, (1-kept)*max(predicted, norm/total))
	return nil
}
