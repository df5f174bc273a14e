package kernels

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
)

// A Normal is one component of a mixture of multivariate normal distributions.
type Normal struct {
	Weight     float64 // relative to the other components'; a lone component needs none
	Mean       []float64
	Covariance mat.Symmetric // it may be singular
}

// EmbedNormals pairs a Gaussian kernel with a normal distribution of any
// covariance, or with a mixture of them. With L = diag(ℓ²), the mean under
// N(m, Σ) is |I + L⁻¹Σ|^(−1/2) · exp(−½ (x − m)ᵀ(L + Σ)⁻¹(x − m)).
func EmbedNormals(k Product, components ...Normal) (Embedding, error) {
	if k.Family != Gaussian {
		return Embedding{}, nestquad.BadInput("only the gaussian kernel has a known mean under a correlated normal; got %v", k.Family)
	}
	shares, err := mixtureShares(components, len(k.Lengthscales))
	if err != nil {
		return Embedding{}, err
	}
	bumps, integral := make([]bump, len(components)), 0.0
	for i, c := range components {
		if bumps[i], err = newBump(k.Lengthscales, c.Mean, c.Covariance); err != nil {
			return Embedding{}, err
		}
		for j, other := range components { // x − y is normal for each pair
			var sum mat.SymDense
			sum.AddSym(c.Covariance, other.Covariance)
			pair, err := newBump(k.Lengthscales, c.Mean, &sum)
			if err != nil {
				return Embedding{}, err
			}
			integral += shares[i] * shares[j] * pair.at(mat.NewDense(1, len(other.Mean), other.Mean))[0]
		}
	}
	means := func(x *mat.Dense) []float64 {
		z := make([]float64, x.RawMatrix().Rows)
		for i, b := range bumps {
			floats.AddScaled(z, shares[i], b.at(x))
		}
		return z
	}
	return Embedding{k, means, integral}, nil
}

// mixtureShares checks the components, and returns their weights scaled to sum to one.
func mixtureShares(components []Normal, dim int) ([]float64, error) {
	shares := make([]float64, len(components))
	for i, c := range components {
		if c.Covariance == nil || len(c.Mean) != dim || c.Covariance.SymmetricDim() != dim {
			return nil, nestquad.BadInput("normal %d needs a mean and a covariance of dimension %d, as the kernel has", i+1, dim)
		}
		var eigen mat.EigenSym
		if sum := floats.Sum(c.Mean) + mat.Sum(c.Covariance); math.IsNaN(sum-sum) ||
			!eigen.Factorize(c.Covariance, false) || eigen.RawValues()[0] < -1e-12*eigen.RawValues()[dim-1] {
			return nil, nestquad.BadInput("normal %d needs a finite mean and a positive semi-definite covariance", i+1)
		}
		if shares[i] = c.Weight; len(components) == 1 {
			shares[i] = 1
		}
	}
	total := floats.Sum(shares)
	if !(total > 0) || math.IsInf(total, 0) || floats.Min(shares) < 0 {
		return nil, nestquad.BadInput("a mixture needs finite weights, none negative and not all zero; got %v", shares)
	}
	floats.Scale(1/total, shares)
	return shares, nil
}

// A bump is height·exp(−½‖(x − centre)·whiten‖²).
type bump struct {
	centre []float64
	whiten mat.Dense
	height float64
}

// newBump works in units of the lengthscales, where an infinite one does no harm.
func newBump(lengthscales, mean []float64, covariance mat.Symmetric) (bump, error) {
	dim := len(mean)
	rates, widened := mat.NewDiagDense(dim, nil), mat.NewSymDense(dim, nil)
	for i, li := range lengthscales {
		rates.SetDiag(i, 1/li)
		for j, lj := range lengthscales[:i+1] {
			widened.SetSym(j, i, covariance.At(i, j)/li/lj)
		}
		widened.SetSym(i, i, widened.At(i, i)+1)
	}
	var factor mat.Cholesky
	var inverse mat.TriDense
	if !factor.Factorize(widened) || inverse.InverseTri(factor.RawU()) != nil {
		return bump{}, nestquad.BadInput("the lengthscales %g must be positive, and not negligible beside the covariance", lengthscales)
	}
	b := bump{centre: append([]float64(nil), mean...), height: math.Exp(-factor.LogDet() / 2)}
	b.whiten.Mul(rates, &inverse)
	return b, nil
}

func (b bump) at(x *mat.Dense) []float64 {
	values, centred := make([]float64, x.RawMatrix().Rows), mat.DenseCopyOf(x)
	for i := range values {
		floats.Sub(centred.RawRowView(i), b.centre)
	}
	var white mat.Dense
	white.Mul(centred, &b.whiten)
	for i := range values {
		values[i] = b.height * math.Exp(-floats.Dot(white.RawRowView(i), white.RawRowView(i))/2)
	}
	return values
}
