package kernels

import (
	"fmt"
	"math"
	"strings"

	gonum "gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/native"
)

// A Family is a smoothness of the Product kernel.
type Family int

// The families, roughest first. With ν = N/2, MaternN2 is Matérn's kernel in
// √(2ν)·r/ℓ, and Gaussian is exp(−r²/2ℓ²).
const (
	Matern12 = Family(native.Matern12)
	Matern32 = Family(native.Matern32)
	Matern52 = Family(native.Matern52)
	Matern72 = Family(native.Matern72)
	Gaussian = Family(native.Gaussian)
)

var familyNames = [...]string{"matern12", "matern32", "matern52", "matern72", "gaussian"}

func (f Family) String() string { return familyNames[f] }

// Families lists every Family, roughest first.
func Families() []Family { return []Family{Matern12, Matern32, Matern52, Matern72, Gaussian} }

// ParseFamily returns the Family with the given name.
func ParseFamily(name string) (Family, error) {
	for _, f := range Families() {
		if strings.EqualFold(name, f.String()) {
			return f, nil
		}
	}
	return 0, nestquad.BadInput("unknown kernel %q; the kernels are %s", name, strings.Join(familyNames[:], ", "))
}

// rate converts a distance to the argument of the family's native.Shape.
func (f Family) rate(lengthscale float64) float64 {
	if f == Gaussian {
		return 1 / (math.Sqrt2 * lengthscale)
	}
	return math.Sqrt(float64(2*f+1)) / lengthscale
}

// Product is a product over axes of Gaussian or Matérn kernels, with k(x, x) = 1.
// An axis whose lengthscale is +Inf is ignored, at no cost.
type Product struct {
	Family       Family
	Lengthscales []float64
}

func (k Product) String() string {
	return fmt.Sprintf("%v, lengthscales %.3g", k.Family, k.Lengthscales)
}

// Diagonal implements Kernel.
func (Product) Diagonal(dst []float64, _ *mat.Dense) { fill(dst, 1) }

// Restrict implements Separable.
func (k Product) Restrict(axes []int) Separable {
	kept := make([]float64, len(axes))
	for i, axis := range axes {
		kept[i] = k.Lengthscales[axis]
	}
	return Product{k.Family, kept}
}

// scaled holds points y as the native loops want them: by axis, shifted to the
// first point and divided by the lengthscales.
type scaled struct {
	axes          []int
	origin, rates []float64
	y             []float64
	n             int
}

func (k Product) scale(y *mat.Dense) *scaled {
	n, dim := y.Dims()
	if dim != len(k.Lengthscales) {
		panic(mat.ErrShape)
	}
	s := &scaled{n: n}
	for axis, lengthscale := range k.Lengthscales {
		// The loops need one axis, even if its rate is zero.
		if !math.IsInf(lengthscale, 1) || axis == dim-1 && s.axes == nil {
			s.axes, s.origin, s.rates = append(s.axes, axis), append(s.origin, y.At(0, axis)), append(s.rates, k.Family.rate(lengthscale))
		}
	}
	s.y = make([]float64, len(s.axes)*n)
	for j := range n {
		row := y.RawRowView(j)
		for a, axis := range s.axes {
			s.y[a*n+j] = (row[axis] - s.origin[a]) * s.rates[a]
		}
	}
	return s
}

// pairs pairs the rows of x with the points from, from+1, … .
func (s *scaled) pairs(matrix blas64.General, x *mat.Dense, from int) native.Pairs {
	dim := len(s.axes)
	p := native.Pairs{
		Rows: matrix.Rows, Cols: matrix.Cols, Dim: dim, X: make([]float64, matrix.Rows*dim),
		Y: s.y[from:], YStride: s.n, Matrix: matrix.Data, Stride: matrix.Stride,
	}
	for i := range matrix.Rows {
		row := x.RawRowView(i)
		for a, axis := range s.axes {
			p.X[i*dim+a] = (row[axis] - s.origin[a]) * s.rates[a]
		}
	}
	return p
}

const (
	// gemmDim is the dimension from which Dgemm beats subtraction (BenchmarkGram).
	gemmDim = 32
	// gemmNorm bounds the squared norms for which ‖x‖² + ‖y‖² − 2x·y keeps 14 digits.
	gemmNorm = 64
)

// Sections implements Kernel.
func (k Product) Sections(y *mat.Dense) Sections {
	s := k.scale(y)
	if k.Family == Gaussian && len(s.axes) >= gemmDim {
		if norms := s.squaredNorms(); floats.Max(norms) < gemmNorm {
			return func(dst, x *mat.Dense, from int) { gaussianByGemm(s.pairs(dst.RawMatrix(), x, from), norms[from:]) }
		}
	}
	return func(dst, x *mat.Dense, from int) {
		native.Product(native.Shape(k.Family), s.pairs(dst.RawMatrix(), x, from))
	}
}

func (s *scaled) squaredNorms() []float64 {
	norms := make([]float64, s.n)
	for a := range s.axes {
		for j, v := range s.y[a*s.n:][:s.n] {
			norms[j] += v * v
		}
	}
	return norms
}

func gaussianByGemm(p native.Pairs, yNorms []float64) {
	blas64.Implementation().Dgemm(gonum.NoTrans, gonum.NoTrans, p.Rows, p.Cols, p.Dim, 2, p.X, p.Dim, p.Y, p.YStride, 0, p.Matrix, p.Stride)
	for i := range p.Rows {
		x, row := p.X[i*p.Dim:][:p.Dim], p.Matrix[i*p.Stride:][:p.Cols]
		floats.AddConst(-floats.Dot(x, x), row)
		floats.Sub(row, yNorms[:p.Cols])
		native.Exp(row)
	}
}

// LogSlopes returns, for each axis, Σ_(i<j) w_ij · ∂log k(x_i, x_j)/∂log ℓ. It
// zeroes what it needs to below the diagonal of w.
func (k Product) LogSlopes(x *mat.Dense, w blas64.Symmetric) []float64 {
	s := k.scale(x)
	active := make([]float64, len(s.axes))
	const band = 16
	for from := 0; from < w.N; from += band {
		rows := min(band, w.N-from)
		block := blas64.General{Rows: rows, Cols: w.N - from, Stride: w.Stride, Data: w.Data[from*w.Stride+from:]}
		for i := range rows {
			clear(block.Data[i*w.Stride:][:i])
		}
		native.LogSlopes(active, native.Shape(k.Family), s.pairs(block, x.Slice(from, from+rows, 0, len(k.Lengthscales)).(*mat.Dense), from))
	}
	slopes := make([]float64, len(k.Lengthscales))
	for a, axis := range s.axes {
		slopes[axis] = active[a]
	}
	return slopes
}
