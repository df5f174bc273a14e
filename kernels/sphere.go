package kernels

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Sphere is the kernel 2c − ‖x − y‖ on unit vectors, where c is the mean
// distance between two of them. With d coordinates it reproduces the Sobolev
// space of order d/2; on the ordinary sphere it is 8/3 − ‖x − y‖.
type Sphere struct{}

func (Sphere) String() string { return "sobolev on the sphere" }

// EmbedSphere pairs Sphere with the uniform measure on the unit vectors that
// have the given number of coordinates.
func EmbedSphere(coordinates int) Embedding {
	c := meanChord(coordinates)
	return Embedding{Sphere{}, func(x *mat.Dense) []float64 { return slices.Repeat([]float64{c}, x.RawMatrix().Rows) }, c}
}

// meanChord is 2^(d−1) Γ(d/2)² / (√π Γ(d − ½)).
func meanChord(coordinates int) float64 {
	d := float64(coordinates)
	half, _ := math.Lgamma(d / 2)
	whole, _ := math.Lgamma(d - 0.5)
	return math.Exp((d-1)*math.Ln2+2*half-whole) / math.SqrtPi
}

// Sections implements Kernel.
func (Sphere) Sections(y *mat.Dense) Sections {
	peak := 2 * meanChord(y.RawMatrix().Cols)
	return func(dst, x *mat.Dense, from int) {
		for i := range dst.RawMatrix().Rows {
			out, point := dst.RawRowView(i), x.RawRowView(i)
			for j := range out {
				out[j] = peak - floats.Distance(point, y.RawRowView(from+j), 2)
			}
		}
	}
}

// Diagonal implements Kernel.
func (Sphere) Diagonal(dst []float64, x *mat.Dense) { fill(dst, 2*meanChord(x.RawMatrix().Cols)) }
