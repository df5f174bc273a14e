package quad

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
)

// steinPolynomials is the gp.Basis of the constant and of Δp + ∇p·s for each
// monomial p, all of which have mean zero (South, Karvonen, Nemeth, Girolami and
// Oates 2022). Under a normal density they span the polynomials of the same degree.
type steinPolynomials [][]int // the axes of each monomial, in order and with repeats

func newSteinPolynomials(dim, degree int) steinPolynomials {
	terms := steinPolynomials{nil}
	for i := 0; i < len(terms) && len(terms[i]) < degree; i++ {
		for axis := slices.Max(append([]int{0}, terms[i]...)); axis < dim; axis++ {
			terms = append(terms, append(slices.Clip(terms[i]), axis))
		}
	}
	return terms
}

// affordableDegree is the highest degree, up to most, with no more than the given number of terms.
func affordableDegree(dim, most, terms int) int {
	count := 1
	for degree := range most {
		if count = count * (dim + degree + 1) / (degree + 1); count > terms {
			return degree
		}
	}
	return most
}

func (p steinPolynomials) Len() int { return len(p) }

func (p steinPolynomials) Fill(dst, points *mat.Dense) {
	rows, cols := points.Dims()
	for i := range rows {
		x, score, out := points.RawRowView(i), points.RawRowView(i)[cols/2:], dst.RawRowView(i)
		out[0] = 1
		for j, term := range p[1:] {
			// By the product rule, one factor at a time; slope is ∂value/∂x along the latest axis.
			value, slope, image := 1.0, 0.0, 0.0
			for k, axis := range term {
				if k == 0 || axis != term[k-1] {
					slope = 0
				}
				image = image*x[axis] + 2*slope + value*score[axis]
				value, slope = value*x[axis], slope*x[axis]+value
			}
			out[j+1] = image
		}
	}
}

// checkScores tests Stein's identities E[s] = 0 and E[x·s] = −1 along each
// whitened axis. They fail for wrong scores, for a density that is cut off at a
// bound, and for draws far from the density.
func checkScores(points *mat.Dense) (sound bool, err error) {
	n, cols := points.Dims()
	sound, total := true, 0.0
	for a := range cols / 2 {
		x, score := mat.Col(nil, a, points), mat.Col(nil, cols/2+a, points)
		moment := meanOfChain(floats.MulTo(make([]float64, n), x, score))
		// A chain that has not yet spread along an axis understates the variance of both
		// statistics, so it counts as at least what it would be under a normal.
		least := 1 / math.Sqrt(min(meanOfChain(x).effective, moment.effective))
		differs := func(c chainMean, want, sd float64) bool {
			if !finite(c.halfWidth) { // a constant
				return c.mean != want
			}
			return math.Abs(c.mean-want) > max(2.5*c.halfWidth, 4*sd*least)+0.05
		}
		total += moment.mean
		sound = sound && !differs(meanOfChain(score), 0, 1) && !differs(moment, -1, math.Sqrt2)
	}
	if total > 0.25*float64(cols/2) {
		return false, nestquad.BadInput("the scores point away from the draws' centre; they must be the gradient of log density, not of its negative (the potential)")
	}
	return sound, nil
}

// heavyEnds lists the outermost row at each end of each whitened axis along which
// the density falls far more slowly than a normal's, whose score is −x. A kernel
// cannot extrapolate far enough there, so as much again as that row adds may be missing.
func heavyEnds(points *mat.Dense) (rows []int) {
	dim := points.RawMatrix().Cols / 2
	for a := range dim {
		for _, sign := range []float64{-1, 1} {
			x := mat.Col(nil, a, points)
			floats.Scale(sign, x)
			end, pull, normal := smallest(x, 4), 0.0, 0.0
			for _, i := range end {
				pull -= points.At(i, a) * points.At(i, dim+a)
				normal += points.At(i, a) * points.At(i, a)
			}
			if pull < 0.65*normal {
				rows = append(rows, end[0])
			}
		}
	}
	return rows
}
