package nkq

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/internal/emulator"
	"github.com/nestquad/nestquad/points"
)

// largestPilot is enough points to choose a scheme at any budget.
const largestPilot = 1 << 14

// automatic fits an emulator of g to evaluations scattered over θ and x together,
// integrates x out of it, and corrects the answer with the residuals.
// docs/methods.md describes it in full.
func (r *run) automatic(ctx context.Context) (Result, error) {
	stream := &sobolStream{run: r}
	size := r.Budget
	if r.Tolerance.IsSet() && size >= 1024 {
		size = 256
	}
	for {
		result, err := r.attempt(ctx, stream, size)
		// A further attempt reuses the Sobol points, and nothing else.
		reach := r.g.Left() + stream.len()
		if err == nil && r.met(result) || err != nil && !errors.Is(err, ErrUndefined) || reach <= size {
			return result, err
		}
		growth := 4.0
		if err == nil {
			// Errors seldom fall faster than 1/n, and an attempt should be worth its fit.
			growth = min(max(result.Interval.HalfWidth()/r.Tolerance.At(result.Estimate), 2), 16)
		}
		if size *= powerOfTwo(growth); 2*size > reach {
			size = reach
		}
	}
}

// attempt answers from size evaluations: a pilot, then a batch that the pilot designs.
func (r *run) attempt(ctx context.Context, stream *sobolStream, size int) (Result, error) {
	pilot, err := stream.first(ctx, max(min(size/2, largestPilot), min(stream.len(), largestPilot)))
	if err != nil {
		return Result{}, err
	}
	survey, err := r.analyse(ctx, pilot, emulator.Survey(r.Solver), nil, emulator.Work(size)/32)
	if err != nil {
		return Result{}, err
	}
	if survey.undefined > undefinedLimit && r.Statistic == (Statistic{}) {
		result, err := r.nestedSampling(ctx, Sobol, min(size-pilot.len(), r.g.Left()))
		result.Chose("scheme", "nested QMC, since no emulator keeps J where f is defined")
		return result, err
	}
	data, err := r.secondBatch(ctx, stream, survey, size)
	if err != nil {
		return Result{}, err
	}
	final, err := r.analyse(ctx, data, emulator.Thorough(size, r.Solver), survey, emulator.Work(size))
	if err != nil {
		return Result{}, err
	}
	final.optimism = survey.optimismOn(final)
	result, err := r.polish(ctx, final, emulator.Work(size))
	if errors.Is(err, ErrUndefined) {
		if result, err = r.conclude(ctx, survey, emulator.Work(size)); err == nil {
			result.Warn("the fit to all the evaluations leaves f's domain, so the answer rests on the first %d", pilot.len())
		}
	}
	return result, err
}

// mostWork is about half a minute of one core.
const mostWork = 1 << 36

// polish concludes and, under a tolerance that only the emulator's integration
// stands in the way of, integrates harder: that costs no evaluations.
func (r *run) polish(ctx context.Context, a *analysis, work int) (Result, error) {
	for {
		result, err := r.conclude(ctx, a, work)
		if err != nil || !r.Tolerance.IsSet() || r.met(result) || work >= mostWork || result.Interval == nil ||
			8*a.emulator.Correct(a.shares, a.slopes).HalfWidth() > min(result.Interval.HalfWidth(), 4*r.Tolerance.At(result.Estimate)) {
			return result, err
		}
		work *= 8
		if a.j, err = a.emulator.Conditional(ctx, r.joint, work, points.Split(r.Seed, pathStream)); err != nil {
			return Result{}, err
		}
	}
}

// secondBatch brings the pilot up to size evaluations, in the way that suits what it showed.
func (r *run) secondBatch(ctx context.Context, stream *sobolStream, survey *analysis, size int) (pool, error) {
	spare := size - max(stream.len(), survey.len())
	var extra *batch
	var err error
	if count := min(r.twinsNeeded(survey, size), spare); count > 0 {
		extra = r.twins(survey, count)
	} else if extra, err = r.focus(survey, spare); err != nil {
		return pool{}, err
	}
	if extra == nil {
		return stream.first(ctx, size)
	}
	data, err := stream.first(ctx, size-len(extra.weights))
	if err != nil {
		return pool{}, err
	}
	added, err := r.evaluatePool(ctx, extra.base, extra.weights)
	if err != nil {
		return pool{}, err
	}
	return extra.merge(data, added)
}

// An analysis is a fit to a pool, and what it says at the pool's own points.
type analysis struct {
	pool
	emulator *emulator.Emulator
	j        *emulator.Emulator
	// theta, means and slopes are θ, J(θ) and the statistic's derivative in J.
	theta, means, slopes *mat.Dense
	undefined            float64 // the share of θ at which f has no value
	optimism             float64 // how far held-out residuals understate the error
}

// analyse fits the emulator, judging it where an earlier analysis, if there is
// one, says that it matters. If J then leaves f's domain, it fits again with
// the emulator held to the signs that g has shown.
func (r *run) analyse(ctx context.Context, data pool, effort emulator.Effort, earlier *analysis, work int) (*analysis, error) {
	a := &analysis{pool: data, optimism: uncheckedOptimism}
	base := blas.Block(data.Base, 0, 0, data.len(), r.joint.OuterDim())
	var err error
	if a.theta, err = r.joint.MapOuter(base); err != nil {
		return nil, err
	}
	var previous *emulator.Emulator
	if earlier != nil {
		previous, a.Bounded = earlier.emulator, earlier.Bounded
		a.Sensitivity = r.sensitivity(earlier.j.At(base, a.theta), a.theta, data.shares, earlier.resolution())
	}
	seed := points.Split(r.Seed, pathStream)
	for {
		if a.emulator, err = emulator.Fit(ctx, a.Sample, effort, previous, seed); err != nil {
			return nil, err
		}
		if a.j, err = a.emulator.Conditional(ctx, r.joint, work, seed); err != nil {
			return nil, err
		}
		a.means = a.j.At(base, a.theta)
		if a.undefined = undefinedShare(r.apply(a.means, a.theta), data.shares); a.undefined < undefinedLimit/20 || a.Bounded {
			break
		}
		a.Bounded, previous = true, nil
	}
	a.slopes = r.sensitivity(a.means, a.theta, data.shares, a.resolution())
	return a, nil
}

// resolution is, for each output, a change in J that is too small for the data to see.
func (a *analysis) resolution() []float64 {
	sizes := make([]float64, a.Y.RawMatrix().Cols)
	for k := range sizes {
		_, energy := moments(mat.Col(nil, k, a.emulator.HeldOut), a.shares)
		sizes[k] = math.Sqrt(energy/float64(a.len())) / 4
	}
	return sizes
}

// Bounds on the optimism, and its value where the second batch cannot measure it.
// They were set by "go run ./bench/accuracy bench/accuracy/tuning".
const leastOptimism, uncheckedOptimism, mostOptimism = 1.25, 1.5, 2.5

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
	var values *mat.Dense
	if later.Values != nil {
		values = blas.Pick(later.Values, rows)
	}
	errs := a.emulator.At(blas.Pick(later.Base, rows), values)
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

func (r *run) conclude(ctx context.Context, a *analysis, work int) (Result, error) {
	correction := a.emulator.Correct(a.shares, a.slopes)
	integral, err := r.integrate(ctx, a.j.Finest(), correction.StdErr, emulator.Precision(work), work/2)
	if err != nil {
		return Result{}, err
	}
	missed := r.missedCurvature(a)
	if emulator.Debug || os.Getenv("NQPARTS") != "" {
		fmt.Fprintf(os.Stderr, "PARTS %.17g %g %g %g %g %g %g %v %s\n", integral.value, correction.Shift, correction.StdErr, correction.Freedom, integral.spread, integral.bias, integral.halfWidth, missed, a.scheme)
	}
	integral.value += correction.Shift + missed.bias
	halfWidth := math.Hypot(a.optimism*max(correction.HalfWidth(), emulator.StudentFactor(emulator.Paths)*integral.spread), 2*missed.spread)
	if missed.bias == 0 {
		halfWidth += math.Abs(integral.bias)
	}
	result := integral.result(halfWidth)
	result.Chose("scheme", "%s", a.scheme)
	for k, description := range a.emulator.Describe() {
		result.Chose(fmt.Sprintf("output %d", k+1), "%s", description)
	}
	return result, nil
}
