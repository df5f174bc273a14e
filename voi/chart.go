package voi

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/nestquad/nestquad/blas"
)

// someRows returns all n rows, or a fixed random choice of the given number, in order.
func someRows(n, most int) []int {
	rows, source := make([]int, 0, min(n, most)), rand.New(rand.NewPCG(1, 3))
	for i := range n {
		if source.IntN(n-i) < most-len(rows) {
			rows = append(rows, i)
		}
	}
	return rows
}

// A chart gives coordinates for a regression: some columns, each standardised.
type chart []axis

type axis struct {
	column         int
	warp           func(float64) float64 // applied first; may be nil
	centre, spread float64
}

func newAxis(column int, values []float64, warp func(float64) float64) (a axis, standard []float64) {
	a, standard = axis{column: column, warp: warp, spread: 1}, make([]float64, len(values))
	for i, v := range values {
		standard[i] = a.at(v)
	}
	a.centre = stat.Mean(standard, nil)
	floats.AddConst(-a.centre, standard)
	a.spread = floats.Norm(standard, 2) / math.Sqrt(float64(len(values)))
	floats.Scale(1/a.spread, standard)
	return a, standard
}

func (a axis) at(v float64) float64 {
	if a.warp != nil {
		v = a.warp(v)
	}
	return (v - a.centre) / a.spread
}

func (c chart) at(x *mat.Dense) *mat.Dense {
	return blas.MapRows(x, len(c), func(dst, x *mat.Dense) {
		for i := range x.RawMatrix().Rows {
			from, to := x.RawRowView(i), dst.RawRowView(i)
			for j, a := range c {
				to[j] = a.at(from[a.column])
			}
		}
	})
}

const (
	// collinear is the share of a column's spread below which what the earlier
	// columns leave of it is rounding, as in a table saved to seven digits.
	collinear = 1e-5
	// heavyTails is the fourth moment above which a column is also tried warped.
	heavyTails = 6
)

// charts returns the plain chart of the columns of x that add anything and, if
// some have heavy tails, a second one in which those are drawn in.
func charts(x *mat.Dense) []chart {
	var plain, warped chart
	var earlier [][]float64 // orthonormal
	anyWarp := false
	for j := range x.RawMatrix().Cols {
		values := mat.Col(nil, j, x)
		if !varies(values) {
			continue
		}
		a, standard := newAxis(j, values, nil)
		kurtosis := fourthMoment(standard)
		if !orthonormalise(standard, earlier) {
			continue
		}
		plain, earlier = append(plain, a), append(earlier, standard)
		if kurtosis > heavyTails {
			if warp := lighten(values); warp != nil {
				a, _ = newAxis(j, values, warp)
				anyWarp = true
			}
		}
		warped = append(warped, a)
	}
	if anyWarp {
		return []chart{plain, warped}
	}
	return []chart{plain}
}

func fourthMoment(v []float64) (moment float64) {
	for _, z := range v {
		moment += z * z * z * z
	}
	return moment / float64(len(v))
}

// lighten returns a smooth, increasing map that is logarithmic in the tails of
// values, or nil if most of them are equal.
func lighten(values []float64) func(float64) float64 {
	sorted, n := slices.Sorted(slices.Values(values)), len(values)
	centre, scale := sorted[n/2], sorted[3*n/4]-sorted[n/4]
	if scale == 0 {
		return nil
	}
	if sorted[0] >= 0 && sorted[n/20] > 0 && centre < 3*scale {
		centre, scale = 0, sorted[n/20]
	}
	return func(v float64) float64 { return math.Asinh((v - centre) / scale) }
}

// orthonormalise makes v a unit vector orthogonal to the earlier ones, or reports
// false if it is collinear with them.
func orthonormalise(v []float64, earlier [][]float64) bool {
	whole := math.Sqrt(squares(v))
	for _, q := range earlier {
		floats.AddScaled(v, -floats.Dot(v, q), q)
	}
	left := math.Sqrt(squares(v))
	floats.Scale(1/left, v)
	return left > collinear*whole
}
