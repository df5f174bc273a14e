package measure

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
)

// Map returns the variables, in the order of Names, at each row of base. It
// fails where a conditional distribution gets an argument that it cannot take.
func (j *Joint) Map(base *mat.Dense) (*mat.Dense, error) {
	all := make([]int, len(j.names))
	for i := range all {
		all[i] = i
	}
	return j.mapNodes(base, j.nodes, all)
}

// MapOuter returns θ, in the order of OuterNames, from the first OuterDim
// columns of base. It panics if there are no outer variables.
func (j *Joint) MapOuter(base *mat.Dense) (*mat.Dense, error) {
	return j.mapNodes(base, j.nodes[:len(j.outer)], j.outer)
}

// blockRows keeps a block's columns in cache.
const blockRows = 256

func (j *Joint) mapNodes(base *mat.Dense, nodes []node, wanted []int) (*mat.Dense, error) {
	rows := base.RawMatrix().Rows
	dst := mat.NewDense(rows, len(wanted), nil)
	b := block{columns: make([][]float64, len(j.names)), left: map[int][]float64{}}
	for _, n := range nodes {
		b.columns[n.column] = make([]float64, min(rows, blockRows))
	}
	for start := 0; start < rows; start += blockRows {
		b.rows = min(blockRows, rows-start)
		b.stride = base.RawMatrix().Stride
		b.base = base.RawMatrix().Data[start*b.stride:]
		for i := range nodes {
			if err := b.compute(&nodes[i], j.names); err != nil {
				return nil, &VariableError{j.names[nodes[i].column], err}
			}
		}
		out := dst.RawMatrix().Data[start*len(wanted):]
		for k, column := range wanted {
			for i, v := range b.columns[column][:b.rows] {
				out[i*len(wanted)+k] = v
			}
		}
	}
	return dst, nil
}

// A block is the workspace for mapping up to blockRows points.
type block struct {
	rows    int
	base    []float64
	stride  int
	columns [][]float64
	args    [][]float64
	left    map[int][]float64 // of each Dirichlet group's stick
}

func (b *block) compute(n *node, names []string) error {
	out := b.columns[n.column][:b.rows]
	if !n.group {
		return b.draw(out, n, names)
	}
	if b.left[n.stick] == nil {
		b.left[n.stick] = make([]float64, len(b.columns[n.column]))
	}
	left := b.left[n.stick][:b.rows]
	if n.stick == n.column {
		Const(1).fill(left, nil)
	}
	if n.law == nil {
		copy(out, left)
		return nil
	}
	if err := b.draw(out, n, names); err != nil {
		return err
	}
	// What is left comes from the logit too: 1 − share would lose a small remainder.
	for i, logit := range out {
		out[i] = max(left[i]*proportion(logit), math.SmallestNonzeroFloat64)
		left[i] = max(left[i]*proportion(-logit), math.SmallestNonzeroFloat64)
	}
	return nil
}

func (b *block) draw(out []float64, n *node, names []string) error {
	b.variates(out, n)
	args := make([]float64, len(n.args))
	var varying []int
	for k, arg := range n.args {
		args[k] = arg.constant
		if k == len(b.args) {
			b.args = append(b.args, make([]float64, len(b.columns[n.column])))
		}
		if arg.eval != nil {
			varying = append(varying, k)
			parents := make([][]float64, len(n.parents[k]))
			for p, column := range n.parents[k] {
				parents[p] = b.columns[column][:b.rows]
			}
			arg.eval(b.args[k][:b.rows], parents)
		}
	}
	for i, x := range out {
		for _, k := range varying {
			args[k] = b.args[k][i]
		}
		if varying != nil && !n.law.accepts(args) {
			return fmt.Errorf("%w, at %s", n.law.refuse(args), b.describeParents(n, names, i))
		}
		if n.table != nil {
			x = n.table.at(x)
		} else if n.law.score != nil {
			x = n.law.score(x, args)
		}
		out[i] = n.law.value(x, args)
	}
	return nil
}

// variates writes the base variate that n's law takes.
func (b *block) variates(out []float64, n *node) {
	for i := range out {
		row := b.base[i*b.stride:]
		if n.loading == nil {
			out[i] = row[n.axis]
			continue
		}
		z := 0.0
		for _, t := range n.loading {
			z += t.weight * row[t.axis]
		}
		if n.law.base == UnitUniform {
			z = normalCDF(z)
		}
		out[i] = z
	}
}

func (b *block) describeParents(n *node, names []string, row int) string {
	var parents []string
	var values []float64
	for _, columns := range n.parents {
		for _, column := range columns {
			parents, values = append(parents, names[column]), append(values, b.columns[column][row])
		}
	}
	return nestquad.DescribePoint(parents, values)
}
