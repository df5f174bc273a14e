package solve

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/blas"
)

// An Operator returns K·b, and may stop short once ctx ends. It is safe for concurrent use.
type Operator func(ctx context.Context, b *mat.Dense) *mat.Dense

// A Preconditioner is an approximation of K + diag(d) that is cheap to solve.
type Preconditioner interface {
	System
	InverseDiagonal
}

// CG is the System K + diag(d), solved by preconditioned conjugate gradients to
// a relative residual of 1e-12. It needs only products with K.
type CG struct {
	times          Operator
	d              []float64
	jitter         float64
	preconditioner Preconditioner
	ctx            context.Context // see WithContext
}

// ErrNotConverged reports an iteration that ran out of steps. The solution holds its last iterate.
var ErrNotConverged = errors.New("conjugate gradients did not converge")

const (
	cgTolerance, cgSteps = 1e-12, 2000
	// A trial on noise, the hardest right-hand side, must gain this much this soon.
	trialTolerance, trialSteps = 1e-3, 150
)

// NewCG returns the system of the operator, whose diagonal is about scale.
// precondition is called with d plus any jitter, which is raised until a trial
// shows that the iteration converges.
func NewCG(ctx context.Context, times Operator, d []float64, scale float64, precondition func(d []float64) (Preconditioner, error)) (*CG, error) {
	s := &CG{times: times, ctx: context.Background()}
	if least := roundingLevel(len(d), scale); slices.Min(d) < least {
		s.jitter = least
	}
	for {
		s.d = slices.Clone(d)
		floats.AddConst(s.jitter, s.d)
		var err error
		if s.preconditioner, err = precondition(s.d); err != nil {
			return nil, err
		}
		trial, random := make([]float64, len(d)), rand.New(rand.NewPCG(1, 1))
		for i := range trial {
			trial[i] = random.NormFloat64()
		}
		if err := WithContext(ctx, s).iterate(blas.Column(trial), trialTolerance, trialSteps); !errors.Is(err, ErrNotConverged) {
			return s, err
		}
		if s.jitter = 100 * slices.Min(s.d); s.jitter > scale {
			return nil, ErrNotConverged
		}
	}
}

// WithContext implements Interruptible.
func (s *CG) WithContext(ctx context.Context) System {
	view := *s
	view.ctx, view.preconditioner = ctx, WithContext(ctx, s.preconditioner)
	return &view
}

// Len implements System.
func (s *CG) Len() int { return len(s.d) }

// Jitter implements System.
func (s *CG) Jitter() float64 { return s.jitter }

// InverseDiagonal implements InverseDiagonal approximately, by the
// preconditioner's. The exact one would take n solves.
func (s *CG) InverseDiagonal() []float64 { return s.preconditioner.InverseDiagonal() }

// Solve implements System. The columns share each product with K.
func (s *CG) Solve(b *mat.Dense) error {
	return s.iterate(b, cgTolerance, cgSteps)
}

func (s *CG) iterate(b *mat.Dense, tolerance float64, steps int) error {
	n, cols := b.Dims()
	residual, direction, smoothed := mat.DenseCopyOf(b), mat.NewDense(n, cols, nil), mat.NewDense(n, cols, nil)
	b.Zero()
	goals, previous := columnDots(residual, residual), slices.Repeat([]float64{math.Inf(1)}, cols)
	floats.Scale(tolerance*tolerance, goals)
	for range steps {
		// A column that is done takes steps of length zero.
		open := columnDots(residual, residual)
		floats.Sub(open, goals)
		if floats.HasNaN(open) {
			return ErrIndefinite
		}
		if floats.Max(open) <= 0 {
			return nil
		}
		smoothed.Copy(residual)
		if err := s.preconditioner.Solve(smoothed); err != nil {
			return err
		}
		current := columnDots(residual, smoothed)
		keep := ratios(current, previous, open)
		for i := range n {
			p := direction.RawRowView(i)
			for c, z := range smoothed.RawRowView(i) {
				p[c] = z + keep[c]*p[c]
			}
		}
		image := s.times(s.ctx, direction)
		if err := s.ctx.Err(); err != nil {
			return err
		}
		for i, d := range s.d {
			floats.AddScaled(image.RawRowView(i), d, direction.RawRowView(i))
		}
		lengths := ratios(current, columnDots(direction, image), open)
		for i := range n {
			x, r, q := b.RawRowView(i), residual.RawRowView(i), image.RawRowView(i)
			for c, p := range direction.RawRowView(i) {
				x[c] += lengths[c] * p
				r[c] -= lengths[c] * q[c]
			}
		}
		previous = current
	}
	return ErrNotConverged
}

// ratios returns a/b where open and b are positive, and zero elsewhere.
func ratios(a, b, open []float64) []float64 {
	quotients := make([]float64, len(a))
	for c := range a {
		if open[c] > 0 && b[c] > 0 {
			quotients[c] = a[c] / b[c]
		}
	}
	return quotients
}

func columnDots(a, b *mat.Dense) []float64 {
	dots := make([]float64, a.RawMatrix().Cols)
	blas.AddColumnDots(dots, 1, a, b)
	return dots
}
