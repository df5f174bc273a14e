package modelfile

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/measure"
)

// A graph's inputs are numbered: the variables from 0, then the outputs' inner expectations.
const sizeInput = -1 // a study's size

// fill sets rows [from, to) of dst to p's roots at those rows of points.
func (p *program) fill(dst, points *mat.Dense, from, to int) {
	p.run(to-from, func(j int) column { return columnOf(points, j, from) }, func(k int) column { return columnOf(dst, k, from) })
}

// integrand is g.
type integrand struct {
	model   *Model
	program func() *program // compiled at its first use, so that a refusal never waits for it
}

func (g integrand) Outputs() int { return len(g.model.Outputs) }

func (g integrand) Evaluate(ctx context.Context, dst, points *mat.Dense) error {
	m, p := g.model, g.program()
	rows, between := points.RawMatrix().Rows, 16*p.block
	for from := 0; from < rows; from += between {
		if err := ctx.Err(); err != nil {
			return err
		}
		to := min(from+between, rows)
		p.fill(dst, points, from, to)
		for i := from; i < to; i++ {
			for k, v := range dst.RawRowView(i) {
				if math.IsNaN(v) || math.IsInf(v, 0) {
					return document{m.Path}.fault(m.outputs[k].line, "%s: %w", m.Outputs[k],
						&nestquad.NonFiniteError{Value: v, Output: k, Names: m.variables, Inputs: slices.Clone(points.RawRowView(i))})
				}
			}
		}
	}
	return nil
}

// outer is f.
type outer struct {
	program *program
	// thetaColumn gives each outer variable's column of θ. It has an entry for every variable.
	thetaColumn []int
}

func (f outer) Apply(dst []float64, j, theta *mat.Dense) {
	f.program.run(len(dst), func(input int) column {
		if variables := len(f.thetaColumn); input >= variables {
			return columnOf(j, input-variables, 0)
		}
		return columnOf(theta, f.thetaColumn[input], 0)
	}, func(int) column { return column{dst, 1} })
}

// A Quantity is a function of the variables. It is safe for concurrent use.
type Quantity struct {
	variables []string // that it depends on, in the order of their declaration
	program   *program
	size      float64
}

// Quantity compiles a name, or any expression, of the constants, variables and let quantities.
func (m *Model) Quantity(expression string) (*Quantity, error) {
	n, err := newGraph(0).expression(expression, m.scope(constantKind, variableKind, letKind))
	if err != nil {
		return nil, nestquad.BadInput("%s: %w", m.Path, err)
	}
	return m.quantity(n, 0), nil
}

func (m *Model) quantity(n *node, size float64) *Quantity {
	q := &Quantity{program: compile(n), size: size}
	for _, input := range q.program.inputs {
		if input != sizeInput {
			q.variables = append(q.variables, m.variables[input])
		}
	}
	return q
}

// Evaluate sets dst[i] from row i of points. Where q is undefined it gives NaN or an infinity.
func (q *Quantity) Evaluate(dst []float64, points *mat.Dense) {
	q.run(dst, func(j int) column { return columnOf(points, j, 0) })
}

func (q *Quantity) run(dst []float64, variable func(j int) column) {
	q.program.run(len(dst), func(input int) column {
		if input == sizeInput {
			return column{[]float64{q.size}, 0}
		}
		return variable(input)
	}, func(int) column { return column{dst, 1} })
}

// param returns q as the argument of a distribution.
func (q *Quantity) param() measure.Param {
	if len(q.variables) == 0 {
		var value [1]float64
		q.run(value[:], nil)
		return measure.Const(value[0])
	}
	inputs := q.program.inputs[len(q.program.inputs)-len(q.variables):]
	return measure.GivenColumns(func(dst []float64, columns [][]float64) {
		q.run(dst, func(j int) column {
			k, _ := slices.BinarySearch(inputs, j)
			return column{columns[k], 1}
		})
	}, q.variables...)
}

// A draw is a variable, or one result of a study. Its law is one that
// measure.Named knows, and has the right number of arguments.
type draw struct {
	name, law string
	line      int
	args      []*node
}

// distribution returns d's, given the variables, for a study of the given size.
func (m *Model) distribution(d draw, size float64) (measure.Distribution, error) {
	params := make([]measure.Param, len(d.args))
	for i, arg := range d.args {
		params[i] = m.quantity(arg, size).param()
	}
	return measure.Named(d.law, params...)
}
