package modelfile

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/simulator"
)

// Simulated returns what a simulator of this model reads and writes. The let quantities are its derived values.
func (m *Model) Simulated() simulator.Model {
	model := simulator.Model{Variables: m.variables, Derived: m.Lets(), Outputs: m.Outputs}
	for _, name := range m.namesOf(constantKind) {
		model.Constants = append(model.Constants, simulator.Constant{Name: name, Value: m.symbols[name].node.value()})
	}
	var lets []*node
	for _, name := range model.Derived {
		lets = append(lets, m.symbols[name].node)
	}
	if model.Definition = m.fingerprint(lets); lets != nil {
		p := compile(lets...)
		model.Derive = func(points *mat.Dense) (*mat.Dense, error) { return m.derive(p, points) }
	}
	return model
}

// derive runs the program of the let quantities. It fails where one is NaN.
func (m *Model) derive(p *program, points *mat.Dense) (*mat.Dense, error) {
	rows, lets := points.RawMatrix().Rows, len(p.results)
	dst := mat.NewDense(rows, lets, nil)
	p.fill(dst, points, 0, rows)
	if at := slices.IndexFunc(dst.RawMatrix().Data, math.IsNaN); at >= 0 {
		name := m.Lets()[at%lets]
		return nil, document{m.Path}.fault(m.symbols[name].line, "%s is NaN at %s; it must be defined wherever the variables can fall",
			name, nestquad.DescribePoint(m.variables, points.RawRowView(at/lets)))
	}
	return dst, nil
}

// fingerprint identifies the distributions and the formulas of lets, whatever their comments and layout.
func (m *Model) fingerprint(lets []*node) string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q", m.declaration)
	roots := slices.Concat(m.arguments, lets)
	order, place := ordered(roots)
	for _, n := range order {
		fmt.Fprintln(hash, n.op, n.bits, n.input, place[n.args[0]], place[n.args[1]], place[n.args[2]])
	}
	for _, root := range roots {
		fmt.Fprintln(hash, place[root])
	}
	return hex.EncodeToString(hash.Sum(nil))
}
