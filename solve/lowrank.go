package solve

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/blas"
)

// A Factor is a tall matrix F whose rows are made on demand.
type Factor struct {
	Columns int
	// Fill writes rows from, from+1, … to dst. It is called from many goroutines,
	// and must give the same bits each time: the solver corrects for rounding in F.
	Fill func(dst *mat.Dense, from int)
	// Penalty is the P of the ridge term ‖Pu‖²; nil is the identity. With fewer
	// rows than columns it leaves some directions free.
	Penalty *mat.Dense
	// Keep holds F in memory, which spares each later pass from making it again.
	Keep bool
}

// RowsOf is the Factor whose rows fill makes from those of x.
func RowsOf(x *mat.Dense, columns int, fill func(dst, x *mat.Dense)) Factor {
	return Factor{Columns: columns, Fill: func(dst *mat.Dense, from int) {
		fill(dst, blas.Rows(x, from, from+dst.RawMatrix().Rows))
	}}
}

// LowRank is the System FFᵀ + D, with D = diag(d) > 0, held as the small matrix
// A = FᵀD⁻¹F + PᵀP. It takes n·m² operations for n rows and m columns, and
// streams F in blocks.
//
// Weights and Fit never subtract nearly equal numbers and divide by d,
// as Woodbury's identity does. They stay accurate down to d ≈ 1e-16 when F's
// columns differ mainly in size, as those of a pivoted Cholesky factor do.
type LowRank struct {
	factor  Factor
	whiten  []float64  // D^(−1/2)
	kept    *mat.Dense // D^(−1/2)·F, if the Factor says Keep
	balance []float64  // scales A to a unit diagonal
	inner   Cholesky
	divide  blas.RightSolver
	ctx     context.Context // see WithContext
}

// blockRows is the height of a block of F: enough for Dgemm's full speed.
const blockRows = 384

// NewLowRank returns the system of f, which has a row for each entry of d.
func NewLowRank(ctx context.Context, f Factor, d []float64) (*LowRank, error) {
	m := f.Columns
	s := &LowRank{factor: f, whiten: make([]float64, len(d)), balance: make([]float64, m), ctx: ctx}
	for i, v := range d {
		s.whiten[i] = 1 / math.Sqrt(v)
	}
	if f.Keep {
		kept := blas.NewLarge(len(d), m)
		blas.Tiles(len(d), blockRows, func(from, to int) {
			if ctx.Err() == nil {
				s.fill(blas.Rows(kept, from, to), from)
			}
		})
		s.kept = kept
	}
	a := s.sum(m, m, func(a, block *mat.Dense, _ int) { blas.AddGram(a, block) })
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if f.Penalty != nil {
		blas.AddGram(a, f.Penalty)
	}
	for j := range m {
		if f.Penalty == nil {
			a.Set(j, j, a.At(j, j)+1)
		}
		s.balance[j] = 1 / math.Sqrt(max(a.At(j, j), 0x1p-500))
	}
	assemble := func(k *mat.SymDense) {
		for i := range m {
			for j := i; j < m; j++ {
				k.SetSym(i, j, a.At(i, j)*s.balance[i]*s.balance[j])
			}
		}
	}
	if err := s.inner.Factor(ctx, assemble, make([]float64, m)); err != nil {
		return nil, err
	}
	s.divide, s.ctx = s.inner.RowWhitener(), context.Background()
	return s, nil
}

// WithContext implements Interruptible.
func (s *LowRank) WithContext(ctx context.Context) System {
	view := *s
	view.ctx = ctx
	return &view
}

func (s *LowRank) fill(dst *mat.Dense, from int) {
	s.factor.Fill(dst, from)
	scaleRows(dst, s.whiten[from:])
}

// scaleRows multiplies row i of m by scales[i].
func scaleRows(m *mat.Dense, scales []float64) {
	for i := range m.RawMatrix().Rows {
		floats.Scale(scales[i], m.RawRowView(i))
	}
}

// visit hands use the block of D^(−1/2)·F that starts at row from, to read.
func (s *LowRank) visit(from int, use func(block *mat.Dense)) {
	to := min(from+blockRows, s.Len())
	if s.kept != nil {
		use(blas.Rows(s.kept, from, to))
		return
	}
	block := blas.Borrow(to-from, s.factor.Columns)
	defer blas.Return(block)
	s.fill(block, from)
	use(block)
}

// each visits every block, in parallel.
func (s *LowRank) each(use func(block *mat.Dense, from, to int)) {
	blas.Tiles(s.Len(), blockRows, func(from, to int) {
		if s.ctx.Err() == nil {
			s.visit(from, func(block *mat.Dense) { use(block, from, to) })
		}
	})
}

// sum returns the rows × cols total of what add makes of each block. The blocks
// fall into lanes by their number alone, so rounding is the same on any machine.
func (s *LowRank) sum(rows, cols int, add func(total, block *mat.Dense, from int)) *mat.Dense {
	const mostLanes, mostEntries = 16, 1 << 22
	lanes := make([]*mat.Dense, max(1, min(mostLanes, mostEntries/(rows*cols), s.Len()/(2*blockRows))))
	blas.Parallel(len(lanes), func(lane int) {
		lanes[lane] = mat.NewDense(rows, cols, nil)
		for from := lane * blockRows; from < s.Len() && s.ctx.Err() == nil; from += len(lanes) * blockRows {
			s.visit(from, func(block *mat.Dense) { add(lanes[lane], block, from) })
		}
	})
	for _, lane := range lanes[1:] {
		lanes[0].Add(lanes[0], lane)
	}
	return lanes[0]
}

// Len implements System.
func (s *LowRank) Len() int { return len(s.whiten) }

// Jitter implements System. The caller's d is used as it is.
func (*LowRank) Jitter() float64 { return 0 }

// Spread overwrites each column g of b, which has a row for each column of F,
// with a vector whose squared norm is gᵀA⁻¹g: the posterior variance of gᵀu.
func (s *LowRank) Spread(b *mat.Dense) {
	scaleRows(b, s.balance)
	s.inner.Whiten(b)
}

// solveInner overwrites b with A⁻¹b.
func (s *LowRank) solveInner(b *mat.Dense) {
	s.Spread(b)
	s.inner.SolveUpper(b)
	scaleRows(b, s.balance)
}

// Weights returns D⁻¹F·A⁻¹·means, which is (FFᵀ + D)⁻¹·F·means: the quadrature
// weights when means holds the integrals of F's columns. Taking the kernel mean
// as F·means keeps it consistent with the Gram matrix FFᵀ.
func (s *LowRank) Weights(means *mat.Dense) *mat.Dense {
	v := mat.DenseCopyOf(means)
	s.solveInner(v)
	weights := mat.NewDense(s.Len(), v.RawMatrix().Cols, nil)
	s.each(func(block *mat.Dense, from, to int) { blas.AddProduct(blas.Rows(weights, from, to), 1, block, v) })
	scaleRows(weights, s.whiten)
	return weights
}

// Fit returns, for each column of y, the u that minimises
// ‖D^(−1/2)(y − Fu)‖² + ‖Pu‖², and that minimum.
func (s *LowRank) Fit(y *mat.Dense) (u *mat.Dense, misfits []float64) {
	m, outputs := s.factor.Columns, y.RawMatrix().Cols
	u, misfits = mat.NewDense(m, outputs, nil), make([]float64, outputs)
	// The second pass recovers what the normal equations lose.
	for range 2 {
		// The last row collects the squared residuals.
		total := s.sum(m+1, outputs, func(total, block *mat.Dense, from int) {
			residuals := s.whitened(y, from, block)
			blas.AddProduct(residuals, -1, block, u)
			blas.AddInnerProducts(blas.Rows(total, 0, m), 1, block, residuals)
			blas.AddColumnDots(total.RawRowView(m), 1, residuals, residuals)
		})
		step := blas.Rows(total, 0, m)
		copy(misfits, total.RawRowView(m))
		if p := s.factor.Penalty; p != nil {
			var penalised mat.Dense
			penalised.Mul(p, u)
			blas.AddColumnDots(misfits, 1, &penalised, &penalised)
			blas.AddInnerProducts(step, -1, p, &penalised)
		} else {
			blas.AddColumnDots(misfits, 1, u, u)
			step.Sub(step, u)
		}
		gradient, before := mat.DenseCopyOf(step), slices.Clone(misfits)
		s.solveInner(step)
		u.Add(u, step)
		blas.AddColumnDots(misfits, -1, gradient, step)
		// Noisy values leave so large a misfit that nothing has cancelled.
		if floats.AddScaledTo(before, misfits, -1e-5, before); slices.Min(before) >= 0 {
			break
		}
	}
	return u, misfits
}

// whitened returns a copy of the rows of D^(−1/2)·y that go with a block.
func (s *LowRank) whitened(y *mat.Dense, from int, block *mat.Dense) *mat.Dense {
	rows := mat.DenseCopyOf(blas.Rows(y, from, from+block.RawMatrix().Rows))
	scaleRows(rows, s.whiten[from:])
	return rows
}

// Residuals returns y − Fu and, from the same pass over F, the InverseDiagonal.
// Together they give leave-one-out residuals.
func (s *LowRank) Residuals(y, u *mat.Dense) (residuals *mat.Dense, inverseDiagonal []float64) {
	residuals, inverseDiagonal = mat.NewDense(s.Len(), u.RawMatrix().Cols, nil), make([]float64, s.Len())
	s.each(func(block *mat.Dense, from, to int) {
		blas.AddProduct(blas.Rows(residuals, from, to), 1, block, u)
		for i := from; i < to; i++ {
			row := residuals.RawRowView(i)
			floats.AddScaledTo(row, y.RawRowView(i), -1/s.whiten[i], row)
		}
		s.invertDiagonal(inverseDiagonal, block, from)
	})
	return residuals, inverseDiagonal
}

// InverseDiagonal implements InverseDiagonal.
func (s *LowRank) InverseDiagonal() []float64 {
	diagonal := make([]float64, s.Len())
	s.each(func(block *mat.Dense, from, _ int) { s.invertDiagonal(diagonal, block, from) })
	return diagonal
}

// invertDiagonal sets dst[i] to (1 − leverage)/d for each row i of a block.
func (s *LowRank) invertDiagonal(dst []float64, block *mat.Dense, from int) {
	rows := blas.Borrow(block.Dims())
	defer blas.Return(rows)
	for i := range block.RawMatrix().Rows {
		floats.MulTo(rows.RawRowView(i), block.RawRowView(i), s.balance)
	}
	s.divide.Solve(rows)
	for i := range block.RawMatrix().Rows {
		leverage := floats.Dot(rows.RawRowView(i), rows.RawRowView(i))
		dst[from+i] = max(1-leverage, 64*epsilon) * s.whiten[from+i] * s.whiten[from+i]
	}
}

// Solve implements System by Woodbury's identity, which loses as many digits as
// d is small: it suits a preconditioner. It fails only by being interrupted.
func (s *LowRank) Solve(b *mat.Dense) error {
	u := s.sum(s.factor.Columns, b.RawMatrix().Cols, func(total, block *mat.Dense, from int) {
		blas.AddInnerProducts(total, 1, block, s.whitened(b, from, block))
	})
	s.solveInner(u)
	scaleRows(b, s.whiten)
	s.each(func(block *mat.Dense, from, to int) { blas.AddProduct(blas.Rows(b, from, to), -1, block, u) })
	scaleRows(b, s.whiten)
	return s.ctx.Err()
}
