package nkq

import (
	"math"
	"slices"
	"strings"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/gp"
	"github.com/nestquad/nestquad/kernels"
)

// A Method is an estimator of a nested expectation.
type Method int

// The methods.
const (
	Auto Method = iota // chooses everything from the data
	NKQ                // two-stage nested kernel quadrature
	NMC                // nested Monte Carlo
	NQMC               // nested randomised quasi-Monte Carlo
	MLMC               // antithetic multilevel Monte Carlo
	MLKQ               // multilevel kernel quadrature
)

var methodNames = []string{"auto", "nkq", "nmc", "nqmc", "mlmc", "mlkq"}

func (m Method) String() string { return methodNames[m] }

// ParseMethod returns the Method with the given name.
func ParseMethod(name string) (Method, error) { return parse[Method]("method", name, methodNames) }

// Points is a kind of quadrature node.
type Points int

// The kinds of node.
const (
	Designed Points = iota // a shifted grid, or Sobol points, spread into the tails
	IID                    // independent draws
	Sobol                  // scrambled Sobol points
)

var pointsNames = []string{"designed", "iid", "sobol"}

func (p Points) String() string { return pointsNames[p] }

// ParsePoints returns the Points with the given name.
func ParsePoints(name string) (Points, error) {
	return parse[Points]("kind of points", name, pointsNames)
}

// A Stage2 is a form of kernel quadrature's second stage.
type Stage2 int

// The forms of the second stage.
const (
	Smooth Stage2 = iota // fit J, and integrate f of the fit
	Paper                // apply quadrature to f(Ĵ), as Chen, Naslidnyk and Briol (2025) do
)

var stage2Names = []string{"smooth", "paper"}

func (s Stage2) String() string { return stage2Names[s] }

// ParseStage2 returns the Stage2 with the given name.
func ParseStage2(name string) (Stage2, error) {
	return parse[Stage2]("second stage", name, stage2Names)
}

func parse[T ~int](what, name string, names []string) (T, error) {
	i := slices.Index(names, strings.ToLower(name))
	if i < 0 {
		return 0, nestquad.BadInput("unknown %s %q; choose from %s", what, name, strings.Join(names, ", "))
	}
	return T(i), nil
}

// The budgets used when Options gives none, and the limits.
const (
	DefaultBudget          = 1 << 12
	DefaultToleranceBudget = 1 << 22
	MinBudget              = 16      // unless Inner and Outer are given
	MaxBudget              = 1 << 32 // evaluations
	MaxNodes               = 1 << 24 // in either stage, and for Auto in all
)

// Options steers Estimate. The zero value runs Auto on DefaultBudget evaluations.
type Options struct {
	Method    Method
	Budget    int // the most evaluations of g; 0 is Inner·Outer, or else a default
	Tolerance nestquad.Tolerance
	Statistic Statistic // of f(J(θ)); the zero value is its mean
	Seed      uint64
	Solver    gp.Solver
	Progress  nestquad.Progress

	// Inner and Outer are the numbers of nodes, N and T, for NKQ, NMC and NQMC.
	// One that is 0 follows from the budget.
	Inner, Outer int

	// The rest steer NKQ and MLKQ. Given any of them, or Inner or Outer, Auto means NKQ.
	Points      Points
	Independent bool // draw fresh inner nodes for each θ
	Stage2      Stage2
	Kernel      Kernel
	InnerRule   *Rule // reuse these inner nodes and weights, and so fit none
}

// A Kernel fixes parts of the prior that would otherwise be fitted.
type Kernel struct {
	Families []kernels.Family // the candidates; nil is all
	// Lengthscales are in units of the base measure: one for all axes, or one for
	// each, the outer axes first.
	Lengthscales []float64
	Lambda       *float64 // the λ of K + NλI
}

// search returns the search for n nodes on the axes from first to last−1.
func (k Kernel) search(n, first, last int) gp.Search {
	search := gp.Search{Families: k.Families, Lengthscales: k.Lengthscales}
	if len(k.Lengthscales) > 1 {
		search.Lengthscales = k.Lengthscales[first:last]
	}
	if k.Lambda != nil {
		search.Nugget = new(float64(n) * *k.Lambda)
	}
	return search
}

func (k Kernel) check(dim int) error {
	if n := len(k.Lengthscales); n > 1 && n != dim {
		return nestquad.BadInput("got %d lengthscales for %d axes; give one, or one for each with the outer axes first", n, dim)
	}
	if slices.ContainsFunc(k.Lengthscales, func(v float64) bool { return !(v > 0) }) {
		return nestquad.BadInput("lengthscales must be positive; got %v", k.Lengthscales)
	}
	if k.Lambda != nil && (!(*k.Lambda >= 0) || math.IsInf(*k.Lambda, 0)) {
		return nestquad.BadInput("lambda must be zero or positive; got %v", *k.Lambda)
	}
	return nil
}

func (o Options) steersKernels() bool {
	return o.Points != Designed || o.Independent || o.Stage2 != Smooth || o.InnerRule != nil ||
		o.Kernel.Families != nil || o.Kernel.Lengthscales != nil || o.Kernel.Lambda != nil
}

// resolved checks o and fills in the method and the budget.
func (o Options) resolved() (Options, error) {
	if o.InnerRule != nil {
		if o.Independent || o.Method == MLKQ || o.Inner != 0 && o.Inner != len(o.InnerRule.Weights) {
			return o, nestquad.BadInput("a given inner rule fixes the inner nodes; leave Inner and Independent unset, and use NKQ")
		}
		o.Inner = len(o.InnerRule.Weights)
	}
	split := o.Inner != 0 || o.Outer != 0
	if o.Method == Auto && (split || o.steersKernels()) {
		o.Method = NKQ
	}
	switch {
	case o.Method < Auto || o.Method > MLKQ || o.Points < Designed || o.Points > Sobol || o.Stage2 < Smooth || o.Stage2 > Paper:
		return o, nestquad.BadInput("the method, the points and the second stage must be among this package's constants")
	case min(o.Inner, o.Outer, o.Budget) < 0:
		return o, nestquad.BadInput("the budget and the numbers of inner and outer nodes must be positive")
	case max(o.Inner, o.Outer) > MaxNodes:
		return o, nestquad.BadInput("a stage may have at most %d nodes; got %d", MaxNodes, max(o.Inner, o.Outer))
	case split && (o.Method == MLMC || o.Method == MLKQ):
		return o, nestquad.BadInput("%v chooses the nodes of each level itself; give a budget, not inner and outer", o.Method)
	case o.steersKernels() && o.Method != NKQ && o.Method != MLKQ:
		return o, nestquad.BadInput("points, independent, stage2, kernel, lengthscale and lambda steer nkq and mlkq, not %v", o.Method)
	case o.Method == Auto && slices.Contains([]gp.Method{gp.Markov, gp.Kronecker, gp.FFT}, o.Solver.Method):
		return o, nestquad.BadInput("the %v solver needs a particular kernel and nodes, which auto chooses itself; use nkq, or leave the solver at auto", o.Solver.Method)
	case o.Independent && o.Method == MLKQ:
		return o, nestquad.BadInput("mlkq shares its inner nodes between levels; for independent ones use nkq")
	case o.Statistic != Statistic{} && (o.Stage2 == Paper || o.Method == NMC || o.Method == NQMC || o.Method == MLMC):
		return o, nestquad.BadInput("a quantile or shortfall needs a fitted J; use auto, or nkq or mlkq with the smooth second stage")
	case o.Budget != 0 && max(o.Inner, 1)*max(o.Outer, 1) > o.Budget:
		return o, nestquad.BadInput("%d inner × %d outer nodes pass the budget of %d", max(o.Inner, 1), max(o.Outer, 1), o.Budget)
	case o.Budget != 0:
	case o.Inner*o.Outer > 0:
		o.Budget = o.Inner * o.Outer
	case o.Tolerance.IsSet():
		o.Budget = max(DefaultToleranceBudget, o.Inner, o.Outer)
	default:
		o.Budget = max(DefaultBudget, o.Inner, o.Outer)
	}
	switch {
	case o.Budget < MinBudget && o.Inner*o.Outer == 0:
		return o, nestquad.BadInput("a budget of %d is too small; give at least %d", o.Budget, MinBudget)
	case o.Budget > MaxBudget:
		return o, nestquad.BadInput("a budget of %d passes the limit of %d", o.Budget, MaxBudget)
	case o.Budget > MaxNodes && o.Method == Auto: // it keeps every output
		return o, nestquad.BadInput("auto takes a budget of at most %d; beyond that use nqmc or nkq", MaxNodes)
	}
	if err := o.Statistic.check(); err != nil {
		return o, err
	}
	return o, o.Tolerance.Check()
}

// split divides a budget into inner and outer nodes, keeping any that o fixes.
func (o Options) split(budget int, innerFor func(budget float64) int) (inner, outer int) {
	inner, outer = o.Inner, o.Outer
	if inner == 0 && outer == 0 {
		inner = innerFor(float64(budget))
	} else if inner == 0 {
		inner = min(max(1, budget/outer), MaxNodes)
	}
	if outer == 0 {
		outer = min(max(1, budget/inner), MaxNodes)
	}
	return inner, outer
}

// powerOfTwo is the power of two nearest to x on a log scale.
func powerOfTwo(x float64) int { return 1 << max(0, int(math.Round(math.Log2(x)))) }
