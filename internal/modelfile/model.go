// Package modelfile reads YAML model files, and evaluates their expressions on
// columns of numbers. Every fault in a file matches nestquad.ErrBadInput and
// names the file and the line.
package modelfile

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/nkq"
)

// A Model is a checked model file. It is safe for concurrent use. Wherever it
// takes points, their columns are Measure.Names().
type Model struct {
	Path    string
	Measure *measure.Joint
	Outputs []string
	G       nestquad.Integrand // nil if outputs is a list of names, for a simulator
	F       nkq.Outer          // nil if the file has no f
	Options []Option           // nil if each output is an option's net benefit
	Study   []Datum

	variables   []string
	symbols     map[string]symbol // constants, variables and let quantities
	declared    []string          // the keys of symbols, in order
	outputs     []symbol
	columns     func() *program
	declaration []string // of the variables, for Fingerprint
	arguments   []*node  // of their distributions
}

// An Option is one choice in a decision. Cost and Effect index Model.Outputs.
type Option struct {
	Name         string
	Cost, Effect int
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
	text, err := io.ReadAll(io.LimitReader(file, MaxBytes+1))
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

// Fingerprint identifies the variables and g or, for a simulator, everything
// that it is sent. It ignores f, outer, options, study, comments and layout.
func (m *Model) Fingerprint() string {
	hash := sha256.New()
	roots := slices.Clone(m.arguments)
	fmt.Fprintf(hash, "%q %q", m.declaration, m.Outputs)
	if m.G == nil {
		fmt.Fprintf(hash, "%q", m.Columns())
		roots = append(roots, m.columnNodes()...)
	} else {
		roots = append(roots, nodesOf(m.outputs)...)
	}
	order, place := ordered(roots)
	for _, n := range order {
		fmt.Fprintln(hash, n.op, n.bits, n.input, place[n.args[0]], place[n.args[1]], place[n.args[2]])
	}
	for _, root := range roots {
		fmt.Fprintln(hash, place[root])
	}
	return hex.EncodeToString(hash.Sum(nil))
}

func nodesOf(symbols []symbol) []*node {
	nodes := make([]*node, len(symbols))
	for i, s := range symbols {
		nodes[i] = s.node
	}
	return nodes
}
