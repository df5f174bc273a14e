package quad

import (
	"math"
	"slices"

	gonum "gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/kernels"
)

// Greedy returns the Selector whose next node lowers the posterior variance of
// the integral most (orthogonal matching pursuit), with the weights K⁻¹z. It
// keeps one number for each pair of node and candidate.
//
// Among more than 2,048 candidates it is lazy: it picks from a shortlist of the
// most promising, and brings the rest up to date only when the shortlist has
// nothing as good as they last were. That turns memory-bound updates into
// matrix products, and now and then picks a runner-up.
func Greedy(e kernels.Embedding, candidates *mat.Dense) Selector {
	n := candidates.RawMatrix().Rows
	s := &greedy{kernel: e.Kernel, all: pool{points: candidates, sections: e.Kernel.Sections(candidates), covariance: e.Means(candidates), variance: make([]float64, n)}}
	e.Kernel.Diagonal(s.all.variance, candidates)
	// The criterion likes tiny pivots, which only a nugget keeps stable. A repeat of
	// a node is then left with twice the nugget.
	s.all.floor = floats.ScaleTo(make([]float64, n), 3*roundingVariance, s.all.variance)
	floats.Scale(1+roundingVariance, s.all.variance)
	return s
}

// These are set by bench/quad's selection study.
const (
	shortlistLen = 1024
	panelRows    = 64 // rows of the factor that are stored together
)

type greedy struct {
	kernel     kernels.Kernel
	all, short pool
	listed     []int   // the shortlist's rows of all
	bar        float64 // the best gain that was left off it
	rows       []int   // the nodes
	// With K = LLᵀ at the nodes, factor holds the rows of L, and white is L⁻¹z.
	factor [][]float64
	white  []float64
}

// A pool is some candidates, conditioned on the first rank nodes.
type pool struct {
	points                      *mat.Dense
	covariance, variance, floor []float64 // the covariance is with the integral
	sections                    kernels.Sections
	panels                      []*mat.Dense // stacked, L⁻¹·k(nodes, points)
	rank                        int
}

func (p *pool) row(i int) []float64 { return p.panels[i/panelRows].RawRowView(i % panelRows) }

func (p *pool) gain(j int) float64 { return gain(p.covariance[j], p.variance[j], p.floor[j]) }

func (p *pool) best() (index int, most float64) {
	for j := range p.variance {
		if g := p.gain(j); g > most {
			index, most = j, g
		}
	}
	return index, most
}

func (s *greedy) Next() (int, bool) {
	best, most := s.short.best()
	if !(most > s.bar) {
		s.absorb(&s.all)
		s.shortlist()
		if best, most = s.short.best(); most == 0 {
			return 0, false
		}
	}
	row := make([]float64, s.short.rank)
	for i := range row {
		row[i] = s.short.row(i)[best]
	}
	pivot := math.Sqrt(s.short.variance[best])
	s.rows = append(s.rows, s.listed[best])
	s.factor = append(s.factor, append(row, pivot))
	s.white = append(s.white, s.short.covariance[best]/pivot)
	s.absorb(&s.short)
	s.short.variance[best], s.all.variance[s.listed[best]] = 0, 0
	return s.listed[best], true
}

// shortlist copies the candidates with about the largest gains.
func (s *greedy) shortlist() {
	all, n := &s.all, len(s.all.variance)
	if s.bar = 0; n > 2*shortlistLen {
		var sample []float64
		const kept = 64
		for j := 0; j < n; j += shortlistLen/kept + 1 { // odd, since point sets have patterns in powers of two
			sample = append(sample, all.gain(j))
		}
		slices.Sort(sample)
		s.bar = sample[len(sample)-kept]
	}
	s.listed = s.listed[:0]
	short := pool{rank: all.rank}
	for j := range n {
		if g := all.gain(j); g >= s.bar && g > 0 || j == 0 {
			s.listed = append(s.listed, j)
			short.covariance, short.variance = append(short.covariance, all.covariance[j]), append(short.variance, all.variance[j])
			short.floor = append(short.floor, all.floor[j])
		}
	}
	short.points = blas.Pick(all.points, s.listed)
	short.sections, short.panels = s.kernel.Sections(short.points), make([]*mat.Dense, len(all.panels))
	blas.Parallel(len(all.panels), func(i int) { short.panels[i] = blas.Columns(all.panels[i], s.listed) })
	s.short = short
}

// absorb conditions p on the nodes that it has not seen: a block step of
// Cholesky's factorisation for each panel that they fall in.
func (s *greedy) absorb(p *pool) {
	for p.rank < len(s.rows) {
		offset := p.rank % panelRows
		if offset == 0 {
			p.panels = append(p.panels, blas.NewLarge(panelRows, len(p.variance)))
		}
		width := min(len(s.rows)-p.rank, panelRows-offset)
		rows := mat.NewDense(width, p.rank+width, nil)
		for i := range width {
			copy(rows.RawRowView(i), s.factor[p.rank+i])
		}
		nodes := blas.Pick(s.all.points, s.rows[p.rank:][:width])
		tile := 256
		if width == 1 { // too little work to share
			tile = 4096
		}
		blas.Tiles(len(p.variance), tile, func(from, to int) { p.step(from, to, nodes, rows, s.white[p.rank:][:width]) })
		p.rank += width
	}
}

// step updates candidates from to to−1 for new nodes, given their rows of L and
// their entries of L⁻¹z.
func (p *pool) step(from, to int, nodes, rows *mat.Dense, white []float64) {
	block := blas.Block(p.panels[len(p.panels)-1], p.rank%panelRows, from, len(white), to-from)
	p.sections(block, nodes, from)
	subtract := func(dst, coefficients []float64, m *mat.Dense) {
		blas64.Gemv(gonum.Trans, -1, m.RawMatrix(), blas64.Vector{N: len(coefficients), Inc: 1, Data: coefficients}, 1, blas64.Vector{N: len(dst), Inc: 1, Data: dst})
	}
	for first := 0; first < p.rank; first += panelRows {
		height := min(panelRows, p.rank-first)
		old, coefficients := blas.Block(p.panels[first/panelRows], 0, from, height, to-from), blas.Block(rows, 0, first, len(white), height)
		if len(white) == 1 {
			subtract(block.RawRowView(0), coefficients.RawRowView(0), old)
		} else {
			blas.AddProduct(block, -1, coefficients, old)
		}
	}
	variance, covariance := p.variance[from:to], p.covariance[from:to]
	for i, w := range white {
		row, corner := block.RawRowView(i), rows.RawRowView(i)[p.rank:]
		if i > 0 {
			subtract(row, corner[:i], blas.Rows(block, 0, i))
		}
		inverse := 1 / corner[i]
		for j, v := range row {
			v *= inverse
			row[j] = v
			variance[j] -= v * v
			covariance[j] -= v * w
		}
	}
}

func (s *greedy) Rule() Rule {
	if s.rows == nil {
		return Rule{}
	}
	weights := slices.Clone(s.white)
	for i, row := range slices.Backward(s.factor) {
		weights[i] /= row[i]
		floats.AddScaled(weights[:i], -weights[i], row[:i])
	}
	return Rule{blas.Pick(s.all.points, s.rows), weights}
}
