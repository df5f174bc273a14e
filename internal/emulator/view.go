package emulator

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/measure"
)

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
	crowding        []float64 // of every point; may be nil
	leading         int       // as in Sample
}

// fewestRows is the least number of points that a link must leave to fit.
const fewestRows = 12

// views returns the ways to look at the output y.
func (s Sample) views(y []float64) (views []*view) {
	charts := []chart{{}}
	warped := s.Values != nil && !s.Linear
	if warped {
		charts = append(charts, valueChart(s.Values, s.Weights, false))
	}
	suitable := links(y, s.Bounded)
	if warped && slices.ContainsFunc(suitable, func(l link) bool { return l.kind == logarithm }) {
		if c := valueChart(s.Values, s.Weights, true); c.logged() && len(c.columns) <= 2*screeningDim {
			charts = append(charts, c)
		}
	}
	for _, c := range charts {
		all, bases := c.coordinates(s.Base, s.Values), s.Bases
		if !c.isBase() {
			bases = slices.Repeat([]measure.Base{measure.StandardNormal}, len(c.columns))
		}
		for _, l := range suitable {
			if c.logged() && l.kind != logarithm {
				continue
			}
			v := &view{chart: c, link: l, bases: bases, all: all, crowding: s.Crowding, leading: s.Leading}
			for i := 0; i < len(y)-s.Unseen && len(v.rows) < trendPoints; i++ {
				if h, known := l.latent(y[i]); known {
					v.rows, v.latent, v.weights = append(v.rows, i), append(v.latent, h), append(v.weights, s.Weights[i])
				}
			}
			if len(v.rows) >= fewestRows || l.kind == identity || l.kind == bounded {
				v.x = blas.Pick(all, v.rows)
				views = append(views, v)
			}
		}
	}
	return views
}

// crowdingAt is the Sample's crowding at one of v's rows.
func (v *view) crowdingAt(row int) float64 {
	if v.crowding == nil {
		return 1
	}
	return v.crowding[v.rows[row]]
}

// in returns v, which has no creases, in the same chart with some.
func (v *view) in(c chart) *view {
	creased := *v
	creased.chart, creased.all, creased.x = c, c.extend(v.all), c.extend(v.x)
	creased.bases = append(slices.Clip(v.bases), slices.Repeat([]measure.Base{measure.StandardNormal}, len(c.creases))...)
	return &creased
}

// startingAxes lists the axes whose linear terms a pursuit could overlook, because
// they overlap with others: the variables' own values, the creases' coordinates,
// and the axes that any kink crosses. The Sample's leading axes join them.
func (v *view) startingAxes() []int {
	if !v.chart.isBase() && 10*len(v.bases) <= len(v.rows) {
		return span(0, len(v.bases))
	}
	axes := v.featureAxes()
	if v.chart.isBase() {
		axes = append(axes, span(0, v.leading)...)
	}
	for a, axis := range v.chart.frame.axes {
		if slices.ContainsFunc(v.chart.creases, func(c crease) bool { return c.shape == kink && c.plane[a] != 0 }) {
			axes = append(axes, axis)
		}
	}
	return axes
}

// featureAxes lists the creases' coordinates.
func (v *view) featureAxes() []int { return span(len(v.bases)-len(v.chart.creases), len(v.bases)) }

func span(from, to int) (indices []int) {
	for i := from; i < to; i++ {
		indices = append(indices, i)
	}
	return indices
}

// A viewID names a view across fits to different samples.
type viewID struct {
	base, logged, creased, curved bool
	link                          linkKind
}

func (v *view) id() viewID { return v.chart.with(v.link) }

func (c chart) with(l link) viewID {
	return viewID{c.isBase(), c.logged(), c.creases != nil, c.frame.curved, l.kind}
}

// plain is the same view without creases.
func (id viewID) plain() viewID {
	id.creased, id.curved = false, false
	return id
}

// closedForm reports whether fits in this view can be integrated exactly.
func (id viewID) closedForm() bool { return id.base && !id.creased && id.link == identity }
