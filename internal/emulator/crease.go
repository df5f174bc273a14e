package emulator

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/internal/moments"
)

// A crease is a surface along which a function has a kink, a jump or a narrow
// peak. Smooth regressions converge slowly there, so each crease that the data
// reveal becomes one more coordinate, which polynomials can then multiply.
type crease struct {
	shape shape
	// The surface is where t = plane·(x, 1) is zero, for x in a frame.
	plane []float64
}

// A shape is a crease's coordinate as a function of t.
type shape int

const (
	kink shape = iota // max(t, 0)
	jump              // tanh(t/2), which sharpens as the plane grows
	peak              // exp(−t²/2), which narrows likewise
	shapes
)

// at returns the coordinate and its slope.
func (s shape) at(t float64) (z, slope float64) {
	switch {
	case s == kink && t > 0:
		return t, 1
	case s == jump && math.Abs(t) > 40:
		return math.Copysign(1, t), 0
	case s == jump:
		z = 2/(1+math.Exp(-t)) - 1
		return z, (1 - z*z) / 2
	case s == peak && math.Abs(t) < 12:
		z = math.Exp(-t * t / 2)
		return z, -t * z
	}
	return 0, 0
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

// A frame is the standardised axes of a chart in which creases are sought. A
// curved one adds their squares and products, so that its planes are quadrics.
type frame struct {
	axes           []int
	centre, spread []float64
	curved         bool
}

func newFrame(x *mat.Dense, axes []int, weights []float64, curved bool) frame {
	f := frame{axes: axes, curved: curved}
	for _, a := range axes {
		centre, spread := moments.Spread(mat.Col(nil, a, x), weights)
		f.centre, f.spread = append(f.centre, centre), append(f.spread, cmp.Or(spread, 1))
	}
	return f
}

// points returns the rows of x in the frame, each followed by a 1.
func (f frame) points(x *mat.Dense) *mat.Dense {
	dim, width := len(f.axes), len(f.axes)+1
	if f.curved {
		width += dim * (dim + 1) / 2
	}
	points := mat.NewDense(x.RawMatrix().Rows, width, nil)
	for i := range x.RawMatrix().Rows {
		from, row := x.RawRowView(i), points.RawRowView(i)[:0]
		for a, axis := range f.axes {
			row = append(row, (from[axis]-f.centre[a])/f.spread[a])
		}
		for a := 0; f.curved && a < dim; a++ {
			for b := range a {
				row = append(row, row[a]*row[b])
			}
			row = append(row, (row[a]*row[a]-1)/math.Sqrt2)
		}
		row[:width][width-1] = 1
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
			row[dim+j], _ = c.shape.at(c.side(point))
		}
	}
	return extended
}

// nearest returns the rows of points in order of their distance from the crease.
func (c crease) nearest(points *mat.Dense) []int {
	sides := make([]float64, points.RawMatrix().Rows)
	for i := range sides {
		sides[i] = c.side(points.RawRowView(i))
	}
	return nearestZero(sides)
}
