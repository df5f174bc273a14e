package leverage

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	gonum "gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/kernels"
)

// A Nystrom is the factor K ≈ FFᵀ that is exact at some landmarks S among the
// nodes: a point's row of F is k(x, S)·U⁻¹, where UᵀU = k(S, S). It holds only
// U, and makes rows of F on demand. It is safe for concurrent use.
type Nystrom struct {
	// Rows lists the landmarks among the nodes. Its length is the rank reached.
	Rows []int
	// Converged is true if the tolerance was met, and false if the rank ran out first.
	Converged bool
	// Residual estimates the mean over the nodes of the diagonal of K − FFᵀ.
	Residual float64

	kernel    kernels.Kernel
	landmarks *mat.Dense
	sections  kernels.Sections
	u         blas64.Triangular
	divide    blas.RightSolver
}

// Landmarks is a way of choosing a Nystrom's landmarks.
type Landmarks int

// The ways. Whatever the way, a node that earlier landmarks explain is passed over.
const (
	// Pivoted is blocked randomly pivoted Cholesky: nodes are drawn in proportion
	// to what is still unexplained. It needs the fewest landmarks.
	Pivoted Landmarks = iota
	Uniform
	Scored // in proportion to approximate ridge leverage scores
)

// Options say how far NewNystrom grows a factor. The zero value grows it to rounding error.
type Options struct {
	Landmarks Landmarks
	MaxRank   int // 0 is the number of nodes, up to 8,192
	// Growth stops once the diagonal of K − FFᵀ is below Tolerance·Ridge[i] at
	// every node i, and lower still where there are many nodes to a landmark, so
	// that the eigenvalues left out are about Tolerance·Ridge too.
	Tolerance float64
	Ridge     []float64 // the d of the system K + diag(d) in view; nil is 1 at every node
	// GiveUp stops the growth early, not Converged, once the residuals fall too
	// slowly to meet the tolerance within MaxRank.
	GiveUp bool
	Seed   uint64
}

// defaultRank keeps the growth within 4 GiB.
const defaultRank = 1 << 13

// NewNystrom chooses landmarks among the rows of x. It takes O(n·m²) time and
// O(n + m²) memory for n nodes and rank m.
func NewNystrom(ctx context.Context, k kernels.Kernel, x *mat.Dense, o Options) (*Nystrom, error) {
	if err := checkNodes(x); err != nil {
		return nil, err
	}
	n := x.RawMatrix().Rows
	if o.MaxRank < 0 || !(o.Tolerance >= 0) || o.Ridge != nil && len(o.Ridge) != n {
		return nil, nestquad.BadInput("a Nyström factor needs a rank and a tolerance that are not negative, and a ridge for each node or for none")
	}
	o.MaxRank = min(n, cmp.Or(o.MaxRank, defaultRank))
	g := &grower{Nystrom: &Nystrom{kernel: k}, Options: o, x: x, random: rand.New(rand.NewPCG(o.Seed, 1))}
	g.diagonal = make([]float64, n)
	k.Diagonal(g.diagonal, x)
	if total := floats.Sum(g.diagonal); !(total > 0) || math.IsInf(total, 0) {
		return nil, nestquad.BadInput("the kernel must be finite at the nodes, and positive at one or more")
	}
	g.residuals = slices.Clone(g.diagonal)
	if o.Landmarks == Scored {
		var err error
		if g.scores, err = scoresForRank(ctx, k, x, o); err != nil {
			return nil, err
		}
	}
	if err := g.grow(ctx); err != nil {
		return nil, err
	}
	return g.Nystrom, nil
}

// Len is the rank.
func (f *Nystrom) Len() int { return len(f.Rows) }

// Points returns the landmarks, which the caller must not change.
func (f *Nystrom) Points() *mat.Dense { return f.landmarks }

// Fill sets the rows of dst to the features of the rows of x, in the calling goroutine.
func (f *Nystrom) Fill(dst, x *mat.Dense) {
	f.sections(dst, x, 0)
	f.divide.Solve(dst)
}

// Features returns the features of the rows of x.
func (f *Nystrom) Features(x *mat.Dense) *mat.Dense {
	return blas.MapRows(x, f.Len(), f.Fill)
}

// Whiten overwrites b with U⁻ᵀb. That takes the kernel's means at the landmarks
// to the means of the features.
func (f *Nystrom) Whiten(b *mat.Dense) { blas.SolveTriangular(gonum.Trans, f.u, b) }

// SolveUpper overwrites b with U⁻¹b. That takes coefficients of the features to
// coefficients of the functions k(·, landmark).
func (f *Nystrom) SolveUpper(b *mat.Dense) { blas.SolveTriangular(gonum.NoTrans, f.u, b) }
