package gp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/kernels"
)

// DefaultMaxMemory is the memory that one solve may take unless a Solver says otherwise.
const DefaultMaxMemory = 4 << 30

// A Solver says how to solve a Design's linear system. The zero value chooses for itself.
type Solver struct {
	Method    Method
	MaxMemory int64 // bytes; 0 is DefaultMaxMemory
	// Rank, if set, is the most landmarks for Nystrom and CG, and the number of
	// features for Features. It must fit in MaxMemory.
	Rank int
}

// A Method is a way of solving. docs/solvers.md compares them.
type Method int

// The methods.
const (
	// Auto takes the cheapest exact method that applies, counting Nystrom as exact
	// when it converges. Where none fits, it takes Nystrom at the largest rank that does.
	Auto      Method = iota
	Dense            // Cholesky
	Nystrom          // pivoted landmarks, until what they miss is far below the nugget
	Features         // Fourier features in place of a Matérn or Gaussian kernel
	Sparse           // a Wendland kernel, in place of a Matérn or Gaussian one if need be
	CG               // conjugate gradients on the exact system, preconditioned by Nystrom
	Markov           // Kalman's filter, for a Matérn kernel along one axis
	Kronecker        // for a product kernel on a tensor grid
	FFT              // for a periodic Sobolev kernel on a lattice
)

var methodNames = [...]string{"auto", "dense", "nystrom", "features", "sparse", "cg", "markov", "kronecker", "fft"}

func (m Method) String() string { return methodNames[m] }

// ParseMethod returns the Method that the command line calls name.
func ParseMethod(name string) (Method, error) {
	method := slices.Index(methodNames[:], strings.ReplaceAll(strings.ToLower(name), "ö", "o"))
	if method < 0 {
		return 0, nestquad.BadInput("unknown solver %q; the solvers are %s", name, strings.Join(methodNames[:], ", "))
	}
	return Method(method), nil
}

func (s Solver) check() error {
	if s.Method < 0 || int(s.Method) >= len(methodNames) {
		return nestquad.BadInput("unknown solver %d", int(s.Method))
	}
	if s.MaxMemory < 0 || s.Rank < 0 {
		return nestquad.BadInput("a solver's memory and rank cannot be negative; got %d bytes and rank %d", s.MaxMemory, s.Rank)
	}
	return nil
}

// Memory is the limit in bytes that applies: MaxMemory, or its default.
func (s Solver) Memory() int64 { return cmp.Or(s.MaxMemory, DefaultMaxMemory) }

// Sizes at which Auto changes its mind, set by "go run ./bench/lowrank auto".
const (
	worthMarkov  = 160     // from here Kalman's filter beats a dense solve
	alwaysDense  = 512     // up to here nothing else is much faster
	worthNystrom = 1024    // above this a failed try at Nystrom adds little to a dense solve
	largestDense = 1 << 14 // above this a dense solve takes longer than Nystrom at its largest rank
)

// largeAndNoisy marks a table whose fitted mean is likely to be wanted at every
// row. Its numerical rank is low, and a Nyström mean has only that many terms,
// where an exact one has a term for each row.
func (d *Design) largeAndNoisy() bool { return d.Len() > 1<<15 && d.prior.Nugget >= 1e-4 }

// factor sets d's backend.
func (d *Design) factor(ctx context.Context) error {
	switch d.solver.Method {
	case Dense:
		return d.useDense(ctx)
	case Nystrom:
		return d.useNystrom(ctx, d.largestRank(), nil)
	case Features:
		return d.useFeatures(ctx)
	case Sparse:
		return d.useSparse(ctx, d.Len())
	case CG:
		return d.useCG(ctx)
	case Markov:
		return d.useMarkov(ctx)
	case Kronecker:
		return d.useKronecker(ctx, d.findGrid())
	case FFT:
		return d.useFFT(ctx, d.findLattice())
	}
	return d.useCheapest(ctx)
}

// useCheapest is the method Auto.
func (d *Design) useCheapest(ctx context.Context) error {
	n := d.Len()
	denseFits := n <= largestDense && d.fits(d.denseBytes())
	if n <= alwaysDense && denseFits && (n < worthMarkov || d.markovAxis() < 0) {
		return d.useDense(ctx)
	}
	if places := d.findLattice(); places != nil && d.fits(d.fftBytes()) {
		return d.useFFT(ctx, places)
	}
	// An eigendecomposition costs as much as a Cholesky factor of six times the side.
	if g := d.findGrid(); g != nil && g.longest() <= min(n/8, largestDense/6) && d.fits(d.kroneckerBytes(g)) && !d.largeAndNoisy() {
		return d.useKronecker(ctx, g)
	}
	if _, ok := d.prior.Kernel.(kernels.Wendland); ok && (n > 4*worthNystrom || !denseFits) {
		// It refuses wide supports, for which the other methods are better.
		if err := d.useSparse(ctx, min(n/32, 4*mostNeighbours)); !errors.Is(err, nestquad.ErrBadInput) {
			return err
		}
	}
	var fallback func(context.Context) error
	rank := d.largestRank()
	switch {
	case d.markovAxis() >= 0 && d.fits(d.markovBytes()) && !d.largeAndNoisy():
		fallback, rank = d.useMarkov, min(rank, n/64, 128)
	case denseFits:
		fallback, rank = d.useDense, min(rank, n/8)
	}
	if fallback != nil && (n <= worthNystrom || rank < smallestRank) {
		return fallback(ctx)
	}
	return d.useNystrom(ctx, rank, fallback)
}

// vectorBytes is what any solver takes for the vectors with an entry for each node.
func (d *Design) vectorBytes() int64 { return 64 * int64(d.Len()) }

// trendBytes is what an exact solver takes to hold the trend at the nodes.
func (d *Design) trendBytes() int64 { return 16 * int64(d.Len()) * int64(d.prior.terms()) }

func (d *Design) fits(need int64) bool { return need <= d.solver.Memory() }

// admit refuses a method that needs too much memory, and names one that does not.
func (d *Design) admit(method Method, need int64) error {
	if d.fits(need) {
		return nil
	}
	return nestquad.BadInput("the %v solver needs %s for %d nodes, and the memory limit is %s; %s",
		method, humanize.IBytes(uint64(need)), d.Len(), humanize.IBytes(uint64(d.solver.Memory())), d.advice())
}

// advice names a solver that fits in memory.
func (d *Design) advice() string {
	switch rank := d.rankThatFits(); {
	case d.markovAxis() >= 0 && d.fits(d.markovBytes()):
		return "the markov solver would fit"
	case d.fits(d.denseBytes()):
		return "the dense solver would fit"
	case rank >= smallestRank:
		return fmt.Sprintf("the nystrom solver would fit, up to rank %d", min(rank, d.Len()))
	}
	return "no solver would fit: raise the limit, or take fewer nodes"
}

// Admit refuses at once, as NewDesign would later, a dense system of n nodes that
// would not fit. Call it before paying for the values.
func (s Solver) Admit(n int) error {
	if err := s.check(); err != nil {
		return err
	}
	// Only the number of nodes matters here, so they need no storage.
	var nodes mat.Dense
	nodes.SetRawMatrix(blas64.General{Rows: n, Cols: 1, Stride: 1})
	d := &Design{solver: s, nodes: &nodes, prior: Prior{ZeroMean: true}}
	if s.Method == Dense {
		return d.admit(s.Method, d.denseBytes())
	}
	return nil
}
