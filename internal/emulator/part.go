package emulator

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/gp"
)

// A part emulates one output, less its parent output if it has one: a latent
// regression in a chart, through a link, and perhaps times a carrier or behind a gate.
type part struct {
	parent      int // −1 for none
	chart       chart
	link        link
	mean, paths gp.Function
	carrier     *carrier
	gate        *Gate
	wary        bool // its large values count only as far as its paths support them

	description               string
	points                    int // that the fit read
	standings, innerStandings []standing
	local                     localError
}

func (p part) at(base, values *mat.Dense) []float64 {
	if gate := p.gate; gate != nil {
		p.gate = nil
		return gate.Apply(func(base, values *mat.Dense) *mat.Dense { return blas.Column(p.at(base, values)) }, 1, base, values).RawMatrix().Data
	}
	x := p.chart.coordinates(base, values)
	y := p.mean.At(x).RawMatrix().Data
	var high []int
	for i := 0; p.wary && i < len(y); i++ {
		if y[i] > p.link.level {
			high = append(high, i)
		}
	}
	if high != nil {
		paths := p.paths.At(blas.Pick(x, high))
		for k, i := range high {
			y[i] = p.link.tamed(y[i], pathSize(paths.RawRowView(k)))
		}
	}
	if p.link.apply(y); p.carrier != nil {
		floats.Mul(y, p.carrier.at(base, values))
	}
	return y
}

// pathSize is the root mean square of the paths that follow a value.
func pathSize(row []float64) float64 { return math.Sqrt(floats.Dot(row[1:], row[1:]) / Paths) }

func (p part) withPaths(base, values *mat.Dense) *mat.Dense {
	if gate := p.gate; gate != nil {
		p.gate = nil
		return gate.Apply(p.withPaths, 1+Paths, base, values)
	}
	paths := p.paths.At(p.chart.coordinates(base, values))
	for i := range paths.RawMatrix().Rows {
		row := paths.RawRowView(i)
		if p.wary {
			row[0] = p.link.tamed(row[0], pathSize(row))
		}
		p.link.applyToPaths(row)
	}
	if p.carrier != nil {
		multiplyPaths(paths, p.carrier.withPaths(base, values))
	}
	return paths
}

func (p part) cost() int {
	cost := 30 * len(p.chart.creases)
	for _, e := range p.mean {
		cost += e.Basis.Len()
		if _, ok := e.Basis.(*gp.Polynomials); ok {
			cost += 4 * e.Basis.Len()
		}
	}
	if p.wary {
		cost += cost / 2
	}
	if p.carrier != nil {
		cost += p.carrier.cost()
	}
	if p.gate != nil {
		cost += 5 * p.gate.Freedom()
	}
	return cost
}

func (p part) closedForm() bool {
	return p.carrier == nil && p.gate == nil && p.chart.with(p.link).closedForm()
}

// reads reports whether any of p's charts is, or is not, the base measure's.
func (p part) reads(base bool) bool {
	return p.chart.isBase() == base || p.carrier != nil && p.carrier.reads(base) || p.gate != nil && p.gate.chart.isBase() == base
}

// recharted returns p with each of its charts changed.
func (p part) recharted(change func(c *chart)) part {
	if p.gate != nil {
		p.gate = new(*p.gate)
		change(&p.gate.chart)
	}
	if change(&p.chart); p.carrier != nil {
		p.carrier = &carrier{p.carrier.recharted(change), p.carrier.output}
	}
	return p
}
