package kernels

import (
	"fmt"
	"math"

	gonum "gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/native"
)

// Stein is the Langevin–Stein kernel of a density π that is known up to a
// constant (Oates, Girolami and Chopin 2017). A point has 2d columns: x, then its
// score s = ∇log π(x). From a base kernel b it is
//
//	∇ₓ·∇ᵧb + s(x)·∇ᵧb + s(y)·∇ₓb + s(x)·s(y)·b,
//
// whose mean under π is zero, provided that π is smooth and vanishes at the
// edge of its support.
type Stein struct {
	Lengthscale float64
	// Gaussian makes the base exp(−r²/2ℓ²), and not the inverse multiquadric (1 + r²/ℓ²)^(−1/2).
	Gaussian bool
}

func (k Stein) String() string {
	base := "inverse multiquadric"
	if k.Gaussian {
		base = "gaussian"
	}
	return fmt.Sprintf("stein, %s, lengthscale %.3g", base, k.Lengthscale)
}

// Embedding pairs k with the density whose scores its points carry.
func (k Stein) Embedding() Embedding {
	return Embedding{Kernel: k, Means: func(x *mat.Dense) []float64 { return make([]float64, x.RawMatrix().Rows) }}
}

// Diagonal implements Kernel.
func (k Stein) Diagonal(dst []float64, x *mat.Dense) {
	dim := x.RawMatrix().Cols / 2
	for i := range dst {
		score := x.RawRowView(i)[dim:]
		dst[i] = float64(dim)/(k.Lengthscale*k.Lengthscale) + floats.Dot(score, score)
	}
}

// steinFactors holds rows whose inner products with another point's are the
// three terms that the kernel needs: with δ = x − y, they are r = |δ|²/ℓ²,
// t = (d + δ·(s(x) − s(y)))/ℓ², and s(x)·s(y).
type steinFactors [3]*mat.Dense

func (k Stein) factors(points *mat.Dense, origin []float64, left bool) steinFactors {
	n, dim, a := points.RawMatrix().Rows, len(origin), 1/(k.Lengthscale*k.Lengthscale)
	f := steinFactors{mat.NewDense(n, dim+2, nil), mat.NewDense(n, 2*dim+2, nil), mat.NewDense(n, dim, nil)}
	for i := range n {
		r, t, score := f[0].RawRowView(i), f[1].RawRowView(i), points.RawRowView(i)[dim:]
		x := floats.SubTo(r[:dim], points.RawRowView(i)[:dim], origin)
		square, own := a*floats.Dot(x, x), a*(float64(dim)/2+floats.Dot(x, score))
		f[2].SetRow(i, score)
		if left {
			copy(t, x)
			copy(t[dim:], score)
			r[dim], r[dim+1], t[2*dim], t[2*dim+1] = square, 1, own, 1
			continue
		}
		floats.ScaleTo(t[:dim], -a, score)
		floats.ScaleTo(t[dim:2*dim], -a, x)
		floats.Scale(-2*a, x)
		r[dim], r[dim+1], t[2*dim], t[2*dim+1] = 1, square, 1, own
	}
	return f
}

// Sections implements Kernel.
func (k Stein) Sections(y *mat.Dense) Sections {
	origin := append([]float64(nil), y.RawRowView(0)[:y.RawMatrix().Cols/2]...)
	right, a := k.factors(y, origin, false), 1/(k.Lengthscale*k.Lengthscale)
	return func(dst, x *mat.Dense, from int) {
		rows, cols := dst.Dims()
		terms := steinFactors{mat.NewDense(rows, cols, nil), mat.NewDense(rows, cols, nil), dst}
		for m, left := range k.factors(x, origin, true) {
			columns := right[m].Slice(from, from+cols, 0, left.RawMatrix().Cols).(*mat.Dense)
			blas64.Gemm(gonum.NoTrans, gonum.Trans, 1, left.RawMatrix(), columns.RawMatrix(), 0, terms[m].RawMatrix())
		}
		for i := range rows {
			out, r, t := dst.RawRowView(i), terms[0].RawRowView(i), terms[1].RawRowView(i)
			if k.Gaussian {
				floats.Add(out, t)
				floats.AddScaled(out, -a, r)
				floats.Scale(-0.5, r)
				native.Exp(r)
				floats.Mul(out, r)
				continue
			}
			for j, v := range r {
				q := 1 / (1 + v)
				out[j] = math.Sqrt(q) * (out[j] + q*(t[j]-3*a*v*q))
			}
		}
	}
}
