package gp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/nestquad/nestquad"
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
	Auto    Method = iota
	Dense          // Cholesky
	Nystrom        // pivoted landmarks, until what they miss is far below the nugget
	Markov         // Kalman's filter, for a Matérn kernel along one axis
)

var methodNames = [...]string{"auto", "dense", "nystrom", "markov"}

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

func (s Solver) memory() int64 { return cmp.Or(s.MaxMemory, DefaultMaxMemory) }

// Sizes at which Auto changes its mind, set by "go run ./bench/lowrank auto".
const (
	alwaysDense  = 512     // up to here nothing is much faster
	worthNystrom = 1024    // above this a failed try at Nystrom adds little to a dense solve
	largestDense = 1 << 14 // above this a dense solve takes longer than Nystrom at its largest rank
	// A Markov mean has a term for each node, so for a large noisy table, whose
	// mean is wanted at every row and whose rank is low, Nystrom is the better.
	largestNoisyMarkov, noisyNugget = 1 << 15, 1e-4
)

// factor sets d's backend.
func (d *Design) factor(ctx context.Context) error {
	switch d.solver.Method {
	case Dense:
		return d.useDense(ctx)
	case Nystrom:
		return d.useNystrom(ctx, d.largestRank(), nil)
	case Markov:
		return d.useMarkov(ctx)
	}
	n := d.Len()
	denseFits := n <= largestDense && d.fits(d.denseBytes())
	if n <= alwaysDense && denseFits {
		return d.useDense(ctx)
	}
	var fallback func(context.Context) error
	rank := d.largestRank()
	switch {
	case d.markovAxis() >= 0 && d.fits(d.markovBytes()) && (n <= largestNoisyMarkov || d.prior.Nugget < noisyNugget):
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

func (d *Design) fits(need int64) bool { return need <= d.solver.memory() }

// admit refuses a method that needs too much memory, and names one that does not.
func (d *Design) admit(method Method, need int64) error {
	if d.fits(need) {
		return nil
	}
	advice := "raise the limit, or take fewer nodes"
	switch rank := d.rankThatFits(); {
	case d.markovAxis() >= 0 && d.fits(d.markovBytes()):
		advice = "the markov solver would fit"
	case d.fits(d.denseBytes()):
		advice = "the dense solver would fit"
	case rank >= smallestRank:
		advice = fmt.Sprintf("the nystrom solver would fit, up to rank %d", rank)
	}
	return nestquad.BadInput("the %v solver needs %s for %d nodes, and the memory limit is %s; %s",
		method, humanize.IBytes(uint64(need)), d.Len(), humanize.IBytes(uint64(d.solver.memory())), advice)
}
