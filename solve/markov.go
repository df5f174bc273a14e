package solve

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/blas"
)

// A Chain is a stationary Gauss–Markov process on the line, with up to four
// states. It returns the matrix A that moves the state across a gap, and the
// covariance Q that the gap adds. The gap +Inf gives A = 0 and the stationary covariance.
type Chain func(gap float64) (a, q [4][4]float64)

// Markov is the System K + diag(d), where K is the covariance of a Chain's first
// state at some times. Kalman's filter is the Cholesky factorisation of that
// matrix, so it is exact, and takes O(n) time and memory.
type Markov struct {
	steps  []markovStep // in order of time
	jitter float64
}

type (
	state  [4]float64
	square [4][4]float64
)

type markovStep struct {
	row  int
	move square
	gain state
	root float64 // of the innovation's variance
}

// MarkovBytes is the memory that a Markov system takes for each unknown.
const MarkovBytes = 200

// NewMarkov factors the system of chain at times, which may repeat and come in any order.
func NewMarkov(chain Chain, times, d []float64) (*Markov, error) {
	order := make([]int, len(times))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Or(cmp.Compare(times[i], times[j]), i-j) })
	s := &Markov{steps: make([]markovStep, len(times))}
	_, stationary := chain(math.Inf(1))
	least := roundingLevel(len(times), stationary[0][0])
	if !(s.filter(chain, times, d, order) >= least) {
		s.jitter = least
		if !(s.filter(chain, times, d, order) > 0) {
			return nil, ErrIndefinite
		}
	}
	return s, nil
}

// roundingLevel is the eigenvalue below which rounding in a right-hand side
// swamps the solution, for n unknowns and a diagonal of the given size.
func roundingLevel(n int, diagonal float64) float64 { return float64(n) * epsilon * diagonal }

// filter fills in the steps, and returns the smallest innovation variance.
func (s *Markov) filter(chain Chain, times, d []float64, order []int) float64 {
	var p square
	previous, smallest := math.Inf(-1), math.Inf(1)
	for k, row := range order {
		a, q := chain(times[row] - previous)
		step := &s.steps[k]
		previous, step.row, step.move = times[row], row, a
		p = step.move.sandwich(&p)
		for i := range p {
			for j := range p {
				p[i][j] += q[i][j]
			}
		}
		noise, first := d[row]+s.jitter, p[0]
		variance := first[0] + noise
		smallest, step.root = min(smallest, variance), math.Sqrt(variance)
		for i := range p {
			step.gain[i] = first[i] / variance
			for j := range p {
				if i == 0 || j == 0 { // this form does not cancel
					p[i][j] *= noise / variance
				} else {
					p[i][j] -= first[i] * first[j] / variance
				}
			}
		}
	}
	return smallest
}

func (a *square) times(v state) (product state) {
	for i := range a {
		product[i] = v.dot(a[i])
	}
	return product
}

func (a *square) transposed() (t square) {
	for i := range a {
		for j := range a {
			t[i][j] = a[j][i]
		}
	}
	return t
}

// sandwich returns A·P·Aᵀ for a symmetric P.
func (a *square) sandwich(p *square) (product square) {
	for i := range a {
		product[i] = a.times(p.times(a[i]))
		for j := range i {
			product[i][j] = product[j][i]
		}
	}
	return product
}

func (v state) dot(w state) float64 { return v[0]*w[0] + v[1]*w[1] + v[2]*w[2] + v[3]*w[3] }

// Len implements System.
func (s *Markov) Len() int { return len(s.steps) }

// Jitter implements System.
func (s *Markov) Jitter() float64 { return s.jitter }

// Solve implements System. It never fails.
func (s *Markov) Solve(b *mat.Dense) error { return solveByWhitening(s, b) }

func solveByWhitening(w Whitener, b *mat.Dense) error {
	w.Whiten(b)
	w.SolveUpper(b)
	return nil
}

// sweep calls run for each few columns of b, with a zero state for each.
func sweep(b *mat.Dense, run func(columns *mat.Dense, states []state)) {
	rows, cols := b.Dims()
	blas.Tiles(cols, 32, func(from, to int) { run(blas.Block(b, 0, from, rows, to-from), make([]state, to-from)) })
}

// Whiten implements Whitener: each value becomes its standardised innovation.
func (s *Markov) Whiten(b *mat.Dense) {
	sweep(b, func(columns *mat.Dense, means []state) {
		for k := range s.steps {
			step := &s.steps[k]
			row := columns.RawRowView(step.row)
			for c := range means {
				mean := step.move.times(means[c])
				innovation := row[c] - mean[0]
				for i := range mean {
					mean[i] += step.gain[i] * innovation
				}
				means[c], row[c] = mean, innovation/step.root
			}
		}
	})
}

// SolveUpper implements Whitener: it is the transpose of Whiten.
func (s *Markov) SolveUpper(b *mat.Dense) {
	sweep(b, func(columns *mat.Dense, adjoints []state) {
		for k := range slices.Backward(s.steps) {
			step := &s.steps[k]
			row, back := columns.RawRowView(step.row), step.move.transposed()
			for c, adjoint := range adjoints {
				row[c] = row[c]/step.root + step.gain.dot(adjoint)
				adjoint[0] -= row[c]
				adjoints[c] = back.times(adjoint)
			}
		}
	})
}

// LogDet implements LogDeterminant.
func (s *Markov) LogDet() (sum float64) {
	for k := range s.steps {
		sum += 2 * math.Log(s.steps[k].root)
	}
	return sum
}

// InverseDiagonal implements InverseDiagonal. Entry i is the variance of what
// SolveUpper makes of white noise, so it follows the covariance of its adjoint.
func (s *Markov) InverseDiagonal() []float64 {
	diagonal := make([]float64, len(s.steps))
	var covariance square
	for k := range slices.Backward(s.steps) {
		step := &s.steps[k]
		pulled := covariance.times(step.gain)
		diagonal[step.row] = 1/(step.root*step.root) + max(0, step.gain.dot(pulled))
		for i, v := range pulled {
			covariance[0][i] -= v
			covariance[i][0] -= v
		}
		covariance[0][0] += diagonal[step.row]
		back := step.move.transposed()
		covariance = back.sandwich(&covariance)
	}
	return diagonal
}
