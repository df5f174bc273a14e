package quad

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/solve"
)

// A boundary parts two classes of points.
type boundary interface {
	// margin is positive on the side of the class true, and small near the boundary.
	margin(features []float64) float64
	// freedom is the number of parameters that the points had to fix.
	freedom() int
}

// A separator returns a boundary that classes every row of x rightly, or nil.
type separator func(ctx context.Context, x *mat.Dense, class []bool) boundary

// A box is some thresholds on single axes, which all hold inside it.
type box struct {
	faces  []face
	inside bool // the class of the points inside
}

type face struct {
	axis        int
	sign, limit float64 // sign·x[axis] < limit
}

func (f face) margin(x []float64) float64 { return f.limit - f.sign*x[f.axis] }

func (b box) freedom() int { return len(b.faces) }

func (b box) margin(x []float64) float64 {
	least := math.Inf(1)
	for _, f := range b.faces {
		least = min(least, f.margin(x))
	}
	if b.inside {
		return least
	}
	return -least
}

// boxAround returns the separator whose box holds the given class.
func boxAround(inside bool) separator {
	return func(_ context.Context, x *mat.Dense, class []bool) boundary {
		var tight []face
		for axis := range x.RawMatrix().Cols {
			tight = append(tight, face{axis, 1, math.Inf(-1)}, face{axis, -1, math.Inf(-1)})
		}
		var outside [][]float64
		for i, c := range class {
			row := x.RawRowView(i)
			if c != inside {
				outside = append(outside, row)
				continue
			}
			for k, f := range tight {
				tight[k].limit = max(f.limit, f.sign*row[f.axis])
			}
		}
		b := box{inside: inside}
		for left := slices.Clone(outside); len(left) > 0; { // keep the face that shuts out most of what is left
			counts := make([]float64, len(tight))
			for _, row := range left {
				for k, f := range tight {
					if f.margin(row) < 0 {
						counts[k]++
					}
				}
			}
			if floats.Max(counts) == 0 || len(b.faces) == mostFaces {
				return nil
			}
			best := tight[floats.MaxIdx(counts)]
			b.faces, left = append(b.faces, best), slices.DeleteFunc(left, func(row []float64) bool { return best.margin(row) < 0 })
		}
		b.loosen(outside)
		return b
	}
}

const mostFaces = 16

// loosen moves each face halfway to the nearest point that it alone shuts out.
func (b box) loosen(outside [][]float64) {
	for k, f := range b.faces {
		gap := math.Inf(1)
		for _, row := range outside {
			if !slices.ContainsFunc(b.faces, func(other face) bool { return other != f && other.margin(row) < 0 }) {
				gap = min(gap, -f.margin(row))
			}
		}
		b.faces[k].limit += gap / 2
	}
}

// A quadric is a polynomial of degree one or two. Its coefficients follow expand.
type quadric struct {
	curved       bool
	coefficients []float64
}

func (q quadric) freedom() int { return len(q.coefficients) - 1 }

// expand appends 1, x and, if q is curved, the products of pairs.
func (q quadric) expand(dst, x []float64) []float64 {
	dst = append(append(dst, 1), x...)
	for a := 0; q.curved && a < len(x); a++ {
		for _, v := range x[a:] {
			dst = append(dst, x[a]*v)
		}
	}
	return dst
}

func (q quadric) margin(x []float64) float64 {
	sum, rest := q.coefficients[0]+floats.Dot(q.coefficients[1:1+len(x)], x), q.coefficients[1+len(x):]
	for a := 0; q.curved && a < len(x); a++ {
		sum, rest = sum+x[a]*floats.Dot(rest[:len(x)-a], x[a:]), rest[len(x)-a:]
	}
	return sum
}

// mostCoefficients bounds the cost of a Newton step.
const mostCoefficients = 128

// separate is a separator. On classes that can be parted, Newton's method drives
// the logistic loss to zero along the direction of the widest margin.
func (q quadric) separate(ctx context.Context, x *mat.Dense, class []bool) boundary {
	n, terms := len(class), len(q.expand(nil, x.RawRowView(0)))
	if terms > min(mostCoefficients, n/4) {
		return nil
	}
	signed := mat.NewDense(n, terms, nil)
	for i, c := range class {
		if row := q.expand(signed.RawRowView(i)[:0], x.RawRowView(i)); !c {
			floats.Scale(-1, row)
		}
	}
	margins := make([]float64, n)
	lossAt := func(coefficients []float64) (loss float64) {
		clear(margins)
		blas.AddProduct(blas.Column(margins), 1, signed, blas.Column(coefficients))
		for _, m := range margins {
			if m < negligibleMargin {
				loss += max(0, -m) + math.Log1p(math.Exp(-math.Abs(m)))
			}
		}
		return loss
	}
	q.coefficients = make([]float64, terms)
	for loss := lossAt(q.coefficients); loss > 0.05; {
		step, err := newtonStep(ctx, signed, margins)
		if err != nil {
			return nil
		}
		previous, trial := loss, make([]float64, terms)
		for length := 1.0; !(loss < previous) && length > 1e-4; length /= 2 {
			loss = lossAt(floats.AddScaledTo(trial, q.coefficients, length, step))
		}
		if !(loss < 0.999*previous) {
			return nil
		}
		q.coefficients = trial
	}
	return q
}

// negligibleMargin is the margin beyond which a point adds nothing to the logistic loss.
const negligibleMargin = 25

func newtonStep(ctx context.Context, signed *mat.Dense, margins []float64) ([]float64, error) {
	terms := signed.RawMatrix().Cols
	step := make([]float64, terms)
	var weighted []float64
	for i, m := range margins {
		if m < negligibleMargin {
			wrong := 1 / (1 + math.Exp(m))
			floats.AddScaled(step, wrong, signed.RawRowView(i))
			weighted = append(weighted, signed.RawRowView(i)...)
			floats.Scale(math.Sqrt(wrong*(1-wrong)), weighted[len(weighted)-terms:])
		}
	}
	var hessian solve.Cholesky
	rows := mat.NewDense(len(weighted)/terms, terms, weighted)
	if err := hessian.Factor(ctx, func(k *mat.SymDense) { k.SymOuterK(1, rows.T()) }, make([]float64, terms)); err != nil {
		return nil, err
	}
	return step, hessian.Solve(blas.Column(step))
}
