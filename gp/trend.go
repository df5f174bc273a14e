package gp

import (
	"cmp"
	"context"
	"math"
	"slices"

	gonum "gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/measure"
)

// A Trend is a sparse set of polynomials with its weighted least-squares fit: a
// regression with no kernel part. Basis can also serve as a Prior's Trend.
type Trend struct {
	Basis *Polynomials
	// HeldOut is each value minus its prediction from the others.
	HeldOut []float64

	roots []float64   // square roots of the weights, which sum to one
	q     []float64   // orthonormal rows that span the weighted polynomials
	mixes [][]float64 // row j of q is Σ_i mixes[j][i] · weighted polynomial i
}

// TrendOptions steers SelectTrend. The zero value suits most uses.
type TrendOptions struct {
	Start []int // axes whose linear terms are kept whatever they explain
	// Pairs first tries every product of two of those axes. Where axes are close to
	// collinear, a short list of them can miss the right ones.
	Pairs    bool
	MaxTerms int // if set, a further bound on the number of polynomials
}

// trendWork bounds n·terms², and with it the time that SelectTrend takes.
const trendWork = 1 << 30

// SelectTrend picks polynomials for the values y at the rows of x by orthogonal
// matching pursuit, growing each from one already chosen. weights, which may be
// nil, turn the sample's distribution into the measure whose axes are bases.
//
// It keeps the set with the least leave-one-out error times 1 + tr(G⁻¹)/n, where
// G is the sample's Gram matrix (Chapelle, Vapnik and Bengio 2002). That factor
// charges for polynomials that are large where the sample has no points.
func SelectTrend(ctx context.Context, x *mat.Dense, y, weights []float64, bases []measure.Base, options TrendOptions) (*Trend, error) {
	n := len(y)
	limit := min(2*n/5, int(math.Sqrt(trendWork/float64(n))), cmp.Or(options.MaxTerms, n))
	p := newPursuit(x, y, weights, bases)
	// Fresh memory costs as much as the arithmetic does, so these two are reused.
	q, parents := blas.Borrow(limit+1+len(options.Start), n), blas.Borrow(limit+1+len(options.Start)+len(p.parents), n)
	defer blas.Return(q)
	defer blas.Return(parents)
	p.q, p.parentValues = q.RawMatrix().Data[:0], append(parents.RawMatrix().Data[:0], p.parentValues...)
	p.add([]monomial{nil}, 1, 0)
	floor := max(1e-24*p.misfit(), 1e-30*y[0]*y[0])
	for _, axis := range options.Start {
		p.add([]monomial{{{axis, 1}}}, 1, 0)
	}
	if options.Pairs {
		var pairs []monomial
		for i, a := range options.Start {
			for _, b := range options.Start[:i] {
				pairs = append(pairs, monomial{{a, 1}}.with(power{b, 1}))
			}
		}
		p.add(pairs, min(len(pairs), limit/2-len(p.terms)), 4)
	}
	bestSize, bestScore, bestHeldOut := len(p.terms), p.score(), p.heldOut()
	for misses := 0; misses < 5 && len(p.terms) < limit && p.misfit() > floor; {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		// Overlap with the residual only shortlists; add ranks by the true gain.
		count := min(2+len(p.terms)/4, limit-len(p.terms))
		proposals, considered := p.best(count+12, p.residual)
		// The largest of m chance gains is about 2·log m times the noise variance.
		if p.add(proposals, count, 1+2*math.Log(float64(1+considered))) == 0 {
			break
		}
		misses++
		if score := p.score(); score < bestScore {
			bestSize, bestScore, bestHeldOut, misses = len(p.terms), score, p.heldOut(), 0
		}
	}
	return &Trend{
		Basis: newPolynomials(bases, p.terms[:bestSize]), HeldOut: bestHeldOut,
		roots: p.roots, q: append(blas.NewLarge(bestSize, n).RawMatrix().Data[:0], p.q[:bestSize*n]...), mixes: p.mixes[:bestSize],
	}, nil
}

// Fit returns the least-squares fit to each column of y, which has a row for each point.
func (t *Trend) Fit(y *mat.Dense) Function {
	n, outputs := y.Dims()
	level, weighted := y.RawRowView(0), mat.NewDense(n, outputs, nil)
	for i, root := range t.roots {
		floats.Scale(root, floats.SubTo(weighted.RawRowView(i), y.RawRowView(i), level))
	}
	projections, coefficients := mat.NewDense(len(t.mixes), outputs, nil), mat.NewDense(len(t.mixes), outputs, nil)
	blas.AddProduct(projections, 1, mat.NewDense(len(t.mixes), n, t.q), weighted)
	for j, mix := range t.mixes {
		for i, share := range mix {
			floats.AddScaled(coefficients.RawRowView(i), share, projections.RawRowView(j))
		}
	}
	floats.Add(coefficients.RawRowView(0), level)
	return Function{{t.Basis, coefficients}}
}

// A pursuit is the state of SelectTrend. Vectors over the points are weighted by roots.
type pursuit struct {
	Trend
	frontier
	terms     []monomial
	residual  []float64
	leverages []float64
	trace     float64 // tr(G⁻¹)
}

func newPursuit(x *mat.Dense, y, weights []float64, bases []measure.Base) *pursuit {
	n := len(y)
	p := &pursuit{residual: make([]float64, n), leverages: make([]float64, n)}
	if p.roots = slices.Clone(weights); weights == nil {
		p.roots = slices.Repeat([]float64{1}, n)
	}
	total := floats.Sum(p.roots)
	for i, w := range p.roots {
		p.roots[i] = math.Sqrt(w / total)
		p.residual[i] = p.roots[i] * (y[i] - y[0])
	}
	p.frontier = newFrontier(x, p.roots, bases)
	return p
}

func (p *pursuit) misfit() float64 { return floats.Dot(p.residual, p.residual) }

func (p *pursuit) heldOut() []float64 {
	residuals := make([]float64, len(p.residual))
	for i, r := range p.residual {
		residuals[i] = r / p.roots[i] / max(1-p.leverages[i], 1e-9)
	}
	return residuals
}

func (p *pursuit) score() float64 {
	weighted := floats.MulTo(make([]float64, len(p.roots)), p.heldOut(), p.roots)
	return floats.Dot(weighted, weighted) * (1 + p.trace/float64(len(p.roots)))
}

// add keeps up to count proposals, best first, for as long as each explains more
// than threshold times the noise variance. It returns how many it kept.
func (p *pursuit) add(proposals []monomial, count int, threshold float64) (kept int) {
	if len(proposals) == 0 {
		return 0
	}
	n := len(p.roots)
	block, floors := blas.Borrow(len(proposals), n), make([]float64, len(proposals))
	defer blas.Return(block)
	for j, term := range proposals {
		v := p.values(block.RawRowView(j), term)
		floors[j] = 1e-12 * floats.Dot(v, v) // less than this is rounding
	}
	overlaps := p.orthogonalise(block)
	for ; kept < count; kept++ {
		best, bestGain := -1, 0.0
		for j, floor := range floors {
			v := block.RawRowView(j)
			if square, overlap := floats.Dot(v, v), floats.Dot(v, p.residual); square > floor && (best < 0 || overlap*overlap > bestGain*square) {
				best, bestGain = j, overlap*overlap/square
			}
		}
		if best < 0 || bestGain*float64(n-len(p.terms)-1) < threshold*(p.misfit()-bestGain) {
			break
		}
		v := block.RawRowView(best)
		p.accept(proposals[best], v, overlaps[best])
		floors[best] = math.Inf(1)
		for j, floor := range floors {
			if other := block.RawRowView(j); !math.IsInf(floor, 1) {
				overlaps[j] = append(overlaps[j], floats.Dot(other, v))
				floats.AddScaled(other, -overlaps[j][len(overlaps[j])-1], v)
			}
		}
	}
	return kept
}

// accept adds a term, given v, what is left of it beside the rows of q, and its
// overlaps with them. It normalises v.
func (p *pursuit) accept(term monomial, v, overlaps []float64) {
	norm := math.Sqrt(floats.Dot(v, v))
	floats.Scale(1/norm, v)
	floats.AddScaled(p.residual, -floats.Dot(v, p.residual), v)
	mix := make([]float64, len(p.terms)+1)
	for i, overlap := range overlaps {
		floats.AddScaled(mix[:i+1], -overlap/norm, p.mixes[i])
	}
	mix[len(p.terms)] = 1 / norm
	for i, entry := range v {
		p.leverages[i] += entry * entry
	}
	p.terms, p.q, p.mixes = append(p.terms, term), append(p.q, v...), append(p.mixes, mix)
	p.trace += floats.Dot(mix, mix)
	p.choose(term)
}

// orthogonalise removes from each row of block its part along the rows of q, and
// returns the size of each part.
func (p *pursuit) orthogonalise(block *mat.Dense) [][]float64 {
	rows, n := block.Dims()
	overlaps, count := make([][]float64, rows), len(p.terms)
	if count == 0 {
		return overlaps
	}
	q := mat.NewDense(count, n, p.q).RawMatrix()
	remove := func(block *mat.Dense) *mat.Dense {
		parts := mat.NewDense(block.RawMatrix().Rows, count, nil)
		blas64.Gemm(gonum.NoTrans, gonum.Trans, 1, block.RawMatrix(), q, 0, parts.RawMatrix())
		blas64.Gemm(gonum.NoTrans, gonum.NoTrans, -1, parts.RawMatrix(), q, 1, block.RawMatrix())
		return parts
	}
	// Gram–Schmidt needs a second pass to reach rounding, where the first took most of a row.
	var again []int
	for j, parts := 0, remove(block); j < rows; j++ {
		if overlaps[j] = mat.Row(nil, j, parts); floats.Dot(overlaps[j], overlaps[j]) > floats.Dot(block.RawRowView(j), block.RawRowView(j)) {
			again = append(again, j)
		}
	}
	if again != nil {
		rest := blas.Pick(block, again)
		parts := remove(rest)
		for k, j := range again {
			block.SetRow(j, rest.RawRowView(k))
			floats.Add(overlaps[j], parts.RawRowView(k))
		}
	}
	return overlaps
}
