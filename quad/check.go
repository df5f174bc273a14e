package quad

import (
	"fmt"
	"math"
	"slices"

	"github.com/dustin/go-humanize"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/gp"
	"github.com/nestquad/nestquad/measure"
)

func finite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }

func checkProblem(joint *measure.Joint, g nestquad.Integrand, budget, least, most int) error {
	switch {
	case joint == nil || g == nil || g.Outputs() < 1:
		return nestquad.BadInput("an integral needs a measure, and an integrand with at least one output")
	case budget < least || budget > most:
		return nestquad.BadInput("the budget must be from %d to %d; got %d", least, most, budget)
	}
	return nil
}

// checkMemory refuses a job that would hold more numbers than the solver's limit allows.
func checkMemory(numbers float64, solver gp.Solver, job, advice string) error {
	if limit := solver.Memory(); limit > 0 && 8*numbers > float64(limit) {
		return nestquad.BadInput("%s needs %s, and the memory limit is %s; %s", job, humanize.IBytes(uint64(min(8*numbers, 1<<62))), humanize.IBytes(uint64(limit)), advice)
	}
	return nil
}

// checkSample refuses a fit to n evaluations that would not fit in memory.
func checkSample(joint *measure.Joint, g nestquad.Integrand, n int, solver gp.Solver) error {
	// Measured at 1,000 variables: each evaluation is held 7 times, and 24 if polynomials are fitted to it.
	numbers := (7*float64(n) + 17*float64(min(n, 1<<14))) * float64(len(joint.Names())+g.Outputs())
	return checkMemory(numbers, solver, fmt.Sprintf("a fit to %d evaluations", n), "raise the limit")
}

// checkRows refuses points and values that are empty, unequal in number or not finite.
func checkRows(x, y *mat.Dense) error {
	if x == nil || y == nil || x.IsEmpty() || y.IsEmpty() {
		return nestquad.BadInput("there are no points")
	}
	if a, b := x.RawMatrix().Rows, y.RawMatrix().Rows; a != b {
		return nestquad.BadInput("got %d points and %d rows to go with them; give one for each", a, b)
	}
	for _, m := range []*mat.Dense{x, y} {
		for i := range m.RawMatrix().Rows {
			if row := m.RawRowView(i); slices.ContainsFunc(row, func(v float64) bool { return !finite(v) }) {
				return nestquad.BadInput("row %d is %g; every number must be finite", i+1, row)
			}
		}
	}
	return nil
}

func checkNoise(noise []float64, nodes *mat.Dense) error {
	if noise == nil {
		return checkRows(nodes, nodes)
	}
	if len(noise) == 0 || floats.Min(noise) < 0 {
		return nestquad.BadInput("noise needs a variance for each point, and none may be negative")
	}
	return checkRows(nodes, blas.Column(noise))
}

func checkValues(values []float64) error {
	if len(values) == 0 {
		return nestquad.BadInput("there are no values")
	}
	return checkRows(blas.Column(values), blas.Column(values))
}
