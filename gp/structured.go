package gp

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/kernels"
	"github.com/nestquad/nestquad/solve"
)

// useExact makes s, a system of ran.kernel at the nodes, d's backend.
func (d *Design) useExact(ctx context.Context, s system, ran outcome) error {
	ran.jitter, ran.rank = s.Jitter(), d.Len()
	prior := d.prior
	prior.Kernel = ran.kernel
	d.backend, d.ran = &d.exact, ran
	return d.exact.reset(ctx, s, prior, d.nodes)
}

func (d *Design) denseBytes() int64 { return 8*int64(d.Len())*int64(d.Len()) + d.trendBytes() }

func (d *Design) useDense(ctx context.Context) error {
	if err := d.admit(Dense, d.denseBytes()); err != nil {
		return err
	}
	assemble := func(k *mat.SymDense) { kernels.Gram(k, d.prior.Kernel, d.nodes) }
	if err := d.dense.Factor(ctx, assemble, d.prior.noiseVariances(d.Len())); err != nil {
		return err
	}
	return d.useExact(ctx, &d.dense, outcome{method: Dense, kernel: d.prior.Kernel})
}

func (d *Design) markovBytes() int64 {
	return solve.MarkovBytes*int64(d.Len()) + d.vectorBytes() + d.trendBytes()
}

// markovAxis is the only axis that a Matérn kernel depends on, or else −1.
func (d *Design) markovAxis() int {
	k, ok := d.prior.Kernel.(kernels.Product)
	if !ok || k.Family == kernels.Gaussian {
		return -1
	}
	only := -1
	for axis, lengthscale := range k.Lengthscales {
		if !math.IsInf(lengthscale, 1) {
			if only >= 0 {
				return -1
			}
			only = axis
		}
	}
	return only
}

func (d *Design) useMarkov(ctx context.Context) error {
	axis := d.markovAxis()
	if axis < 0 {
		return nestquad.BadInput("the markov solver needs a Matérn kernel along one axis, and the kernel is %v; the auto solver takes any", d.prior.Kernel)
	}
	if err := d.admit(Markov, d.markovBytes()); err != nil {
		return err
	}
	s, err := solve.NewMarkov(d.prior.Kernel.(kernels.Product).Chain(axis), mat.Col(nil, axis, d.nodes), d.prior.noiseVariances(d.Len()))
	if err != nil {
		return err
	}
	return d.useExact(ctx, s, outcome{method: Markov, kernel: d.prior.Kernel})
}
