// Package randomfeatures approximates a Gaussian or Matérn kernel by the inner
// product of sines and cosines whose frequencies follow its spectral density
// (Rahimi and Recht 2007). The features need no nodes and no factorisation, and
// their means under the base measures are known in closed form.
package randomfeatures

import (
	"math"
	"slices"

	gonum "gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/kernels"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/native"
)

// Fourier is a list of features φ with k(x, y) ≈ φ(x)ᵀφ(y): a cosine for each
// frequency, then a sine for each. It is itself the kernels.Kernel φ(x)ᵀφ(y). It
// is safe for concurrent use.
type Fourier struct {
	// Wave j's angle at x, in turns, is phases[j] + Σ_a x_a·frequencies[a, j].
	frequencies *mat.Dense
	phases      []float64
	amplitudes  []float64
}

// Len is the number of features.
func (f *Fourier) Len() int { return 2 * len(f.amplitudes) }

// Fill sets the rows of dst to the features of the rows of x, in the calling goroutine.
func (f *Fourier) Fill(dst, x *mat.Dense) {
	rows, waves := x.RawMatrix().Rows, len(f.amplitudes)
	const rowsInCache = 64
	for from := 0; from < rows; from += rowsInCache {
		to := min(rows, from+rowsInCache)
		for i := from; i < to; i++ {
			copy(dst.RawRowView(i), f.phases)
		}
		angles := blas.Block(dst, from, 0, to-from, waves)
		blas64.Gemm(gonum.NoTrans, gonum.NoTrans, 1, blas.Rows(x, from, to).RawMatrix(), f.frequencies.RawMatrix(), 1, angles.RawMatrix())
		for i := from; i < to; i++ {
			row := dst.RawRowView(i)
			native.CosSin(row[:waves], row[waves:], f.amplitudes)
		}
	}
}

// Features returns the features of the rows of x.
func (f *Fourier) Features(x *mat.Dense) *mat.Dense { return blas.MapRows(x, f.Len(), f.Fill) }

// Means returns each feature's mean under the measure whose axes are bases.
func (f *Fourier) Means(bases []measure.Base) []float64 {
	cos, damping := f.integrate(bases, nil)
	floats.Mul(damping, f.amplitudes)
	sin := make([]float64, len(cos))
	native.CosSin(cos, sin, damping)
	return append(cos, sin...)
}

// Marginal integrates out every axis that keep does not list, of which there
// must be one or more. Feature j becomes scale[j] times feature j of rest.
func (f *Fourier) Marginal(bases []measure.Base, keep []int) (rest *Fourier, scale []float64) {
	phases, damping := f.integrate(bases, keep)
	return &Fourier{blas.Pick(f.frequencies, keep), phases, f.amplitudes}, slices.Concat(damping, damping)
}

// integrate multiplies each wave by the characteristic functions of the axes
// that keep does not list, which damps it and shifts its phase.
func (f *Fourier) integrate(bases []measure.Base, keep []int) (phases, damping []float64) {
	phases, damping = slices.Clone(f.phases), slices.Repeat([]float64{1}, len(f.phases))
	for axis, base := range bases {
		if slices.Contains(keep, axis) {
			continue
		}
		for j, t := range f.frequencies.RawRowView(axis) {
			if base == measure.StandardNormal {
				damping[j] *= math.Exp(-2 * math.Pi * math.Pi * t * t)
			} else if t != 0 {
				phases[j] += t / 2
				damping[j] *= math.Sin(math.Pi*t) / (math.Pi * t)
			}
		}
	}
	return phases, damping
}

// Sections implements kernels.Kernel.
func (f *Fourier) Sections(y *mat.Dense) kernels.Sections {
	right := f.Features(y)
	return func(dst, x *mat.Dense, from int) {
		rows, cols := dst.Dims()
		left := blas.Borrow(rows, f.Len())
		defer blas.Return(left)
		f.Fill(left, x)
		blas64.Gemm(gonum.NoTrans, gonum.Trans, 1, left.RawMatrix(), blas.Rows(right, from, from+cols).RawMatrix(), 0, dst.RawMatrix())
	}
}

// Diagonal implements kernels.Kernel.
func (f *Fourier) Diagonal(dst []float64, _ *mat.Dense) {
	clear(dst)
	floats.AddConst(floats.Dot(f.amplitudes, f.amplitudes), dst)
}
