package sur

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/gp"
	"github.com/nestquad/nestquad/kernels"
)

// A noiseShape is a learned noise variance, relative to its mean: a local
// average of squared leave-one-out residuals, shrunk towards one.
type noiseShape struct {
	kernel kernels.Kernel
	nodes  *mat.Dense
	sums   *mat.Dense // for each node, its squared residual and 1
}

// shrinkage is the weight, in nodes, of the mean noise in each local average.
const shrinkage = 1

// at returns the shape at each row of x. With leaveOut, those are the nodes, and
// each does without its own residual.
func (s *noiseShape) at(x *mat.Dense, leaveOut bool) []float64 {
	var sums mat.Dense
	if sums.Mul(kernels.Cross(s.kernel, x, s.nodes), s.sums); leaveOut {
		sums.Sub(&sums, s.sums)
	}
	shape := make([]float64, x.RawMatrix().Rows)
	for i := range shape {
		shape[i] = (sums.At(i, 0) + shrinkage) / (sums.At(i, 1) + shrinkage)
	}
	return shape
}

// learnNoise returns the shape under which the values are clearly better
// predicted than under the even noise of prior, or nil if there is none.
func (m *model) learnNoise(ctx context.Context, x *mat.Dense, prior gp.Prior) (best *noiseShape, err error) {
	even, err := scored(ctx, x, m.values, prior)
	total := floats.Sum(even.surprises)
	if err != nil || !(total > 0) {
		return nil, err
	}
	n := len(m.values)
	sums := mat.NewDense(n, 2, nil)
	for i, surprise := range even.surprises {
		sums.SetRow(i, []float64{surprise * float64(n) / total, 1})
	}
	bar := even.score + clearly
	for _, bandwidth := range []float64{0.25, 0.12, 0.06} {
		lengthscales := make([]float64, m.space.dim())
		for a := range lengthscales {
			lengthscales[a] = bandwidth * math.Sqrt(float64(len(lengthscales))) * m.space.width(a)
		}
		shape := &noiseShape{kernels.Product{Family: kernels.Gaussian, Lengthscales: lengthscales}, x, sums}
		prior.Noise = shape.at(x, true)
		f, err := scored(ctx, x, m.values, prior)
		if err != nil {
			return nil, err
		}
		if f.score > bar {
			best, bar = shape, f.score
		}
	}
	return best, nil
}
