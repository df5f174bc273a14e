package nestquad

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// Progress is told after each batch how many evaluations have been made, and
// the most that will be.
type Progress func(done, budget int)

// A Counter is an estimator's only door to its Integrand: it counts the
// evaluations, enforces the budget and refuses outputs that are not finite.
// It is not safe for concurrent use.
type Counter struct {
	Integrand Integrand
	Budget    int
	Names     []string // of the variables, for error messages; optional
	Progress  Progress // optional

	used int
}

// Used is the number of evaluations made so far.
func (c *Counter) Used() int { return c.used }

// Left is the number of evaluations that the budget still allows.
func (c *Counter) Left() int { return c.Budget - c.used }

// Evaluate returns the outputs at points, one row for each.
func (c *Counter) Evaluate(ctx context.Context, points *mat.Dense) (*mat.Dense, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	n, outputs := points.RawMatrix().Rows, c.Integrand.Outputs()
	if n > c.Left() {
		return nil, fmt.Errorf("a batch of %d evaluations passes the %d left in the budget", n, c.Left())
	}
	values := mat.NewDense(n, outputs, nil)
	if err := c.Integrand.Evaluate(ctx, values, points); err != nil {
		return nil, err
	}
	c.used += n
	for i, v := range values.RawMatrix().Data {
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return nil, &NonFiniteError{Value: v, Output: i % outputs, Names: c.Names, Inputs: slices.Clone(points.RawRowView(i / outputs))}
		}
	}
	if c.Progress != nil {
		c.Progress(c.used, c.Budget)
	}
	return values, nil
}
