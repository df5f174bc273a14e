// Package native holds the vector loops under Gram assembly. Each is written in
// C, compiled for several CPU levels and chosen at run time, and has a Go twin
// that serves the purego build and checks it in tests.
package native

// A Shape is the profile of a product kernel along one axis, as a function of
// the scaled distance r.
type Shape int

// The shapes. MaternN2 is p(r)·exp(−r), with p from Polynomial.
const (
	Matern12 Shape = iota
	Matern32
	Matern52
	Matern72
	Gaussian // exp(−r²)
)

// Polynomial returns the coefficients of a Matérn shape's p, lowest first.
func (s Shape) Polynomial() [4]float64 {
	return [...][4]float64{{1}, {1, 1}, {1, 1, 1. / 3}, {1, 1, 2. / 5, 1. / 15}, {1}}[s]
}

// Pairs describes all pairs of Rows points x with Cols points y, in Dim
// dimensions, and a matrix with an entry for each pair.
type Pairs struct {
	Rows, Cols, Dim int
	X               []float64 // X[i*Dim+a] is axis a of point i
	Y               []float64 // Y[a*YStride+j] is axis a of point j
	YStride         int
	Matrix          []float64 // Matrix[i*Stride+j] belongs to pair (i, j)
	Stride          int
}

// check panics unless every index that the loops use is in range.
func (p *Pairs) check() {
	_ = p.X[p.Rows*p.Dim-1]
	_ = p.Y[(p.Dim-1)*p.YStride+p.Cols-1]
	_ = p.Matrix[(p.Rows-1)*p.Stride+p.Cols-1]
}

// Product sets each entry of p.Matrix to the product over axes of shape(|x − y|).
// Values below 1e-100 become 0, since subnormal numbers would slow the solvers.
func Product(shape Shape, p Pairs) {
	p.check()
	product(shape, p)
}

// LogSlopes adds to dst[a] the sum over pairs of the matrix entry times
// −r·shape′(r)/shape(r), where r = |x − y| on axis a. That factor is the
// derivative of the log kernel in the axis's log lengthscale.
func LogSlopes(dst []float64, shape Shape, p Pairs) {
	p.check()
	logSlopes(dst[:p.Dim], shape, p)
}

// Exp overwrites x with exp(x), to within two units in the last place. It
// gives 0 below −708, and +Inf above 709.
func Exp(x []float64) {
	if len(x) > 0 {
		exp(x)
	}
}
