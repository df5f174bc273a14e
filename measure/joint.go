package measure

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nestquad/nestquad"
)

// MaxVariables is the most variables that a Joint may have.
const MaxVariables = 1000

// A Variable is a named random variable. For a Dirichlet group, Name lists the
// members: "p1, p2, p3".
type Variable struct {
	Name         string
	Distribution Distribution
}

// Var returns the Variable with the given name and distribution.
func Var(name string, d Distribution) Variable { return Variable{name, d} }

// A Spec declares a joint distribution.
type Spec struct {
	Variables    []Variable    // each may depend on those before it
	Correlations []Correlation // a Gaussian copula
	Outer        []string      // the variables that make up θ
}

// A VariableError is a fault in the declaration of the variable Name.
type VariableError struct {
	Name string
	Err  error
}

func (e *VariableError) Error() string { return fmt.Sprintf("variable %s: %v", e.Name, e.Err) }
func (e *VariableError) Unwrap() error { return e.Err }

func faultIn(name, format string, args ...any) error {
	return &VariableError{name, nestquad.BadInput(format, args...)}
}

// A Joint is a joint distribution, as a map from a base measure whose first
// OuterDim axes determine θ. It is safe for concurrent use.
type Joint struct {
	spec     Spec
	names    []string
	column   map[string]int
	outer    []int  // columns of θ, in the order of Spec.Outer
	nodes    []node // one for each variable: the outer ones, then the inner, each after its parents
	bases    []Base
	outerDim int
}

// A node computes one variable.
type node struct {
	Distribution
	column  int
	axis    int     // −1 for the last member of a Dirichlet group
	parents [][]int // for each argument, the columns that it reads
	loading []term  // the copula's normal score, if the variable is correlated
	table   *scoreTable
	group   bool
	stick   int // the column of the member of its Dirichlet group that is computed first
}

// New checks spec and returns its distribution.
func New(spec Spec) (*Joint, error) {
	j := &Joint{spec: spec, column: map[string]int{}}
	for _, v := range spec.Variables {
		if err := j.declare(v); err != nil {
			return nil, err
		}
	}
	if len(j.names) == 0 {
		return nil, nestquad.BadInput("there are no variables; declare at least one")
	}
	if err := j.putOuterFirst(); err != nil {
		return nil, err
	}
	j.breakSticks()
	for i := range j.nodes {
		if n := &j.nodes[i]; n.law != nil {
			n.axis = len(j.bases)
			j.bases = append(j.bases, n.law.base)
		}
		if i < len(j.outer) {
			j.outerDim = len(j.bases)
		}
	}
	if err := j.correlate(); err != nil {
		return nil, err
	}
	for i := range j.nodes {
		j.nodes[i].prepare(j.column)
	}
	return j, nil
}

// declare adds the node of a variable, or the nodes of a group.
func (j *Joint) declare(v Variable) error {
	d := v.Distribution
	if d.law == nil {
		return faultIn(v.Name, "it has no distribution")
	}
	names := []string{v.Name}
	if d.law == dirichletLaw {
		if names = strings.Split(v.Name, ","); len(names) != len(d.args) || len(names) < 2 {
			return faultIn(v.Name, "dirichlet needs two or more names, and an argument for each; got %d names and %d arguments", len(names), len(d.args))
		}
	}
	for _, arg := range d.args {
		for _, parent := range arg.parents {
			if _, ok := j.column[parent]; !ok {
				return faultIn(v.Name, "%q is not an earlier variable; declare it first", parent)
			}
		}
	}
	if args, ok := constants(d.args); ok && !d.law.accepts(args) {
		return &VariableError{v.Name, d.law.refuse(args)}
	}
	first := len(j.names)
	for _, name := range names {
		name = strings.TrimSpace(name)
		if _, ok := j.column[name]; ok || name == "" {
			return faultIn(v.Name, "the name %q is empty or taken; each variable needs its own", name)
		}
		if len(j.names) == MaxVariables {
			return faultIn(v.Name, "there are more than %d variables, which is the limit", MaxVariables)
		}
		j.column[name] = len(j.names)
		// Until breakSticks runs, a group's members know it by its first column.
		j.nodes = append(j.nodes, node{Distribution: d, column: len(j.names), axis: first, group: d.law == dirichletLaw})
		j.names = append(j.names, name)
	}
	return nil
}

func constants(args []Param) ([]float64, bool) {
	values := make([]float64, len(args))
	for i, arg := range args {
		if arg.eval != nil {
			return nil, false
		}
		values[i] = arg.constant
	}
	return values, true
}

func (j *Joint) putOuterFirst() error {
	isOuter := make([]bool, len(j.names))
	for _, name := range j.spec.Outer {
		column, ok := j.column[name]
		if !ok {
			return nestquad.BadInput("outer names %q, which is not a variable; the variables are %s", name, strings.Join(j.names, ", "))
		}
		if isOuter[column] {
			return nestquad.BadInput("outer names %q twice", name)
		}
		isOuter[column] = true
		j.outer = append(j.outer, column)
	}
	var outer, inner []node
	for _, n := range j.nodes {
		if !isOuter[n.column] {
			inner = append(inner, n)
			continue
		}
		outer = append(outer, n)
		for _, arg := range n.args {
			for _, parent := range arg.parents {
				if !isOuter[j.column[parent]] {
					return faultIn(j.names[n.column], "it is outer but depends on the inner variable %s; make %[1]s outer too", parent)
				}
			}
		}
	}
	j.nodes = slices.Concat(outer, inner)
	return nil
}

// breakSticks makes each member of a Dirichlet group a beta share of what the
// members computed before it left, so that any of them can be outer. The last
// takes the rest and has no law.
func (j *Joint) breakSticks() {
	sticks, taken := map[int]int{}, make([]bool, len(j.names))
	for i := range j.nodes {
		n := &j.nodes[i]
		if !n.group {
			continue
		}
		first := n.axis
		if _, ok := sticks[first]; !ok {
			sticks[first] = n.column
		}
		n.axis, n.stick, taken[n.column] = -1, sticks[first], true
		var rest []Param
		for member, alpha := range n.args {
			if !taken[first+member] {
				rest = append(rest, alpha)
			}
		}
		if len(rest) == 0 {
			n.Distribution = Distribution{}
		} else {
			n.Distribution = shareLaw.with(n.args[n.column-first], sumOfAlphas(rest))
		}
	}
}

// sumOfAlphas is the sum of the alphas, or the first that is not positive so
// that it is refused.
func sumOfAlphas(alphas []Param) Param {
	var parents []string
	for _, alpha := range alphas {
		parents = append(parents, alpha.parents...)
	}
	sum := GivenColumns(func(dst []float64, columns [][]float64) {
		part := make([]float64, len(dst))
		for k, alpha := range alphas {
			alpha.fill(part, columns[:len(alpha.parents)])
			columns = columns[len(alpha.parents):]
			for i, v := range part {
				if k == 0 || v <= 0 {
					dst[i] = v
				} else if dst[i] > 0 {
					dst[i] += v
				}
			}
		}
	}, parents...)
	if len(parents) > 0 {
		return sum
	}
	var total [1]float64
	sum.eval(total[:], nil)
	return Const(total[0])
}

func (n *node) prepare(column map[string]int) {
	for _, arg := range n.args {
		var columns []int
		for _, parent := range arg.parents {
			columns = append(columns, column[parent])
		}
		n.parents = append(n.parents, columns)
	}
	if n.law == nil || n.law.score == nil {
		return
	}
	if shape, ok := constants(n.args[:n.law.shapeArgs]); ok {
		n.table = &scoreTable{f: func(z float64) float64 { return n.law.score(z, shape) }}
	}
}

// WithOuter returns the same distribution with another choice of θ.
func (j *Joint) WithOuter(names ...string) (*Joint, error) {
	return New(Spec{j.spec.Variables, j.spec.Correlations, names})
}

// Spec returns the declaration. The caller must not change its slices.
func (j *Joint) Spec() Spec { return j.spec }

// Names lists the variables in the order of declaration: the columns of Map.
func (j *Joint) Names() []string { return slices.Clone(j.names) }

// OuterNames lists the variables of θ: the columns of MapOuter.
func (j *Joint) OuterNames() []string { return slices.Clone(j.spec.Outer) }

// Bases lists the axes of the base measure, the outer ones first.
func (j *Joint) Bases() []Base { return slices.Clone(j.bases) }

// OuterDim is the number of base axes that determine θ.
func (j *Joint) OuterDim() int { return j.outerDim }

// An Info describes how one variable arises from the base measure.
type Info struct {
	Law         string // as a model file names it
	Axis        int    // its own base axis; −1 for the last member of a Dirichlet group
	Discrete    bool
	Linear      bool // it is an affine function of the base point
	Conditional bool // it has parents, or belongs to a Dirichlet group
	Correlated  bool // it is in the copula
}

// Infos describes the variables, in the order of Names.
func (j *Joint) Infos() []Info {
	infos := make([]Info, len(j.nodes))
	for _, n := range j.nodes {
		if n.group {
			infos[n.column] = Info{Law: dirichletLaw.name, Axis: n.axis, Conditional: true}
			continue
		}
		_, fixed := constants(n.args)
		infos[n.column] = Info{
			Law: n.law.name, Axis: n.axis, Discrete: n.law.discrete, Conditional: !fixed, Correlated: n.loading != nil,
			Linear: n.law.linear && fixed && n.law.base == j.bases[n.axis],
		}
	}
	return infos
}
