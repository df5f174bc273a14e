package solve

import (
	"context"

	gonum "gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/blas"
)

// NewKronecker returns the system K₁ ⊗ K₂ ⊗ … + dI, in which the last factor's
// index runs fastest. It takes Σ n_a³ operations, and n·Σ n_a for each solve.
// An eigendecomposition cannot be interrupted, so once ctx ends it finishes in the
// background, and the caller must still leave the factors unchanged.
func NewKronecker(ctx context.Context, factors []*mat.SymDense, places []int, d float64) (*Spectral, error) {
	q, spectra := make(kronecker, len(factors)), make([][]float64, len(factors))
	decompose := func(a int) error {
		var eigen mat.EigenSym
		if total := mat.Sum(factors[a]); total-total != 0 || !eigen.Factorize(factors[a], true) {
			return ErrIndefinite
		}
		q[a], spectra[a] = new(mat.Dense), eigen.Values(nil)
		eigen.VectorsTo(q[a])
		return nil
	}
	done := make(chan error, 1)
	go func() { done <- blas.Try(ctx, len(factors), decompose) }()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case err := <-done:
		if err != nil {
			return nil, err
		}
	}
	eigenvalues := []float64{1}
	for _, spectrum := range spectra {
		var products mat.Dense
		products.Outer(1, mat.NewVecDense(len(eigenvalues), eigenvalues), mat.NewVecDense(len(spectrum), spectrum))
		eigenvalues = products.RawMatrix().Data
	}
	return newSpectral(q, eigenvalues, places, d)
}

// kronecker is the Kronecker product of square matrices.
type kronecker []*mat.Dense

// apply multiplies along the slowest index and makes it the fastest, for each factor in turn.
func (q kronecker) apply(t gonum.Transpose, v []float64) []float64 {
	next := make([]float64, len(v))
	for _, factor := range q {
		side := factor.RawMatrix().Rows
		in, out := mat.NewDense(side, len(v)/side, v), mat.NewDense(len(v)/side, side, next)
		blas.Tiles(len(v)/side, max(128, (1<<20)/(side*side)), func(from, to int) {
			blas64.Gemm(gonum.Trans, t, 1, blas.Block(in, 0, from, side, to-from).RawMatrix(), factor.RawMatrix(), 0, blas.Rows(out, from, to).RawMatrix())
		})
		v, next = next, v
	}
	return v
}

func (q kronecker) analyse(v []float64) []float64    { return q.apply(gonum.NoTrans, v) }
func (q kronecker) synthesise(v []float64) []float64 { return q.apply(gonum.Trans, v) }

func (q kronecker) diagonal(v []float64) []float64 {
	squares := make(kronecker, len(q))
	for a, factor := range q {
		squares[a] = new(mat.Dense)
		squares[a].MulElem(factor, factor)
	}
	return squares.synthesise(v)
}
