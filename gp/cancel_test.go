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
		posterior := must(design.ConditionContext(ctx, y))
		want, _ := posterior.LeaveOneOut()
		cancel()
		_, ruleErr := design.RuleContext(ctx, bases)
		_, conditionErr := design.ConditionContext(ctx, y)
		_, _, heldOutErr := posterior.LeaveOneOutContext(ctx)
		for _, err := range []error{ruleErr, conditionErr, heldOutErr} {
			if !errors.Is(err, context.Canceled) {
				t.Errorf("%v: got %v", method, err)
			}
		}
		if got, _ := design.Condition(y).LeaveOneOut(); !mat.Equal(got, want) {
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
	posterior := must(NewDesign(t.Context(), x, Prior{Kernel: kernel, Nugget: 1e-4}, Solver{Method: CG})).Condition(twoOutputs(x))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	kernel.blocks.Store(0)
	_, _ = posterior.Design.ConditionContext(ctx, twoOutputs(x))
	_, _, _ = posterior.LeaveOneOutContext(ctx)
	if n := kernel.blocks.Load(); n > 0 {
		t.Errorf("%d blocks were evaluated", n)
	}
}
