package nkq

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"

	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/internal/emulator"
	"github.com/nestquad/nestquad/points"
)

// A pool is the state of Auto: evaluations scattered over all the variables, and
// the latest fit to them.
type pool struct {
	*run
	sample   emulator.Sample
	emulator *emulator.Emulator
	j        *Surface
}

func (p *pool) size() int { return len(p.sample.Weights) }

// automatic fits an emulator of g to evaluations scattered over θ and x together,
// integrates x out of it, and corrects the answer with the residuals.
func (r *run) automatic(ctx context.Context) (Result, error) {
	p := &pool{run: r, sample: emulator.Sample{Bases: r.bases}}
	size := r.Budget
	if r.Tolerance.IsSet() {
		size = min(size, 256)
	}
	for {
		if err := p.extend(ctx, size-p.size()); err != nil {
			return Result{}, err
		}
		if p.emulator == nil {
			if err := p.fit(ctx, emulator.Survey(r.Solver), work(size)/32); err != nil {
				return Result{}, err
			}
		}
		if err := p.fit(ctx, emulator.Thorough(size, r.Solver), work(size)); err != nil {
			return Result{}, err
		}
		result, err := p.conclude(ctx, work(size))
		if errors.Is(err, errUndefined) && r.g.Left() > 0 {
			size = min(4*size, r.Budget)
			continue
		}
		if err != nil || r.g.Left() == 0 || r.met(result) {
			return result, err
		}
		size = min(4*size, r.Budget)
	}
}

// work is how many kernel values an analysis of n evaluations may compute.
func work(n int) int { return int(0x1p29 * math.Pow(max(float64(n), 256)/1024, 0.5)) }

// extend evaluates g at the next points of one Sobol sequence.
func (p *pool) extend(ctx context.Context, count int) error {
	sequence := points.NewSobol(len(p.bases), points.Split(p.Seed, jointStream))
	base := points.Take(sequence, p.size(), count)
	weights := emulator.SpreadFor(len(p.bases)).Apply(base, p.bases)
	values, y, err := p.evaluate(ctx, base)
	if err != nil {
		return err
	}
	s := &p.sample
	s.Base, s.Y, s.Weights = stack(s.Base, base), stack(s.Y, y), append(s.Weights, weights...)
	if emulator.Warped(p.joint) {
		s.Values = stack(s.Values, values)
	}
	return nil
}

func stack(a, b *mat.Dense) *mat.Dense {
	if a == nil {
		return b
	}
	var both mat.Dense
	both.Stack(a, b)
	return &both
}

// fit refits the emulator, judging it where the last fit says that it matters.
func (p *pool) fit(ctx context.Context, effort emulator.Effort, work int) (err error) {
	if p.j != nil {
		if p.sample.Sensitivity, err = p.sensitivityAtSample(); err != nil {
			return err
		}
	}
	seed := points.Split(p.Seed, pathStream)
	if p.emulator, err = emulator.Fit(ctx, p.sample, effort, p.emulator, seed); err != nil {
		return err
	}
	j, err := p.emulator.Conditional(ctx, p.joint, work, seed)
	if err != nil {
		return err
	}
	p.j = &Surface{p.joint, j.At, j.WithPaths, j.Cost()}
	return nil
}

func (p *pool) sensitivityAtSample() (*mat.Dense, error) {
	base := blas.Block(p.sample.Base, 0, 0, p.size(), p.joint.OuterDim())
	theta, err := p.joint.MapOuter(base)
	if err != nil {
		return nil, err
	}
	return p.sensitivity(p.j.mean(base, theta), theta, p.sample.Weights), nil
}

func (p *pool) conclude(ctx context.Context, work int) (Result, error) {
	sensitivity, err := p.sensitivityAtSample()
	if err != nil {
		return Result{}, err
	}
	correction := p.emulator.Correct(p.sample.Weights, sensitivity)
	integral, err := p.integrate(ctx, p.j, correction.StdErr, work/2)
	if err != nil {
		return Result{}, err
	}
	if emulator.Debug || os.Getenv("NQPARTS") != "" {
		fmt.Fprintf(os.Stderr, "PARTS %.17g %g %g %g %g %g %g\n", integral.value, correction.Shift, correction.StdErr, correction.Freedom, integral.spread, integral.bias, integral.halfWidth)
	}
	integral.value += correction.Shift
	result := integral.result(p.j, max(correction.HalfWidth(), emulator.StudentFactor(emulator.Paths)*integral.spread)+math.Abs(integral.bias))
	result.Chose("scheme", "pooled")
	for k, description := range p.emulator.Describe() {
		result.Chose(fmt.Sprintf("output %d", k+1), "%s", description)
	}
	_ = nestquad.ErrBadInput
	return result, nil
}
