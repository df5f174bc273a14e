// Package solve solves symmetric positive definite systems K + diag(d), where K
// is given as a matrix, a factor or an operator. It knows nothing of kernels.
package solve

import (
	"context"
	"errors"

	"gonum.org/v1/gonum/mat"
)

// A System is K + diag(d), ready to be solved. It is safe for concurrent use.
type System interface {
	// Len is the number of unknowns.
	Len() int
	// Solve overwrites each column of b with the solution for that column.
	Solve(b *mat.Dense) error
	// Jitter is what had to be added to every d_i for the solution to be accurate.
	Jitter() float64
}

// A LogDeterminant is a System that knows log det(K + diag(d)).
type LogDeterminant interface{ LogDet() float64 }

// An InverseDiagonal is a System that can give the diagonal of its inverse.
type InverseDiagonal interface{ InverseDiagonal() []float64 }

// A Whitener is a System that is held as UᵀU, for a square U of any structure.
type Whitener interface {
	// Whiten overwrites b with U⁻ᵀb.
	Whiten(b *mat.Dense)
	// SolveUpper overwrites b with U⁻¹b.
	SolveUpper(b *mat.Dense)
}

// An Interruptible is a System whose methods make long passes.
type Interruptible interface {
	// WithContext returns a view of the same type and storage, whose methods stop
	// early once ctx ends. Their results are then meaningless, so check ctx afterwards.
	WithContext(ctx context.Context) System
}

// WithContext returns s.WithContext(ctx) if s is Interruptible, and otherwise s.
func WithContext[S any](ctx context.Context, s S) S {
	if long, ok := any(s).(Interruptible); ok {
		return long.WithContext(ctx).(S)
	}
	return s
}

// ErrIndefinite reports a matrix that no small addition to its diagonal makes
// positive definite, or that holds a value that is not finite.
var ErrIndefinite = errors.New("the matrix is not positive definite, or holds a value that is not finite")
