package emulator

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/nestquad/nestquad/blas"
)

// A crease is a hyperplane along which a function has a kink or a jump. Smooth
// regressions converge slowly there, so each crease that the data reveal becomes
// one more coordinate: a ramp or a step, which polynomials can then multiply.
type crease struct {
	jump bool
	// The plane is where plane·(x, 1) is zero. A jump's step is logistic in that
	// product, so it sharpens as plane grows.
	plane []float64
}

// feature returns the crease's coordinate where plane·(x, 1) = t, and its slope.
func (c crease) feature(t float64) (z, slope float64) {
	switch {
	case !c.jump && t > 0:
		return t, 1
	case !c.jump:
		return 0, 0
	case math.Abs(t) > 40:
		return math.Copysign(1, t), 0
	}
	z = 2/(1+math.Exp(-t)) - 1
	return z, (1 - z*z) / 2
}

func (c crease) side(x []float64) (t float64) {
	for a, v := range x {
		t += v * c.plane[a]
	}
	return t
}

// steepness is the length of the plane's normal.
func (c crease) steepness() (length float64) {
	for _, v := range c.plane[:len(c.plane)-1] {
		length += v * v
	}
	return math.Sqrt(length)
}

// freedom is the number of points that it takes to pin the plane down.
func (c crease) freedom() (n int) {
	for _, v := range c.plane[:len(c.plane)-1] {
		if v != 0 {
			n++
		}
	}
	return n
}

func cloneCreases(creases []crease) []crease {
	creases = slices.Clone(creases)
	for j := range creases {
		creases[j].plane = slices.Clone(creases[j].plane)
	}
	return creases
}

// A frame is the standardised axes of a chart in which creases are sought.
type frame struct {
	axes           []int
	centre, spread []float64
}

func newFrame(x *mat.Dense, axes []int, weights []float64) frame {
	f := frame{axes: axes}
	for _, a := range axes {
		centre, spread := stat.PopMeanStdDev(mat.Col(nil, a, x), weights)
		f.centre, f.spread = append(f.centre, centre), append(f.spread, cmp.Or(spread, 1))
	}
	return f
}

// points returns the rows of x in the frame, each followed by a 1.
func (f frame) points(x *mat.Dense) *mat.Dense {
	points := blas.Columns(x, append(slices.Clip(f.axes), 0))
	for i := range points.RawMatrix().Rows {
		row := points.RawRowView(i)
		for a := range f.axes {
			row[a] = (row[a] - f.centre[a]) / f.spread[a]
		}
		row[len(f.axes)] = 1
	}
	return points
}

// withFeatures returns x followed by each crease's coordinate at points.
func withFeatures(x, points *mat.Dense, creases []crease) *mat.Dense {
	n, dim := x.Dims()
	extended := mat.NewDense(n, dim+len(creases), nil)
	for i := range n {
		row, point := extended.RawRowView(i), points.RawRowView(i)
		copy(row, x.RawRowView(i))
		for j, c := range creases {
			row[dim+j], _ = c.feature(c.side(point))
		}
	}
	return extended
}

// nearest returns the rows of points in order of their distance from the crease.
func (c crease) nearest(points *mat.Dense) []int {
	rows, distances := make([]int, points.RawMatrix().Rows), make([]float64, points.RawMatrix().Rows)
	for i := range rows {
		rows[i], distances[i] = i, math.Abs(c.side(points.RawRowView(i)))
	}
	slices.SortStableFunc(rows, func(a, b int) int { return cmp.Compare(distances[a], distances[b]) })
	return rows
}
