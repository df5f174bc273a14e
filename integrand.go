package nestquad

import (
	"context"

	"gonum.org/v1/gonum/mat"
)

// An Integrand is the costly function g. Estimators reach it only through
// batches, so a closure, an expression, a process and a cluster are
// interchangeable. One estimate never calls Evaluate concurrently.
type Integrand interface {
	// Outputs is the number of values that one evaluation yields.
	Outputs() int
	// Evaluate fills row i of dst with the outputs at row i of points, whose
	// columns are the variables in the order of their declaration. It must
	// neither change points nor keep either matrix.
	Evaluate(ctx context.Context, dst, points *mat.Dense) error
}

// Progress is told after each batch how many evaluations have been made, and
// the most that will be.
type Progress func(done, budget int)

// Func is an Integrand with one output. It is called from one goroutine.
type Func func(variables []float64) float64

// Outputs implements Integrand.
func (Func) Outputs() int { return 1 }

// Evaluate implements Integrand.
func (f Func) Evaluate(ctx context.Context, dst, points *mat.Dense) error {
	return VectorFunc(1, func(out, variables []float64) { out[0] = f(variables) }).Evaluate(ctx, dst, points)
}

// VectorFunc returns an Integrand whose outputs f writes to dst. It calls f
// from one goroutine.
func VectorFunc(outputs int, f func(dst, variables []float64)) Integrand {
	return vectorFunc{outputs, f}
}

type vectorFunc struct {
	outputs int
	f       func(dst, variables []float64)
}

func (v vectorFunc) Outputs() int { return v.outputs }

func (v vectorFunc) Evaluate(ctx context.Context, dst, points *mat.Dense) error {
	for i := range points.RawMatrix().Rows {
		if err := ctx.Err(); err != nil {
			return err
		}
		v.f(dst.RawRowView(i), points.RawRowView(i))
	}
	return nil
}
