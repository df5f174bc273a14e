package emulator

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/internal/moments"
	"github.com/nestquad/nestquad/measure"
)

// A chart is a choice of coordinates. The zero value is the base measure's, in
// which integrals have closed forms. The other kind is the variables' own
// values, standardised, in which a model with discrete or conditional variables
// is often far simpler. Either kind may be followed by creases' coordinates.
type chart struct {
	columns []column
	// whole, if set, gives the values from the base points, where θ lacks some.
	whole *measure.Joint

	frame   frame
	creases []crease
}

// A column is a variable v, or log v or log(1 − v), standardised. The logarithm of
// a gamma, beta, Poisson or binomial likelihood is a polynomial in those.
type column struct {
	variable       int
	sign           float64 // of v inside a logarithm; 0 for none
	centre, spread float64
}

func (c column) of(v float64) float64 {
	if c.sign != 0 {
		v = math.Log(max(max(0, -c.sign)+c.sign*v, 1e-300))
	}
	return (v - c.centre) / c.spread
}

// ChartPoints is how many of the first points standardise the variables. They
// must stay the same as a sample grows, so that what was learnt still holds.
const ChartPoints = 32

// valueChart has a column for each variable and, if logs is set, for each
// logarithm that is defined at the points and far from linear.
func valueChart(values *mat.Dense, weights []float64, logs bool) (c chart) {
	n := min(len(weights), ChartPoints)
	for j := range values.RawMatrix().Cols {
		sample := mat.Col(nil, j, blas.Rows(values, 0, n))
		lo, hi := floats.Min(sample), floats.Max(sample)
		for i, suits := range []bool{true, logs && lo > 0 && hi > 1.5*lo, logs && lo > 0 && hi < 1 && 1-lo > 1.2*(1-hi)} {
			if suits {
				c.columns = append(c.columns, column{variable: j, sign: [...]float64{0, 1, -1}[i], spread: 1}.standardised(sample, weights[:n]))
			}
		}
	}
	return c
}

func (c column) standardised(sample, weights []float64) column {
	sample = slices.Clone(sample)
	for i, v := range sample {
		sample[i] = c.of(v)
	}
	if c.centre, c.spread = moments.Spread(sample, weights); !(c.spread > 1e-14*math.Abs(c.centre)) {
		c.spread = cmp.Or(math.Abs(c.centre), 1)
	}
	return c
}

func (c chart) isBase() bool { return c.columns == nil }

func (c chart) logged() bool {
	return slices.ContainsFunc(c.columns, func(c column) bool { return c.sign != 0 })
}

func (c chart) coordinates(base, values *mat.Dense) *mat.Dense {
	return c.extend(c.plain(base, values))
}

func (c chart) extend(x *mat.Dense) *mat.Dense {
	if c.creases == nil {
		return x
	}
	return withFeatures(x, c.frame.points(x), c.creases)
}

// plain returns the coordinates without those of the creases.
func (c chart) plain(base, values *mat.Dense) *mat.Dense {
	if c.isBase() {
		return base
	}
	if c.whole != nil {
		values, _ = c.whole.Map(base) // only the outer variables can fail, and they have been mapped
	}
	x := mat.NewDense(values.RawMatrix().Rows, len(c.columns), nil)
	for i := range x.RawMatrix().Rows {
		from, row := values.RawRowView(i), x.RawRowView(i)
		for j, column := range c.columns {
			row[j] = column.of(from[column.variable])
		}
	}
	return x
}
