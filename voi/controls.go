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
// group's regression sees the other parameters as noise. Averaging the fit over
// those that are independent of the group takes most of that noise away, and
// leaves the group's conditional expectation as it was.
type controls struct {
	rows       []int // that the fits and the links were found on
	candidates int   // the number of parameters that vary
	fits       []control
}

type control struct {
	gp.Function         // of only the parameters that matter to it; nil if none does
	explained   float64 // the share of the variance, on held-out rows
	nodes       *mat.Dense
	fitted      []float64
	columns     [][]float64 // of nodes, at the controls' rows
	links       [][]int     // for each, those that depend on it
}

const (
	// controlRows and controlCells bound the rows, and rows × parameters, that controls are fitted to.
	controlRows  = 1 << 12
	controlCells = 1 << 22
	// controlTerms is plenty to take out most of the noise.
	controlTerms = 100
	// dependent is the p-value below which things count as dependent.
	dependent = 3e-4
)

func fitControls(ctx context.Context, x, increments *mat.Dense) (controls, error) {
	n, dim := x.Dims()
	c := controls{rows: someRows(n, min(controlRows, max(500, controlCells/dim)))}
	someX, someY := blas.Pick(x, c.rows), blas.Pick(increments, c.rows)
	var all chart
	for j := range dim {
		if values := mat.Col(nil, j, someX); varies(values) {
			a, _ := newAxis(j, values, nil)
			all = append(all, a)
		}
	}
	c.candidates, c.fits = len(all), make([]control, increments.RawMatrix().Cols)
	if all == nil {
		return c, nil
	}
	nodes, bases := all.at(someX), normalAxes(len(all))
	return c, blas.Try(ctx, len(c.fits), func(k int) error {
		y, fit := mat.Col(nil, k, someY), &c.fits[k]
		trend, err := gp.SelectTrend(ctx, nodes, y, nil, bases, gp.TrendOptions{MaxTerms: controlTerms})
		if err != nil || trend.Basis.Len() == 1 {
			return err
		}
		var used chart
		for _, a := range trend.Basis.Axes() {
			used, fit.columns = append(used, all[a]), append(fit.columns, mat.Col(nil, a, nodes))
		}
		fit.Function = trend.Fit(blas.Column(y)).Marginal(bases, trend.Basis.Axes())
		fit.explained = 1 - squares(trend.HeldOut)/float64(len(y))/stat.PopVariance(y, nil)
		fit.nodes = used.at(x)
		fit.fitted = fit.At(fit.nodes).RawMatrix().Data
		for _, column := range fit.columns {
			fit.links = append(fit.links, fit.dependents(newDependenceTest(blas.Column(column))))
		}
		return nil
	})
}

func (c control) dependents(test dependenceTest) (axes []int) {
	for a, column := range c.columns {
		if !test.independent(column) {
			axes = append(axes, a)
		}
	}
	return axes
}

// untied lists the axes that no chain of dependence ties to the given ones.
func (c control) untied(axes []int) []int {
	tied := slices.Clone(axes)
	for i := 0; i < len(tied); i++ {
		for _, a := range c.links[tied[i]] {
			if !slices.Contains(tied, a) {
				tied = append(tied, a)
			}
		}
	}
	return slices.DeleteFunc(someRows(len(c.columns), len(c.columns)), func(a int) bool { return slices.Contains(tied, a) })
}

// noises returns parts of the fit whose mean, given a group, is zero if only the
// listed axes depend on that group.
func (c control) noises(direct []int) (noises [][]float64) {
	rest, free := c.Function, c.untied(direct)
	if len(free) > 0 {
		rest = c.AverageOver(c.nodes, free)
		noise := rest.At(c.nodes).RawMatrix().Data
		noises = append(noises, floats.SubTo(noise, c.fitted, noise))
	}
	// An axis may be independent of the group though a third is derived from both.
	if len(direct)+len(free) < len(c.columns) {
		noise := rest.AverageOver(c.nodes, direct).At(c.nodes).RawMatrix().Data
		floats.AddConst(-stat.Mean(noise, nil), noise)
		noises = append(noises, noise)
	}
	return noises
}

// explain reports whether the parameters explain more of any of the first count
// increments than a search among so many would by chance.
func (c controls) explain(count int) bool {
	return slices.ContainsFunc(c.fits[:count], func(fit control) bool {
		return fit.Function != nil && fit.explained > min(0.5, (10+6*math.Log(float64(c.candidates)))/float64(len(c.rows)))
	})
}

// subtract returns y less the noise from parameters that are independent of the
// columns of group, and the share of the first column's variance that went.
func (c controls) subtract(y, group *mat.Dense) (adjusted *mat.Dense, share float64) {
	onSome, onAll := newDependenceTest(blas.Pick(group, c.rows)), newDependenceTest(group)
	adjusted = fromColumns(y.RawMatrix().Cols, func(k int) []float64 {
		column := mat.Col(nil, k, y)
		whole := stat.PopVariance(column, nil)
		least := whole
		for _, noise := range c.fits[k].noises(c.fits[k].dependents(onSome)) {
			quieter := floats.SubTo(make([]float64, len(column)), column, noise)
			// Many links, each too weak to see, can add up: a group may be the sum of the others.
			if variance := stat.PopVariance(quieter, nil); variance < 0.98*least && onAll.level(noise, true) {
				if column, least = quieter, variance; k == 0 {
					share = 1 - least/whole
				}
			}
		}
		return column
	})
	return adjusted, share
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

// independent reports whether neither the mean of v nor its spread depends on the group.
func (t dependenceTest) independent(v []float64) bool {
	_, distances := newAxis(0, v, nil)
	for i, z := range distances {
		distances[i] = math.Abs(z)
	}
	return t.level(v, false) && t.level(distances, false)
}

// level reports whether the mean of v shows no dependence on the group. Without
// any, each overlap over its standard error is normal. If v's spread may be uneven,
// that error is White's (1980), which cannot see a link that rests on a few rows.
func (t dependenceTest) level(v []float64, uneven bool) bool {
	if !varies(v) {
		return true
	}
	_, standard := newAxis(0, v, nil)
	statistic := 0.0
	for k, q := range t.functions {
		overlap, variance := floats.Dot(standard, q), 1.0
		if uneven {
			variance = 1e-300
			for i, z := range standard {
				variance += z * q[i] * z * q[i]
			}
		}
		statistic += overlap * overlap / variance
		if count := k + 1; (count == t.linear || count == len(t.functions)) && (distuv.ChiSquared{K: float64(count)}).Survival(statistic) < dependent {
			return false
		}
	}
	return true
}
