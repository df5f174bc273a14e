package emulator

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/combin"

	"github.com/nestquad/nestquad/blas"
)

// A Gate is the edge of a region outside which a function is constant, and at which
// it jumps: a cost that falls due past a threshold, or an indicator of failure. No
// smooth fit can follow the jump, but a few evaluations at the edge can place it.
type Gate struct {
	Closed []float64 // the outputs outside
	Open   []bool    // for each of the evaluations that placed it

	chart chart
	edge  boundary   // its class true is where the function varies
	x     *mat.Dense // those evaluations, in the chart
}

func (g *Gate) String() string {
	return fmt.Sprintf("to %s, across %v", strings.Trim(fmt.Sprint(g.Closed), "[]"), g.edge)
}

// Margins are positive inside the gate, and small near its edge.
func (g *Gate) Margins(base, values *mat.Dense) []float64 {
	return g.edge.margins(g.chart.plain(base, values))
}

// Freedom is the number of parameters that the evaluations had to fix.
func (g *Gate) Freedom() int { return g.edge.freedom() }

// Curved reports whether the edge is a curved surface, which may only approximate the true one.
func (g *Gate) Curved() bool {
	q, ok := g.edge.(surface)
	return ok && q.degree > 1
}

// These bound the cost of looking for a surface.
const highestDegree, mostCoefficients = 6, 128

// FindGate returns the simplest gate that agrees with every row of s or, failing that,
// one that disagrees only with a few of the last rows, which are probes of its edge.
// It returns nil if there is none.
func FindGate(ctx context.Context, s Sample, probes int) *Gate {
	closed, count := commonestRow(s.Y)
	n := s.Y.RawMatrix().Rows
	fewest := min(count, n-count)
	if fewest < 6 {
		return nil
	}
	onBase := Gate{Closed: closed, Open: make([]bool, n), x: s.Base}
	for i := range n {
		onBase.Open[i] = !slices.Equal(s.Y.RawRowView(i), closed)
	}
	charts := []Gate{onBase}
	if s.Values != nil {
		charts[0].chart = valueChart(s.Values, s.Weights, false)
		if charts[0].x = charts[0].chart.plain(s.Base, s.Values); !s.Linear {
			charts = append(charts, onBase)
		}
	}
	var best *Gate
	most := min(n/12, fewest/2, mostCoefficients) // parameters that the evaluations can vouch for
	try := func(g Gate, separate separator) {
		if ctx.Err() != nil {
			return
		}
		if g.edge = separate(ctx, g.x, g.Open); g.edge != nil && g.Freedom() <= most {
			best, most = &g, g.Freedom()-1
		}
	}
	affords := func(g Gate, degree int) bool {
		return combin.GeneralizedBinomial(float64(g.x.RawMatrix().Cols+degree), float64(degree)) < float64(most)+1.5
	}
	try(charts[0], boxAround(true))
	try(charts[0], boxAround(false))
	highest := 0
	for degree := 1; degree <= highestDegree; degree++ {
		for i, g := range charts {
			if affords(g, degree) {
				if try(g, newSurface(g.x.RawMatrix().Cols, degree).separate); i == 0 {
					highest = degree
				}
			}
		}
	}
	if best == nil && probes > 0 {
		q := newSurface(charts[0].x.RawMatrix().Cols, highest)
		q.slack = 0.1 * float64(probes) / float64(n)
		try(charts[0], q.separate)
	}
	if best == nil || !best.jumps(s.Y) {
		return nil
	}
	return best
}

func commonestRow(y *mat.Dense) (row []float64, count int) {
	counts := map[uint64]int{}
	for i := range y.RawMatrix().Rows {
		key := hashOf(0, y.RawRowView(i))
		if counts[key]++; counts[key] > count {
			row, count = y.RawRowView(i), counts[key]
		}
	}
	return slices.Clone(row), count
}

// jumps reports whether y stays far from its outside value up to some part of the
// edge. If it does not, it has only a kink, which other fits handle better.
func (g *Gate) jumps(y *mat.Dense) bool {
	size := func(i int) float64 { return floats.Distance(y.RawRowView(i), g.Closed, 2) }
	inside := slices.DeleteFunc(nearestZero(g.edge.margins(g.x)), func(i int) bool { return !g.Open[i] })
	nearest := inside[:3]
	if b, ok := g.edge.(box); ok && len(b.faces) > 1 { // some faces may be kinks
		nearest = inside[:max(3, min(len(inside)/30, 6*len(b.faces)))]
		nearest = append(b.supports(g.x, 1), nearest...)
	}
	var sizes []float64
	for _, i := range inside {
		sizes = append(sizes, size(i))
	}
	slices.Sort(sizes)
	return slices.ContainsFunc(nearest, func(i int) bool { return size(i) > sizes[len(sizes)/2]/8 })
}

// Refit returns the gate of the same form that only the listed evaluations place, or nil.
func (g *Gate) Refit(ctx context.Context, rows []int) *Gate {
	other := Gate{Closed: g.Closed, chart: g.chart, x: blas.Pick(g.x, rows)}
	for _, i := range rows {
		other.Open = append(other.Open, g.Open[i])
	}
	if other.edge = g.edge.refit(ctx, other.x, other.Open); other.edge == nil {
		return nil
	}
	return &other
}

// Apply returns inside, which has the given number of columns, where the gate is
// open. Elsewhere a row is Closed, followed by zeros.
func (g *Gate) Apply(inside func(base, values *mat.Dense) *mat.Dense, columns int, base, values *mat.Dense) *mat.Dense {
	y := mat.NewDense(base.RawMatrix().Rows, columns, nil)
	var open []int
	for i, margin := range g.Margins(base, values) {
		if margin > 0 {
			open = append(open, i)
		} else {
			copy(y.RawRowView(i), g.Closed)
		}
	}
	if open != nil {
		found := inside(blas.Pick(base, open), pickRows(values, open))
		for k, i := range open {
			y.SetRow(i, found.RawRowView(k))
		}
	}
	return y
}
