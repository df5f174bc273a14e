package emulator

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/measure"
)

// A chart is a choice of coordinates. The zero value is the base measure's, in
// which integrals have closed forms. The other kind is the variables' own
// values, standardised, in which a model with discrete or conditional variables
// is often far simpler.
type chart struct {
	columns        []int
	centre, spread []float64
}

func valueChart(values *mat.Dense, weights []float64) chart {
	var c chart
	for j := range values.RawMatrix().Cols {
		centre, spread := stat.PopMeanStdDev(mat.Col(nil, j, values), weights)
		if !(spread > 1e-14*max(centre, -centre)) {
			spread = cmp.Or(max(centre, -centre), 1)
		}
		c.columns, c.centre, c.spread = append(c.columns, j), append(c.centre, centre), append(c.spread, spread)
	}
	return c
}

func (c chart) isBase() bool { return c.columns == nil }

func (c chart) coordinates(base, values *mat.Dense) *mat.Dense {
	if c.isBase() {
		return base
	}
	x := blas.Columns(values, c.columns)
	for i := range x.RawMatrix().Rows {
		row := x.RawRowView(i)
		for j, v := range row {
			row[j] = (v - c.centre[j]) / c.spread[j]
		}
	}
	return x
}

// A view is one output's data in one chart and through one link.
type view struct {
	chart chart
	link  link
	bases []measure.Base // under which polynomials in the chart are about orthonormal

	all  *mat.Dense // the coordinates of every point
	rows []int      // the training points whose latent value is known
	// x, latent and weights are those of rows.
	x               *mat.Dense
	latent, weights []float64
}

// fewestRows is the least number of points that a link must leave to fit.
const fewestRows = 12

// views returns the ways to look at the output y.
func (s Sample) views(y []float64) (views []*view) {
	charts := []chart{{}}
	if s.Values != nil {
		charts = append(charts, valueChart(s.Values, s.Weights))
	}
	for _, c := range charts {
		all, bases := c.coordinates(s.Base, s.Values), s.Bases
		if !c.isBase() {
			bases = slices.Repeat([]measure.Base{measure.StandardNormal}, len(c.columns))
		}
		for _, l := range links(y) {
			v := &view{chart: c, link: l, bases: bases, all: all}
			for i := 0; i < len(y)-s.Unseen && len(v.rows) < trendPoints; i++ {
				if h, known := l.latent(y[i]); known {
					v.rows, v.latent, v.weights = append(v.rows, i), append(v.latent, h), append(v.weights, s.Weights[i])
				}
			}
			if len(v.rows) >= fewestRows || l.kind == identity {
				v.x = blas.Pick(all, v.rows)
				views = append(views, v)
			}
		}
	}
	return views
}

// A viewID names a view across fits to different samples.
type viewID struct {
	base bool
	link linkKind
}

func (v *view) id() viewID { return viewID{v.chart.isBase(), v.link.kind} }

// closedForm reports whether fits in this view can be integrated exactly.
func (id viewID) closedForm() bool { return id.base && id.link == identity }
