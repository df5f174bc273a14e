package solve

import (
	"math"
	"math/bits"
	"math/cmplx"
	"slices"
	"sync"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/floats"
)

// NewCirculant returns the system K + dI, where K is the symmetric circulant
// matrix with the given first row. It takes O(n log n) operations for any n.
func NewCirculant(row []float64, places []int, d float64) (*Spectral, error) {
	q := newHartley(len(row))
	eigenvalues := q.analyse(slices.Clone(row))
	floats.Scale(math.Sqrt(float64(len(row))), eigenvalues)
	// Eigenvalues j and n − j are equal but for rounding.
	for j := 1; j < len(row)-j; j++ {
		mean := (eigenvalues[j] + eigenvalues[len(row)-j]) / 2
		eigenvalues[j], eigenvalues[len(row)-j] = mean, mean
	}
	return newSpectral(q, eigenvalues, places, d)
}

// hartley is the matrix (cos + sin)(2πjk/n)/√n. It is real, symmetric and its
// own inverse, and diagonalises every symmetric circulant matrix.
type hartley struct {
	plans sync.Pool // of *fourier.CmplxFFT, which are not safe to share
	// gonum's transform takes n·p operations for a prime factor p. Where that is
	// large, Bluestein's chirp turns it into a convolution of a length 2^k.
	chirp, filter []complex128
}

func newHartley(n int) *hartley {
	h, size, rest := new(hartley), n, n
	for p := 2; p < 64; p++ {
		for rest%p == 0 {
			rest /= p
		}
	}
	h.plans.New = func() any { return fourier.NewCmplxFFT(size) }
	if rest == 1 {
		return h
	}
	size = 1 << bits.Len(uint(2*n-2))
	h.chirp, h.filter = make([]complex128, n), make([]complex128, size)
	for j := range n {
		h.chirp[j] = cmplx.Rect(1, -math.Pi*float64(int64(j)*int64(j)%int64(2*n))/float64(n))
		h.filter[j] = cmplx.Conj(h.chirp[j]) / complex(float64(size), 0)
		h.filter[(size-j)%size] = h.filter[j]
	}
	plan := h.plans.Get().(*fourier.CmplxFFT)
	defer h.plans.Put(plan)
	plan.Coefficients(h.filter, h.filter)
	return h
}

func (h *hartley) analyse(v []float64) []float64 {
	plan := h.plans.Get().(*fourier.CmplxFFT)
	defer h.plans.Put(plan)
	z, scale := make([]complex128, plan.Len()), 1/math.Sqrt(float64(len(v)))
	for j, value := range v {
		z[j] = complex(value*scale, 0)
	}
	modulate(z, h.chirp)
	plan.Coefficients(z, z)
	if h.chirp != nil {
		modulate(z, h.filter)
		plan.Sequence(z, z)
		modulate(z, h.chirp)
	}
	for j := range v {
		v[j] = real(z[j]) - imag(z[j])
	}
	return v
}

func modulate(z, by []complex128) {
	for j, factor := range by {
		z[j] *= factor
	}
}

func (h *hartley) synthesise(v []float64) []float64 { return h.analyse(v) }

func (*hartley) diagonal(v []float64) []float64 {
	return slices.Repeat([]float64{floats.Sum(v) / float64(len(v))}, len(v))
}
