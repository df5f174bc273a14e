// Package counter is every estimator's only door to its integrand.
package counter

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/measure"
)

// A Counter counts evaluations, enforces the budget, refuses outputs that are not
// finite, and notes whether they can support an interval. It is not safe for concurrent use.
type Counter struct {
	Budget int
	witness

	integrand nestquad.Integrand
	progress  nestquad.Progress
	used      int
}

// New returns the Counter of g, whose first columns are joint's variables. progress may be nil.
func New(g nestquad.Integrand, joint *measure.Joint, budget int, progress nestquad.Progress) *Counter {
	return &Counter{Budget: budget, witness: newWitness(joint), integrand: g, progress: progress}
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
	n, outputs := points.RawMatrix().Rows, c.integrand.Outputs()
	if n > c.Left() {
		return nil, fmt.Errorf("a batch of %d evaluations passes the %d left in the budget", n, c.Left())
	}
	values := mat.NewDense(n, outputs, nil)
	if err := c.integrand.Evaluate(ctx, values, points); err != nil {
		return nil, err
	}
	c.used += n
	for i, v := range values.RawMatrix().Data {
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return nil, &nestquad.NonFiniteError{Value: v, Output: i % outputs, Names: c.names, Inputs: slices.Clone(points.RawRowView(i / outputs))}
		}
	}
	c.observe(points, values)
	if c.progress != nil {
		c.progress(c.used, c.Budget)
	}
	return values, nil
}
