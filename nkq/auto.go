package nkq

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/nestquad/nestquad/internal/emulator"
	"github.com/nestquad/nestquad/points"
)

const (
	// largestPilot is enough points to choose a scheme at any budget.
	largestPilot = 1 << 14
	// Fits hold at most this many points, and numbers. Further ones only correct the answer.
	largestPool, poolEntries = 1 << 16, 1 << 22
)

// automatic fits an emulator of g to evaluations scattered over θ and x together,
// integrates x out of it, and corrects the answer with the residuals.
// docs/methods.md describes it in full.
func (r *run) automatic(ctx context.Context) (Result, error) {
	if err := r.Solver.Admit(min(r.Budget, emulator.Thorough(r.Budget, r.Solver).KernelPoints)); err != nil {
		return Result{}, err
	}
	stream := &sobolStream{run: r}
	size := r.Budget
	if r.Tolerance.IsSet() && size >= 1024 {
		size = 256
	}
	for {
		stream.last = size >= r.g.Left()+stream.len()
		result, err := r.attempt(ctx, stream, size)
		// A further attempt reuses the Sobol points, and nothing else.
		reach := r.g.Left() + stream.len()
		curable := errors.Is(err, ErrUndefined) && size < DefaultBudget // beyond that, f itself is at fault
		if err == nil && r.met(result) || err != nil && !curable || reach <= size {
			return result, err
		}
		growth := 4.0
		if err == nil {
			// Errors seldom fall faster than 1/n, and an attempt should be worth its fit.
			growth = min(max(result.Interval.HalfWidth()/r.Tolerance.At(result.Estimate), 2), 16)
		}
		if size *= powerOfTwo(growth); 2*size > reach || int64(size)*int64(r.outputs) > r.Solver.Memory()/16 { // the last attempt alone keeps no outputs
			size = reach
		}
	}
}

// attempt answers from size evaluations: a pilot, a batch that the pilot designs,
// and at large budgets a remainder that is never held whole.
func (r *run) attempt(ctx context.Context, stream *sobolStream, size int) (Result, error) {
	held, work := min(size, largestPool, powerOfTwo(float64(poolEntries/max(len(r.bases), r.outputs)))), emulator.Work(size)
	pilot, err := stream.between(ctx, 0, min(max(held/2, stream.len()), held, largestPilot))
	if err != nil {
		return Result{}, err
	}
	survey, err := r.survey(ctx, pilot, emulator.Work(held))
	if err != nil {
		return Result{}, err
	}
	if left := min(size-pilot.len(), r.g.Left()); survey.failed() && r.Statistic == (Statistic{}) && left > 0 {
		result, err := r.nestedSampling(ctx, Sobol, left)
		result.Chose("scheme", "nested QMC, since no emulator gives a J that f can rely on")
		return result, err
	}
	data, sobolRows, err := r.secondBatch(ctx, stream, survey, held, size-stream.len())
	if err != nil {
		return Result{}, err
	}
	final, err := r.analyse(ctx, data, emulator.Thorough(size, r.Solver), survey, work)
	if err != nil {
		return Result{}, err
	}
	final.optimism = survey.optimismOn(final)
	if err := r.correctFurther(ctx, final, stream, sobolRows, sobolRows+size-held); err != nil {
		return Result{}, err
	}
	return r.answer(ctx, survey, final, work)
}

// survey takes a first look at the pilot, and a second if that failed:
// giving up on the emulator needs better grounds than a first look.
func (r *run) survey(ctx context.Context, pilot pool, work int) (*analysis, error) {
	first, err := r.analyse(ctx, pilot, emulator.Survey(r.Solver), nil, work/32)
	if err != nil || !first.failed() {
		return first, err
	}
	return r.analyse(ctx, pilot, emulator.Thorough(pilot.len(), r.Solver), first, work/2)
}

// failed reports whether nested QMC is likely to do better than the emulator.
func (a *analysis) failed() bool { return a.undefined > undefinedLimit || a.hopeless() }

// answer concludes from the final fit or, if that leaves f's domain, from the survey.
func (r *run) answer(ctx context.Context, survey, final *analysis, work int) (Result, error) {
	result, err := r.polish(ctx, final, work)
	if !errors.Is(err, ErrUndefined) {
		return result, err
	}
	if result, err = r.conclude(ctx, survey, work, undefinedLimit); err == nil {
		result.Warn("the fit to all the evaluations leaves f's domain, so the answer rests on the first %d", survey.len())
		return result, nil
	}
	// f was defined at the pilot's own points, so the fault is the fit's.
	return r.conclude(ctx, final, work, 50*undefinedLimit)
}

// secondBatch brings the pilot up to size evaluations, in the way that suits what
// it showed, with at most spare of them off the Sobol sequence. It also returns
// how many are on it.
func (r *run) secondBatch(ctx context.Context, stream *sobolStream, survey *analysis, size, spare int) (pool, int, error) {
	spare = min(spare, size-survey.len())
	var extra *batch
	if count := min(r.twinsNeeded(survey, size), spare); count > 0 {
		extra = r.twins(survey, count)
	} else {
		extra = r.focus(survey, spare)
	}
	if extra != nil {
		size -= len(extra.weights)
	}
	data, err := stream.between(ctx, 0, size)
	if extra == nil || err != nil {
		return data, size, err
	}
	values, y, err := r.evaluate(ctx, extra.base)
	if err != nil {
		return pool{}, 0, err
	}
	data, err = extra.merge(data, r.newPool(extra.base, values, y, extra.weights))
	return data, size, err
}

// mostWork is about half a minute of one core.
const mostWork = 1 << 36

// polish concludes and, under a tolerance that only the emulator's integration stands
// in the way of, integrates harder for as long as that helps: it costs no evaluations.
func (r *run) polish(ctx context.Context, a *analysis, work int) (Result, error) {
	for before := math.Inf(1); ; {
		result, err := r.conclude(ctx, a, work, undefinedLimit)
		halfWidth := result.Interval.HalfWidth()
		if err != nil || !r.Tolerance.IsSet() || r.met(result) || work >= mostWork || !(1.3*halfWidth < before) ||
			8*a.correction.HalfWidth() > min(halfWidth, 4*r.Tolerance.At(result.Estimate)) {
			return result, err
		}
		before, work = halfWidth, 8*work
		if a.j, err = a.emulator.Conditional(ctx, r.joint, a.stage.slopes, work, points.Split(r.Seed, pathStream)); err != nil {
			return Result{}, err
		}
	}
}

// conclude integrates f of the fitted J, and adds what the residuals say it misses.
// It fails if f is undefined for more than the given share of θ.
func (r *run) conclude(ctx context.Context, a *analysis, work int, undefined float64) (Result, error) {
	j, until := a.j.Finest(), refinement{a.correction.StdErr, emulator.Precision(work), work / 2, undefined}
	if j.Cost() > 8*a.j.Cost() { // each θ needs an inner integral, so this is where the work belongs
		until.work = 2 * work
	}
	integral, err := a.stage.integrate(ctx, j, until)
	if err != nil {
		return Result{}, err
	}
	endless, err := r.innerLooksEndless(a)
	if err != nil {
		return Result{}, err
	}
	integral.endless = integral.endless || endless
	missed := r.missedCurvature(a)
	integral.value += a.correction.Shift + missed.bias
	halfWidth := math.Hypot(a.halfWidth(integral.spread), 2*missed.spread)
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
