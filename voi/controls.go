package voi

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/gp"
)

// controls are fits of a table's increments to all its parameters at once. A
// group's regression sees the other parameters as noise. The part of that noise
// that comes from parameters independent of the group can be taken away first,
// which leaves the group's conditional expectation as it was.
type controls struct {
	x     *mat.Dense
	chart chart
	fits  []control // one for each increment; nil if no parameter varies
}

type control struct {
	gp.Function
	axes      []int   // of the chart, that it depends on
	explained float64 // the share of the variance, on held-out rows
	rows      int     // that it was fitted to
}

const (
	// controlRows and controlCells bound the rows, and rows × parameters, that controls are fitted to.
	controlRows  = 1 << 12
	controlCells = 1 << 22
	// controlTerms is plenty to take out most of the noise.
	controlTerms = 100
	// Below these p-values a single parameter, and the whole control, count as dependent on a group.
	parameterLevel = 1e-3
	controlLevel   = 0.01
)

func fitControls(ctx context.Context, x, increments *mat.Dense) (controls, error) {
	n, dim := x.Dims()
	rows := someRows(n, min(controlRows, max(500, controlCells/dim)))
	c, someX, someY := controls{x: x}, blas.Pick(x, rows), blas.Pick(increments, rows)
	for j := range dim {
		if values := mat.Col(nil, j, someX); varies(values) {
			a, _ := newAxis(j, values, nil)
			c.chart = append(c.chart, a)
		}
	}
	if c.chart == nil {
		return c, nil
	}
	nodes := c.chart.at(someX)
	c.fits = make([]control, increments.RawMatrix().Cols)
	return c, blas.Try(ctx, len(c.fits), func(k int) error {
		y := mat.Col(nil, k, someY)
		trend, err := gp.SelectTrend(ctx, nodes, y, nil, normalAxes(len(c.chart)), gp.TrendOptions{MaxTerms: controlTerms})
		if err == nil {
			explained := 1 - squares(trend.HeldOut)/float64(len(y))/stat.PopVariance(y, nil)
			c.fits[k] = control{trend.Fit(blas.Column(y)), trend.Basis.Axes(), explained, len(y)}
		}
		return err
	})
}

// explain reports whether the parameters explain more of any of the first count
// increments than a search among so many would by chance.
func (c controls) explain(count int) bool {
	return c.fits != nil && slices.ContainsFunc(c.fits[:count], func(fit control) bool {
		return fit.explained > min(0.5, (10+6*math.Log(float64(len(c.chart))))/float64(fit.rows))
	})
}

// subtract returns y less the centred controls that are independent of the
// columns of group, and how many parameters the first one uses.
func (c controls) subtract(y, group *mat.Dense) (adjusted *mat.Dense, used int) {
	adjusted = mat.DenseCopyOf(y)
	if c.fits == nil {
		return adjusted, 0
	}
	test, independent := newDependenceTest(group), map[int]bool{}
	for k, fit := range c.fits[:y.RawMatrix().Cols] {
		var free []int
		var freeChart chart
		for _, a := range fit.axes {
			if _, known := independent[a]; !known {
				independent[a] = test.passes(mat.Col(nil, c.chart[a].column, c.x), parameterLevel, true)
			}
			if independent[a] {
				free, freeChart = append(free, a), append(freeChart, c.chart[a])
			}
		}
		if free == nil {
			continue
		}
		noise := fit.Marginal(normalAxes(len(c.chart)), free).At(freeChart.at(c.x)).RawMatrix().Data
		column := mat.Col(nil, k, y)
		before := stat.PopVariance(column, nil)
		floats.Sub(column, noise)
		floats.AddConst(stat.Mean(noise, nil), column)
		// Many links, each too weak to see, can add up: a group may be the sum of the others.
		if stat.PopVariance(column, nil) < 0.9*before && test.passes(noise, controlLevel, false) {
			if adjusted.SetCol(k, column); k == 0 {
				used = len(free)
			}
		}
	}
	return adjusted, used
}

// A dependenceTest holds centred, orthonormal functions of a group at the rows:
// each parameter's first three powers, with its tails drawn in.
type dependenceTest struct {
	functions [][]float64
	linear    int // how many are first powers
}

func newDependenceTest(group *mat.Dense) (t dependenceTest) {
	var bounded [][]float64
	for j := range group.RawMatrix().Cols {
		if values := mat.Col(nil, j, group); varies(values) {
			_, standard := newAxis(j, values, nil)
			for i, z := range standard {
				standard[i] = z / math.Sqrt(1+z*z/9)
			}
			bounded = append(bounded, standard)
		}
	}
	for degree := 1; degree <= 3; degree++ {
		for _, z := range bounded {
			v := slices.Clone(z)
			for range degree - 1 {
				floats.Mul(v, z)
			}
			floats.AddConst(-stat.Mean(v, nil), v)
			if orthonormalise(v, t.functions) {
				t.functions = append(t.functions, v)
			}
		}
		if degree == 1 {
			t.linear = len(t.functions)
		}
	}
	return t
}

// passes reports whether the mean of v, and if asked its spread, shows no
// dependence on the group at the given level. Without any, n·R² is χ².
func (t dependenceTest) passes(v []float64, level float64, spreadToo bool) bool {
	if !varies(v) {
		return true
	}
	_, standard := newAxis(0, v, nil)
	statistic := 0.0
	for k, q := range t.functions {
		overlap := floats.Dot(standard, q)
		statistic += overlap * overlap
		if count := k + 1; (count == t.linear || count == len(t.functions)) && (distuv.ChiSquared{K: float64(count)}).Survival(statistic) < level {
			return false
		}
	}
	if !spreadToo {
		return true
	}
	for i, z := range standard {
		standard[i] = math.Abs(z)
	}
	return t.passes(standard, level, false)
}
