package emulator

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/gp"
	"github.com/nestquad/nestquad/internal/moments"
	"github.com/nestquad/nestquad/points"
)

// An Effort bounds the time that Fit takes.
type Effort struct {
	TrendPoints  int  // for polynomials
	KernelPoints int  // for a kernel's linear system
	SearchPoints int  // for a kernel's likelihood
	Kernels      int  // how many views get a kernel of their own
	Creases      bool // whether to look for kinks and jumps
	Solver       gp.Solver
}

// Survey is the effort for a first look: every view, on few points.
func Survey(solver gp.Solver) Effort { return Effort{2048, 512, 160, 3, true, solver} }

// light is the effort for an output that may not matter: polynomials alone.
func (e Effort) light() Effort {
	e.Kernels, e.Creases = 0, false
	return e
}

const manyOutputs = 16

// Thorough is the effort for a final fit to n points, best made after a Survey.
func Thorough(n int, solver gp.Solver) Effort {
	switch {
	case n <= 8192:
		return Effort{trendPoints, 2048, 256, 1, true, solver}
	case n <= 1<<16:
		return Effort{trendPoints, 2560, 384, 1, true, solver}
	}
	return Effort{trendPoints, 4096, 768, 1, true, solver}
}

// usualWork, at 1,024 evaluations, takes about a third of the time that auto allows itself.
const usualWork = 5 << 26

// Work is how many kernel values an analysis of n evaluations may compute.
func Work(n int) int { return int(usualWork * math.Sqrt(max(float64(n), 256)/1024)) }

// Precision is the error, as a share of a quantity's standard deviation, below
// which an analysis with the given work stops refining. It falls as 1/n.
func Precision(work int) float64 { return 3e-7 * math.Pow(usualWork/float64(work), 2) }

// largestOutput keeps sums of squares finite.
const largestOutput = 1e150

// Fit returns the best emulator of each output. earlier may be nil, or a fit to a
// prefix of the sample, which then saves trying what did badly there.
func Fit(ctx context.Context, s Sample, effort Effort, earlier *Emulator, seed uint64) (*Emulator, error) {
	n, outputs := s.Y.Dims()
	if size := max(mat.Max(s.Y), -mat.Min(s.Y)); size > largestOutput {
		return nil, nestquad.BadInput("an output reaches %.3g, and a fit takes sizes up to %g; divide it by a constant", size, largestOutput)
	}
	if s.Relative == nil {
		s.Relative = make([]bool, outputs)
	}
	e := &Emulator{Residuals: mat.NewDense(n, outputs, nil), HeldOut: mat.NewDense(n, outputs, nil), parts: make([]part, outputs), bounded: s.Bounded, relative: s.Relative}
	for k := range e.parts {
		e.parts[k].parent = s.parentOf(k)
	}
	if s.Sensitivity != nil {
		s.Sensitivity = e.partSlopes(s.Sensitivity)
	}
	tasks, idle, fits := make([]task, outputs), s.idle(earlier), make([]fitted, outputs)
	err := blas.Try(ctx, outputs, func(k int) (err error) {
		if tasks[k] = s.task(k, e.parts[k].parent, effort, earlier, seed); idle[k] {
			tasks[k].effort = effort.light()
		}
		fits[k], err = tasks[k].fit(ctx, s)
		return err
	})
	if err != nil {
		return nil, err
	}
	alone := slices.Clone(fits)
	err = blas.Try(ctx, outputs, func(k int) (err error) {
		if j := s.carrierOf(k, tasks[k].y, alone); j >= 0 {
			fits[k], err = tasks[k].carry(ctx, s, alone[k], &carrier{alone[j].part, j}, alone[j])
		} else if tasks[k].effort.Creases && (!alone[k].settled || len(alone[k].chart.creases) > 1) {
			fits[k], err = tasks[k].behindGate(ctx, s, alone[k])
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	for k, f := range fits {
		f.parent = e.parts[k].parent
		e.parts[k] = f.part
		e.Residuals.SetCol(k, f.residuals)
		e.HeldOut.SetCol(k, f.heldOut)
	}
	e.addParents(e.Residuals)
	e.addParents(e.HeldOut)
	return e, nil
}

// idle marks, where there are many outputs, those that get a light effort: all in a
// first fit, and then those whose error hardly moved the answer.
func (s Sample) idle(earlier *Emulator) []bool {
	outputs := len(s.Relative)
	if outputs <= manyOutputs || s.Sensitivity == nil || earlier == nil {
		return slices.Repeat([]bool{outputs > manyOutputs && earlier == nil}, outputs)
	}
	idle, stakes := make([]bool, outputs), make([]float64, outputs)
	for k := range stakes {
		stakes[k] = moments.RMS(mat.Col(nil, k, s.Sensitivity), s.Weights) * moments.RMS(mat.Col(nil, k, earlier.HeldOut), nil)
	}
	for k, stake := range stakes {
		idle[k] = stake < 1e-3*floats.Max(stakes)
	}
	return idle
}

// A task is the fitting of one part.
type task struct {
	race
	earlierInner []standing
	inherited    *mat.Dense // draws of y's own error, if it has one
	seed         uint64
}

// A fitted part has its errors at the sample's points.
type fitted struct {
	part
	residuals, heldOut []float64
	score              float64
	settled            bool
}

func (s Sample) task(k, parent int, effort Effort, earlier *Emulator, seed uint64) task {
	t := task{
		seed: points.Split(seed), // one for all outputs keeps their errors as correlated as their residuals
		y:    mat.Col(nil, k, s.Y), importance: s.importance(k), probe: s.Probe, last: s.inherited != nil, handicap: s.handicap(k), effort: effort,
	}
	if parent >= 0 {
		floats.Sub(t.y, mat.Col(nil, parent, s.Y))
	}
	if earlier != nil && earlier.parts[k].parent == parent {
		t.earlier, t.earlierInner = earlier.parts[k].standings, earlier.parts[k].innerStandings
	}
	if s.inherited != nil {
		t.inherited = s.inherited[k]
	}
	return t
}

// on returns the task of fitting some of t's rows, as a factor of it or inside its gate.
func (t task) on(s Sample, rows []int) (task, Sample) {
	known := s.Pick(rows)
	seen, _ := slices.BinarySearch(rows, len(t.y)-s.Unseen)
	known.Unseen, known.Bounded = len(rows)-seen, false
	t.y, t.importance, t.earlier, t.handicap = pickValues(t.y, rows), pickValues(t.importance, rows), t.earlierInner, 0
	return t, known
}

// fit takes t by value, so that the race's entries and their factors die with it.
func (t task) fit(ctx context.Context, s Sample) (fitted, error) {
	if err := t.run(ctx, s.views(t.y)); err != nil {
		return fitted{}, err
	}
	w := t.entries[0]
	paths, err := w.withPaths(t.y, t.inherited, t.seed)
	if err != nil {
		return fitted{}, err
	}
	f := fitted{part{
		chart: w.view.chart, link: w.link, mean: w.mean, paths: paths, wary: w.wary() && (!t.last || t.handicap == 0),
		description: w.String(), points: len(w.latentHeldOut), standings: t.standings(), local: w.localError(),
	}, w.residuals, w.heldOut, w.score, t.settled()}
	if f.wary { // the race had no paths to restrain it by
		floats.SubTo(f.residuals, t.y, f.at(s.Base, s.Values))
		for i, r := range f.residuals {
			if math.Abs(r) > math.Abs(f.heldOut[i]) {
				f.heldOut[i] = r
			}
		}
	} else if f.link.kind == logarithm && !w.wary() { // an exact fit holds beyond the points too
		f.link.lo, f.link.hi = math.Inf(-1), math.Log(largestOutput)
	}
	return f, nil
}
