package solve

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/blas"
)

// Spectral is the System K + dI where K = QΛQᵀ and Q is fast to apply. The
// unknowns may come in any order: unknown i is row places[i] of K.
type Spectral struct {
	places []int
	q      eigenvectors
	whiten []float64 // (Λ + d)^(−1/2)
	jitter float64
}

// eigenvectors is an orthogonal matrix Q. Its methods may overwrite v.
type eigenvectors interface {
	analyse(v []float64) []float64    // Qᵀv
	synthesise(v []float64) []float64 // Qv
	diagonal(v []float64) []float64   // of Q·diag(v)·Qᵀ
}

// newSpectral overwrites eigenvalues.
func newSpectral(q eigenvectors, eigenvalues []float64, places []int, d float64) (*Spectral, error) {
	s := &Spectral{places: places, q: q, whiten: eigenvalues}
	trace, smallest := floats.Sum(eigenvalues), slices.Min(eigenvalues)
	if !(trace > 0) || math.IsInf(trace, 0) || smallest < -largestJitter*trace/float64(len(places)) {
		return nil, ErrIndefinite
	}
	if least := roundingLevel(len(places), trace/float64(len(places))); max(0, smallest)+d < least {
		s.jitter = least
	}
	for j, v := range eigenvalues {
		s.whiten[j] = 1 / math.Sqrt(max(0, v)+d+s.jitter)
	}
	return s, nil
}

// Len implements System.
func (s *Spectral) Len() int { return len(s.places) }

// Jitter implements System.
func (s *Spectral) Jitter() float64 { return s.jitter }

// Solve implements System. It never fails.
func (s *Spectral) Solve(b *mat.Dense) error { return solveByWhitening(s, b) }

// Whiten implements Whitener.
func (s *Spectral) Whiten(b *mat.Dense) {
	blas.Parallel(b.RawMatrix().Cols, func(c int) {
		v := make([]float64, s.Len())
		for i, place := range s.places {
			v[place] = b.At(i, c)
		}
		v = s.q.analyse(v)
		floats.Mul(v, s.whiten)
		b.SetCol(c, v)
	})
}

// SolveUpper implements Whitener.
func (s *Spectral) SolveUpper(b *mat.Dense) {
	blas.Parallel(b.RawMatrix().Cols, func(c int) {
		v := mat.Col(nil, c, b)
		floats.Mul(v, s.whiten)
		b.SetCol(c, s.reorder(s.q.synthesise(v)))
	})
}

// reorder takes a vector from K's order to that of the unknowns.
func (s *Spectral) reorder(v []float64) []float64 {
	ordered := make([]float64, len(v))
	for i, place := range s.places {
		ordered[i] = v[place]
	}
	return ordered
}

// LogDet implements LogDeterminant.
func (s *Spectral) LogDet() (sum float64) {
	for _, w := range s.whiten {
		sum -= 2 * math.Log(w)
	}
	return sum
}

// InverseDiagonal implements InverseDiagonal.
func (s *Spectral) InverseDiagonal() []float64 {
	return s.reorder(s.q.diagonal(floats.MulTo(make([]float64, s.Len()), s.whiten, s.whiten)))
}
