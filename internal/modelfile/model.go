// Package modelfile reads YAML model files, and evaluates their expressions on
// columns of numbers. Every fault in a file matches nestquad.ErrBadInput and
// names the file and the line.
package modelfile

import (
	"errors"
	"io"
	"os"
	"slices"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/nkq"
	"github.com/nestquad/nestquad/voi"
)

// A Model is a checked model file. It is safe for concurrent use. Wherever it
// takes points, their columns are Measure.Names().
type Model struct {
	Path    string
	Measure *measure.Joint
	Outputs []string
	G       nestquad.Integrand // nil if outputs is a list of names, for a simulator
	F       nkq.Outer          // nil if the file has no f
	Options []voi.Option       // nil if each output is an option's net benefit

	variables   []string
	symbols     map[string]symbol // constants, variables and let quantities
	declared    []string          // the keys of symbols, in order
	outputs     []symbol
	study       []draw
	declaration []string // of the variables, for the fingerprint
	arguments   []*node  // of their distributions
}

// A symbol is what a name stands for.
type symbol struct {
	kind kind
	line int
	node *node // nil until it is defined, and for a simulator's output
}

type kind string

const (
	constantKind kind = "constant"
	variableKind kind = "variable"
	letKind      kind = "let quantity"
	outputKind   kind = "output"
)

// Load reads the model file at path. Each of set, as "name=value", overrides a constant.
func Load(path string, set ...string) (*Model, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, nestquad.BadInput("%w", err)
	}
	defer file.Close() //nolint:errcheck // only read
	text, err := io.ReadAll(io.LimitReader(file, maxBytes+1))
	if err != nil {
		return nil, nestquad.BadInput("%w", err)
	}
	return Parse(path, text, set...)
}

// Problem returns the nested expectation with g, which is m.G or a simulator.
// It refuses a model with several outputs and no f.
func (m *Model) Problem(g nestquad.Integrand) (nkq.Problem, error) {
	if m.F == nil && len(m.Outputs) > 1 {
		return nkq.Problem{}, nestquad.BadInput("%s has %d outputs and no f; add a line that combines them, such as \"f: max(%s, %s)\"",
			m.Path, len(m.Outputs), m.Outputs[0], m.Outputs[1])
	}
	return nkq.Problem{Measure: m.Measure, G: g, F: m.F}, nil
}

// Constant returns the value of a constant, after any override.
func (m *Model) Constant(name string) (float64, bool) {
	if s := m.symbols[name]; s.kind == constantKind {
		return s.node.value(), true
	}
	return 0, false
}

// Lets lists the let quantities in order.
func (m *Model) Lets() []string { return m.namesOf(letKind) }

func (m *Model) namesOf(kinds ...kind) []string {
	var names []string
	for _, name := range m.declared {
		if slices.Contains(kinds, m.symbols[name].kind) {
			names = append(names, name)
		}
	}
	return names
}

// Locate adds the file and line to a *measure.VariableError, which an estimator
// returns when a conditional distribution meets an argument that it cannot
// take. It returns other errors unchanged.
func (m *Model) Locate(err error) error {
	var fault *measure.VariableError
	if !errors.As(err, &fault) {
		return err
	}
	return document{m.Path}.fault(m.symbols[groupMembers(fault.Name)[0]].line, "%w", err)
}
