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
	Start    []int // axes whose linear terms are kept whatever they explain
	MaxTerms int   // if set, a further bound on the number of polynomials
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
	p := newPursuit(x, y, weights, bases)
	p.add([]monomial{nil}, 0)
	floor := max(1e-24*p.misfit(), 1e-30*y[0]*y[0])
	for _, axis := range options.Start {
		p.add([]monomial{{{axis, 1}}}, 0)
	}
	limit := min(2*n/5, int(math.Sqrt(trendWork/float64(n))), cmp.Or(options.MaxTerms, n))
	bestSize, bestScore, bestHeldOut := len(p.terms), p.score(), p.heldOut()
	for misses := 0; misses < 5 && len(p.terms) < limit && p.misfit() > floor; {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		proposals, considered := p.propose(min(2+len(p.terms)/4, limit-len(p.terms)))
		// The largest of m chance gains is about 2·log m times the noise variance.
		if p.add(proposals, 1+2*math.Log(float64(1+considered))) == 0 {
			break
		}
		misses++
		if score := p.score(); score < bestScore {
			bestSize, bestScore, bestHeldOut, misses = len(p.terms), score, p.heldOut(), 0
		}
	}
	return &Trend{
		Basis: newPolynomials(bases, p.terms[:bestSize]), HeldOut: bestHeldOut,
		roots: p.roots, q: p.q[:bestSize*n], mixes: p.mixes[:bestSize],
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

func (p *pursuit) propose(count int) ([]monomial, int) { return p.best(count, p.residual) }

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

// add keeps each proposal that explains more than threshold times the noise
// variance, and returns how many it kept.
func (p *pursuit) add(proposals []monomial, threshold float64) (kept int) {
	if len(proposals) == 0 {
		return 0
	}
	n, old := len(p.roots), len(p.terms)
	block := mat.NewDense(len(proposals), n, nil)
	norms := make([]float64, len(proposals))
	for j, term := range proposals {
		norms[j] = floats.Norm(p.values(block.RawRowView(j), term), 2)
	}
	overlaps := p.orthogonalise(block, 0)
	for j, term := range proposals {
		overlap := append(overlaps[j], p.orthogonalise(blas.Rows(block, j, j+1), old)[0]...)
		v := block.RawRowView(j)
		norm := math.Sqrt(floats.Dot(v, v))
		gain := floats.Dot(v, p.residual) / norm
		if !(norm > 1e-6*norms[j]) || gain*gain*float64(n-len(p.terms)-1) < threshold*(p.misfit()-gain*gain) {
			continue
		}
		floats.Scale(1/norm, v)
		floats.AddScaled(p.residual, -gain, v)
		mix := make([]float64, len(p.terms)+1)
		for i, share := range overlap {
			floats.AddScaled(mix[:i+1], -share/norm, p.mixes[i])
		}
		mix[len(p.terms)] = 1 / norm
		for i, entry := range v {
			p.leverages[i] += entry * entry
		}
		p.terms, p.q, p.mixes = append(p.terms, term), append(p.q, v...), append(p.mixes, mix)
		p.trace += floats.Dot(mix, mix)
		p.choose(term)
		kept++
	}
	return kept
}

// orthogonalise removes from each row of block its part along the rows of q
// from the given one on, and returns the size of each part.
func (p *pursuit) orthogonalise(block *mat.Dense, from int) [][]float64 {
	rows, n := block.Dims()
	overlaps := make([][]float64, rows)
	count := len(p.terms) - from
	if count == 0 {
		return overlaps
	}
	q, step, total := mat.NewDense(count, n, p.q[from*n:]).RawMatrix(), mat.NewDense(rows, count, nil), mat.NewDense(rows, count, nil)
	for range 2 { // Gram–Schmidt needs a second pass to reach rounding
		if rows == 1 {
			v, shares := mat.NewVecDense(n, block.RawRowView(0)).RawVector(), mat.NewVecDense(count, step.RawRowView(0)).RawVector()
			blas64.Gemv(gonum.NoTrans, 1, q, v, 0, shares)
			blas64.Gemv(gonum.Trans, -1, q, shares, 1, v)
		} else {
			blas64.Gemm(gonum.NoTrans, gonum.Trans, 1, block.RawMatrix(), q, 0, step.RawMatrix())
			blas64.Gemm(gonum.NoTrans, gonum.NoTrans, -1, step.RawMatrix(), q, 1, block.RawMatrix())
		}
		total.Add(total, step)
	}
	for j := range overlaps {
		overlaps[j] = slices.Clone(total.RawRowView(j))
	}
	return overlaps
}
