package voi

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/nestquad/nestquad"
)

// A Decision says how a model's outputs, or a table's outcomes, give each
// option's net benefit. A single option is taken to be incremental, and is
// compared with an option named "comparator" whose net benefit is zero. There may be up to 100.
type Decision struct {
	options []Option
	wtps    []float64
	priced  bool
}

// An Option is one choice. Cost and Effect are the columns of its outputs.
type Option struct {
	Name         string
	Cost, Effect int
}

// NetBenefits returns the Decision in which output k is the net benefit of the option names[k].
func NetBenefits(names ...string) Decision {
	d := Decision{wtps: []float64{1}}
	for k, name := range names {
		d.options = append(d.options, Option{Name: name, Effect: k})
	}
	return d
}

// CostEffectiveness returns the Decision whose net benefits are wtp·effect − cost.
// Curves have a point for wtp, and then one for each of others.
func CostEffectiveness(options []Option, wtp float64, others ...float64) Decision {
	return Decision{slices.Clone(options), append([]float64{wtp}, others...), true}
}

const maxOptions = 100

func (d Decision) check(outputs int) error {
	if len(d.options) == 0 || len(d.options) > maxOptions {
		return nestquad.BadInput("a decision needs from 1 to %d options; got %d", maxOptions, len(d.options))
	}
	if !d.priced && len(d.options) != outputs {
		return nestquad.BadInput("%d options are named, but there are %d net benefits; name one for each", len(d.options), outputs)
	}
	for _, o := range d.options {
		if min(o.Cost, o.Effect) < 0 || max(o.Cost, o.Effect) >= outputs {
			return nestquad.BadInput("option %s takes its cost and effect from columns %d and %d, but they run from 0 to %d", o.Name, o.Cost, o.Effect, outputs-1)
		}
	}
	for i, wtp := range d.wtps {
		if !(wtp > 0 || wtp == 0 && i > 0) || math.IsInf(wtp, 0) {
			return nestquad.BadInput("a willingness to pay must be a positive number, or zero if it is not the first; got %g", wtp)
		}
	}
	return nil
}

// A frame is a Decision seen from a reference option. All fits are to increments
// over it, since the options' levels may be thousands of times their differences.
//
// A row of increments holds the other options' net benefits at the first
// willingness to pay and then, if there are more of those, their costs.
type frame struct {
	Decision
	names     []string // of the options, with the comparator if there is one
	reference int
}

// newFrame takes the option that is best on average as the reference, and
// returns the increments for the rows of outputs.
func newFrame(d Decision, outputs *mat.Dense, weights []float64) (frame, *mat.Dense, error) {
	f, n := frame{Decision: d}, outputs.RawMatrix().Rows
	var benefits, costs [][]float64
	if len(d.options) == 1 {
		f.names, benefits, costs = []string{"comparator"}, [][]float64{make([]float64, n)}, [][]float64{make([]float64, n)}
	}
	for _, o := range d.options {
		benefit, cost := mat.Col(nil, o.Effect, outputs), []float64(nil)
		if d.priced {
			cost = mat.Col(nil, o.Cost, outputs)
			floats.Scale(d.wtps[0], benefit)
			floats.Sub(benefit, cost)
		}
		if size := floats.Norm(benefit, math.Inf(1)); !(size < largest) {
			return f, nil, nestquad.BadInput("option %s has a net benefit of size %g; it must be below %g", o.Name, size, largest)
		}
		f.names, benefits, costs = append(f.names, o.Name), append(benefits, benefit), append(costs, cost)
	}
	means := make([]float64, len(benefits))
	for k := range means {
		means[k] = stat.Mean(benefits[k], weights)
	}
	f.reference = floats.MaxIdx(means)
	increments, column := mat.NewDense(n, f.width(len(d.wtps)), nil), 0
	for _, block := range [][][]float64{benefits, costs}[:min(len(d.wtps), 2)] {
		for k, v := range block {
			if k != f.reference {
				floats.Sub(v, block[f.reference])
				increments.SetCol(column, v)
				column++
			}
		}
	}
	if size := max(mat.Max(increments), -mat.Min(increments)); 0 < size && size < 1/largest {
		return f, nil, nestquad.BadInput("the options differ by at most %g; use units in which that is above %g", size, 1/largest)
	}
	return f, increments, nil
}

// largest keeps the fourth powers of net benefits finite, and its inverse keeps them above zero.
const largest = 1e60

// width is the number of increments that the first count willingnesses to pay need.
func (f frame) width(count int) int { return (len(f.names) - 1) * min(count, 2) }

// A pricing turns increments into net benefits at one willingness to pay λ. With
// λ₀ the first, NB(λ) = (λ/λ₀)·NB(λ₀) + (λ/λ₀ − 1)·cost.
type pricing struct {
	options, reference int
	ratio              float64
}

func (f frame) pricing(w int) pricing {
	return pricing{len(f.names), f.reference, f.wtps[w] / f.wtps[0]}
}

func (p pricing) column(option int) int {
	if option > p.reference {
		return option - 1
	}
	return option
}

// of is one option's net benefit, less the reference's.
func (p pricing) of(increments []float64, option int) float64 {
	if option == p.reference {
		return 0
	}
	c := p.column(option)
	if p.ratio == 1 {
		return increments[c]
	}
	return p.ratio*increments[c] + (p.ratio-1)*increments[c+p.options-1]
}

// gain is the net benefit of one option over another.
func (p pricing) gain(increments []float64, option, over int) float64 {
	return p.of(increments, option) - p.of(increments, over)
}

// best is the option of the highest net benefit. A tie goes to incumbent.
func (p pricing) best(increments []float64, incumbent int) int {
	top := p.of(increments, incumbent)
	for k := range p.options {
		if v := p.of(increments, k); v > top {
			incumbent, top = k, v
		}
	}
	return incumbent
}

// addSlope adds to dst sign times the derivative of an option's net benefit in the increments.
func (p pricing) addSlope(dst []float64, option int, sign float64) {
	if option == p.reference {
		return
	}
	dst[p.column(option)] += sign * p.ratio
	if p.ratio != 1 {
		dst[p.column(option)+p.options-1] += sign * (p.ratio - 1)
	}
}

// spreads returns the root mean square, over the rows of increments, of each option's gain over one.
func (p pricing) spreads(increments *mat.Dense, over int) []float64 {
	n, spreads := increments.RawMatrix().Rows, make([]float64, p.options)
	for k := range spreads {
		for i := range n {
			gain := p.gain(increments.RawRowView(i), k, over)
			spreads[k] += gain * gain
		}
		spreads[k] = math.Sqrt(spreads[k] / float64(n))
	}
	return spreads
}
