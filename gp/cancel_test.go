package gp

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/kernels"
	"github.com/nestquad/nestquad/measure"
)

func TestPassesStopWhenCancelledAndLeaveTheDesignWhole(t *testing.T) {
	bases := make([]measure.Base, 2)
	x := scattered(300, bases)
	y := twoOutputs(x)
	for _, method := range []Method{Dense, Nystrom, Features, Sparse, CG} {
		ctx, cancel := context.WithCancel(t.Context())
		design := must(NewDesign(ctx, x, Prior{Kernel: product(kernels.Matern32, 0.5, 0.5), Nugget: 1e-4}, Solver{Method: method, Rank: 64}))
		posterior := must(design.Condition(ctx, y))
		want, _, _ := posterior.LeaveOneOut(t.Context())
		cancel()
		_, ruleErr := design.Rule(ctx, bases)
		_, conditionErr := design.Condition(ctx, y)
		_, _, heldOutErr := posterior.LeaveOneOut(ctx)
		_, anyMeasureErr := design.RuleFor(ctx, kernels.Embed(design.Prior().Kernel.(kernels.Separable), bases).Means, []float64{1}, 1)
		_, varianceErr := posterior.Variance(ctx, x)
		for _, err := range []error{anyMeasureErr, varianceErr, ruleErr, conditionErr, heldOutErr} {
			if !errors.Is(err, context.Canceled) {
				t.Errorf("%v: got %v", method, err)
			}
		}
		if got, _, _ := must(design.Condition(t.Context(), y)).LeaveOneOut(t.Context()); !mat.Equal(got, want) {
			t.Errorf("%v: the design changed when its context ended", method)
		}
	}
}

// counting counts the blocks of the kernel that are evaluated.
type counting struct {
	kernels.Kernel
	blocks *atomic.Int64
}

func (k counting) Sections(y *mat.Dense) kernels.Sections {
	sections := k.Kernel.Sections(y)
	return func(dst, x *mat.Dense, from int) {
		k.blocks.Add(1)
		sections(dst, x, from)
	}
}

func TestCancelledIterationsEvaluateNoKernel(t *testing.T) {
	x, kernel := scattered(300, make([]measure.Base, 2)), counting{product(kernels.Matern32, 0.5, 0.5), new(atomic.Int64)}
	posterior := must(must(NewDesign(t.Context(), x, Prior{Kernel: kernel, Nugget: 1e-4}, Solver{Method: CG})).Condition(t.Context(), twoOutputs(x)))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	kernel.blocks.Store(0)
	_, _ = posterior.Design.Condition(ctx, twoOutputs(x))
	_, _, _ = posterior.LeaveOneOut(ctx)
	if n := kernel.blocks.Load(); n > 0 {
		t.Errorf("%d blocks were evaluated", n)
	}
}
