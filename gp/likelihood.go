package gp

import (
	"context"
	"math"

	gonum "gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/kernels"
)

// A likelihood is the negative restricted log-likelihood of one kernel family,
// for each output on average, with the amplitudes profiled out. Its parameters
// are the log lengthscales, then the log nugget.
type likelihood struct {
	x, y   *mat.Dense
	family kernels.Family
	prior  Prior

	design Design
	gram   *mat.SymDense
}

// assemble copies the Gram matrix, which the gradient needs after the factorisation.
func (l *likelihood) assemble(k *mat.SymDense) { k.CopySym(l.gram) }

func (l *likelihood) at(ctx context.Context, gradient, logs []float64) float64 {
	n, dim := l.x.Dims()
	kernel := kernels.Product{Family: l.family, Lengthscales: make([]float64, dim)}
	for a := range dim {
		kernel.Lengthscales[a] = math.Exp(logs[a])
	}
	d := &l.design
	d.prior, d.nodes = l.prior, l.x
	d.prior.Kernel, d.prior.Nugget = kernel, math.Exp(logs[dim])
	if l.gram == nil {
		l.gram = mat.NewSymDense(n, nil)
	}
	kernels.Gram(l.gram, kernel, l.x)
	noise := d.prior.noiseVariances(n)
	if d.prior.terms() > n || d.dense.Factor(ctx, l.assemble, noise) != nil || d.useExact(ctx, &d.dense, outcome{method: Dense, kernel: kernel}) != nil {
		return math.Inf(1)
	}
	posterior, err := d.Condition(ctx, l.y)
	if err != nil {
		return math.Inf(1)
	}
	value, freedom, outputs := d.dense.LogDet()/2, float64(n), float64(len(posterior.Amplitudes))
	if !d.prior.ZeroMean {
		value += d.exact.trendSystem.LogDet() / 2
		freedom -= float64(d.prior.Trend.Len())
	}
	scales := make([]float64, len(posterior.Amplitudes))
	for k, amplitude := range posterior.Amplitudes {
		amplitude = max(amplitude, 1e-30) // the outputs are standardised
		value += freedom / 2 * math.Log(amplitude) / outputs
		scales[k] = 1 / math.Sqrt(amplitude*outputs)
	}
	if gradient == nil {
		return value
	}

	// The derivative in a parameter t is ½ tr(W·∂K/∂t), with W = precision − ααᵀ/σ².
	var spent *mat.Dense
	if !d.prior.ZeroMean {
		spent = d.exact.trendDirections()
	}
	w := d.dense.Invert()
	if spent != nil {
		blas64.Syrk(gonum.NoTrans, -1, spent.RawMatrix(), 1, w)
	}
	for i := range n {
		floats.Mul(posterior.fit.kernel.RawRowView(i), scales)
	}
	blas64.Syrk(gonum.NoTrans, -1, posterior.fit.kernel.RawMatrix(), 1, w)
	gradient[dim] = 0
	gram := l.gram.RawSymmetric()
	for i := range n {
		row := w.Data[i*w.Stride+i:][:n-i]
		gradient[dim] += row[0] * noise[i] / 2
		floats.Mul(row, gram.Data[i*gram.Stride+i:][:n-i])
	}
	copy(gradient, kernel.LogSlopes(l.x, w))
	return value
}
