package measure

import (
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
)

// Value returns the Param that is the variable name itself.
func Value(name string) Param {
	return GivenColumns(func(dst []float64, columns [][]float64) { copy(dst, columns[0]) }, name)
}

// A Margin is the distribution of some functions of a Joint's variables, as a
// map from only the base axes that they depend on. It is safe for concurrent use.
type Margin struct {
	// Axes lists those axes of the Joint, in order.
	Axes []int

	joint     *Joint
	nodes     []node // the ones needed, reading their axes by place in Axes
	columns   []int
	functions []Param
}

// Margin returns the distribution of the given functions.
func (j *Joint) Margin(functions ...Param) (*Margin, error) {
	needed := make([]bool, len(j.names))
	for _, f := range functions {
		for _, name := range f.parents {
			column, ok := j.column[name]
			if !ok {
				return nil, nestquad.BadInput("%q is not a variable; the variables are %s", name, strings.Join(j.names, ", "))
			}
			needed[column] = true
		}
	}
	m := &Margin{joint: j, functions: functions}
	sticks := map[int]bool{} // a member of a Dirichlet group needs those computed before it
	for _, n := range slices.Backward(j.nodes) {
		if !needed[n.column] && (!n.group || !sticks[n.stick]) {
			continue
		}
		if n.group {
			sticks[n.stick] = true
		}
		for _, column := range slices.Concat(n.parents...) {
			needed[column] = true
		}
		if n.law != nil {
			m.Axes = append(m.Axes, n.axis)
		}
		for _, t := range n.loading {
			m.Axes = append(m.Axes, t.axis)
		}
		m.nodes = append(m.nodes, n)
	}
	slices.Reverse(m.nodes)
	slices.Sort(m.Axes)
	m.Axes = slices.Compact(m.Axes)
	for i := range m.nodes {
		n := &m.nodes[i]
		n.axis, n.loading = slices.Index(m.Axes, n.axis), slices.Clone(n.loading)
		for k, t := range n.loading {
			n.loading[k].axis = slices.Index(m.Axes, t.axis)
		}
		m.columns = append(m.columns, n.column)
	}
	return m, nil
}

// Map returns the functions at each row of base, whose columns are Axes, of which
// there must be one or more. It fails where a function is not finite.
func (m *Margin) Map(base *mat.Dense) (*mat.Dense, error) {
	values, err := m.joint.mapNodes(base, m.nodes, m.columns)
	if err != nil {
		return nil, err
	}
	result := make([]float64, values.RawMatrix().Rows)
	dst := mat.NewDense(len(result), len(m.functions), nil)
	for k, f := range m.functions {
		parents := make([][]float64, len(f.parents))
		for p, name := range f.parents {
			parents[p] = mat.Col(nil, slices.Index(m.columns, m.joint.column[name]), values)
		}
		f.fill(result, parents)
		if i := slices.IndexFunc(result, func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) }); i >= 0 {
			point := make([]float64, len(parents))
			for p := range point {
				point[p] = parents[p][i]
			}
			return nil, nestquad.BadInput("a derived quantity is %v at %s; it must be finite wherever the variables can fall",
				result[i], nestquad.DescribePoint(f.parents, point))
		}
		dst.SetCol(k, result)
	}
	return dst, nil
}
