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
	program *program
}

func (g integrand) Outputs() int { return len(g.model.Outputs) }

func (g integrand) Evaluate(ctx context.Context, dst, points *mat.Dense) error {
	m, rows, between := g.model, points.RawMatrix().Rows, 16*g.program.block
	for from := 0; from < rows; from += between {
		if err := ctx.Err(); err != nil {
			return err
		}
		to := min(from+between, rows)
		g.program.fill(dst, points, from, to)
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

// Columns names what a simulator is sent, apart from seed: the variables, the
// constants, then the let quantities.
func (m *Model) Columns() []string {
	return slices.Concat(m.variables, m.namesOf(constantKind), m.Lets())
}

func (m *Model) columnNodes() []*node {
	var nodes []*node
	for _, name := range m.Columns() {
		nodes = append(nodes, m.symbols[name].node)
	}
	return nodes
}

// Expand returns the Columns at each row of points. It fails where one is NaN.
func (m *Model) Expand(points *mat.Dense) (*mat.Dense, error) {
	p, rows := m.columns(), points.RawMatrix().Rows
	dst := mat.NewDense(rows, len(p.results), nil)
	p.fill(dst, points, 0, rows)
	if at := slices.IndexFunc(dst.RawMatrix().Data, math.IsNaN); at >= 0 {
		name := m.Columns()[at%len(p.results)]
		return nil, document{m.Path}.fault(m.symbols[name].line, "%s is NaN at %s; it must be defined wherever the variables can fall",
			name, nestquad.DescribePoint(m.variables, points.RawRowView(at/len(p.results))))
	}
	return dst, nil
}

// A Quantity is a function of the variables. It is safe for concurrent use.
type Quantity struct {
	// Variables are those that it depends on, in the order of their declaration.
	Variables []string

	program *program
	size    float64
}

// Quantity compiles a name, or any expression, of the constants, variables and let quantities.
func (m *Model) Quantity(expression string) (*Quantity, error) {
	n, err := newGraph().expression(expression, m.scope(constantKind, variableKind, letKind))
	if err != nil {
		return nil, nestquad.BadInput("%s: %w", m.Path, err)
	}
	return m.quantity(n, 0), nil
}

func (m *Model) quantity(n *node, size float64) *Quantity {
	q := &Quantity{program: compile(n), size: size}
	for _, input := range q.program.inputs {
		if input != sizeInput {
			q.Variables = append(q.Variables, m.variables[input])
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

// Param returns q as the argument of a distribution.
func (q *Quantity) Param() measure.Param {
	if len(q.Variables) == 0 {
		var value [1]float64
		q.run(value[:], nil)
		return measure.Const(value[0])
	}
	inputs := q.program.inputs[len(q.program.inputs)-len(q.Variables):]
	return measure.GivenColumns(func(dst []float64, columns [][]float64) {
		q.run(dst, func(j int) column {
			k, _ := slices.BinarySearch(inputs, j)
			return column{columns[k], 1}
		})
	}, q.Variables...)
}

// A Datum is one result of a study. Its law is one that measure.Named knows,
// and has the right number of arguments.
type Datum struct {
	Name string
	Law  string
	Line int // in the file

	model *Model
	args  []*node
}

// Args returns the law's arguments for a study of the given size.
func (d Datum) Args(size float64) []*Quantity {
	args := make([]*Quantity, len(d.args))
	for i, arg := range d.args {
		args[i] = d.model.quantity(arg, size)
	}
	return args
}

// Distribution returns the datum's distribution, given the variables, for a study of the given size.
func (d Datum) Distribution(size float64) (measure.Distribution, error) {
	var params []measure.Param
	for _, arg := range d.Args(size) {
		params = append(params, arg.Param())
	}
	return measure.Named(d.Law, params...)
}
