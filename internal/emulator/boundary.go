package emulator

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/gp"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/solve"
)

// A boundary parts two classes of points.
type boundary interface {
	fmt.Stringer
	// margins are positive on the side of the class true, and small near the boundary.
	margins(x *mat.Dense) []float64
	// freedom is the number of parameters that the points had to fix.
	freedom() int
	// supports lists the rows of x that hold the boundary in place, or depth times as many.
	supports(x *mat.Dense, depth int) []int
	// refit is the separator that finds the best boundary of the same form.
	refit(ctx context.Context, x *mat.Dense, class []bool) boundary
}

// A separator returns a boundary that classes the rows of x rightly, or nil.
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

func (box) String() string { return "thresholds on single variables" }

func (b box) margins(x *mat.Dense) []float64 {
	margins := slices.Repeat([]float64{math.Inf(1)}, x.RawMatrix().Rows)
	for i := range margins {
		for _, f := range b.faces {
			margins[i] = min(margins[i], f.margin(x.RawRowView(i)))
		}
	}
	if !b.inside {
		floats.Scale(-1, margins)
	}
	return margins
}

// supports are each face's nearest points on either side, among those that no other face shuts out.
func (b box) supports(x *mat.Dense, depth int) (rows []int) {
	margins := make([]float64, x.RawMatrix().Rows)
	for _, f := range b.faces {
		for i := range margins {
			margins[i] = f.margin(x.RawRowView(i))
		}
		left := map[bool]int{false: depth, true: depth}
		for _, i := range nearestZero(margins) {
			if inside := margins[i] > 0; left[inside] > 0 && !b.othersShutOut(f, x.RawRowView(i)) {
				rows, left[inside] = append(rows, i), left[inside]-1
			}
		}
	}
	return rows
}

func (b box) othersShutOut(f face, x []float64) bool {
	return slices.ContainsFunc(b.faces, func(other face) bool { return other != f && other.margin(x) < 0 })
}

func (b box) refit(ctx context.Context, x *mat.Dense, class []bool) boundary {
	return boxAround(b.inside)(ctx, x, class)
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
			if !b.othersShutOut(f, row) {
				gap = min(gap, -f.margin(row))
			}
		}
		b.faces[k].limit += gap / 2
	}
}

// A surface is where a polynomial is zero.
type surface struct {
	degree       int
	basis        gp.Basis
	coefficients []float64
	slack        float64 // the share of the points that may be on the wrong side
}

func newSurface(dim, degree int) surface {
	return surface{degree: degree, basis: gp.TotalDegree(slices.Repeat([]measure.Base{measure.StandardNormal}, dim), degree)}
}

func (q surface) freedom() int   { return q.basis.Len() - 1 }
func (q surface) String() string { return fmt.Sprintf("a surface of degree %d", q.degree) }

func (q surface) margins(x *mat.Dense) []float64 {
	return gp.Function{{Basis: q.basis, Coefficients: blas.Column(q.coefficients)}}.At(x).RawMatrix().Data
}

func (q surface) supports(x *mat.Dense, depth int) []int {
	return nearestZero(q.margins(x))[:depth*(q.freedom()+1)]
}

// nearestZero returns the places of the margins, the smallest in size first.
func nearestZero(margins []float64) []int {
	order := span(0, len(margins))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(math.Abs(margins[a]), math.Abs(margins[b])) })
	return order
}

func (q surface) refit(ctx context.Context, x *mat.Dense, class []bool) boundary {
	q.slack = 1
	return q.separate(ctx, x, class)
}

// separate is a separator. On classes that can be parted, Newton's method drives
// the logistic loss to zero along the direction of the widest margin.
func (q surface) separate(ctx context.Context, x *mat.Dense, class []bool) boundary {
	n, terms := len(class), q.basis.Len()
	if n > 2048 && q.slack == 0 && q.separate(ctx, blas.Rows(x, 0, n/4), class[:n/4]) == nil { // a quicker way to fail
		return nil
	}
	signed := blas.MapRows(x, terms, q.basis.Fill)
	for i, c := range class {
		if !c {
			floats.Scale(-1, signed.RawRowView(i))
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
	scratch := make([]float64, n*terms)
	for loss := lossAt(q.coefficients); loss > 0.05 && ctx.Err() == nil; {
		step, err := newtonStep(ctx, signed, margins, scratch)
		if err != nil {
			break
		}
		previous, trial := loss, make([]float64, terms)
		for length := 1.0; !(loss < previous) && length > 1e-4; length /= 2 {
			loss = lossAt(floats.AddScaledTo(trial, q.coefficients, length, step))
		}
		if !(loss < 0.999*previous) {
			break
		}
		q.coefficients = trial
	}
	lossAt(q.coefficients)
	if wrong := floats.Count(func(m float64) bool { return m <= 0 }, margins); float64(wrong) > q.slack*float64(n) {
		return nil
	}
	return q
}

// negligibleMargin is the margin beyond which a point adds nothing to the logistic loss.
const negligibleMargin = 25

func newtonStep(ctx context.Context, signed *mat.Dense, margins, scratch []float64) ([]float64, error) {
	terms := signed.RawMatrix().Cols
	step := make([]float64, terms)
	weighted := scratch[:0]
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
