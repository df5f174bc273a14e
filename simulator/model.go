package simulator

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/simulator/internal/journal"
)

const seedColumn = "seed"

// A Model names what a simulator reads and writes. The columns sent are the
// variables, the constants, the derived values and "seed", in that order.
type Model struct {
	Variables []string
	Constants []Constant // optional
	Derived   []string   // optional
	// Derive returns the Derived values, one row for each row of points.
	Derive  func(points *mat.Dense) (*mat.Dense, error)
	Outputs []string
	// Definition is any text that tells this model from others with the same
	// names, such as the formulas behind Derive. A journal is tied to it.
	Definition string
}

// A Constant is a column with the same value in every row.
type Constant struct {
	Name  string
	Value float64
}

func (m Model) columns() []string {
	names := slices.Clone(m.Variables)
	for _, c := range m.Constants {
		names = append(names, c.Name)
	}
	return slices.Concat(names, m.Derived, []string{seedColumn})
}

func (m Model) check() error {
	if len(m.Variables) == 0 || len(m.Outputs) == 0 {
		return nestquad.BadInput("a simulator needs at least one variable and one output")
	}
	if (len(m.Derived) > 0) != (m.Derive != nil) {
		return nestquad.BadInput("a model needs both Derived and Derive, or neither")
	}
	seen := map[string]bool{}
	for _, name := range slices.Concat(m.columns(), m.Outputs) {
		switch {
		case !seen[name]:
			seen[name] = true
		case name == seedColumn:
			return nestquad.BadInput("a simulator receives each row's random seed as %q, so the model cannot use that name; choose another", name)
		default:
			return nestquad.BadInput("the name %q stands twice among a simulator's inputs and outputs", name)
		}
	}
	return nil
}

func (m Model) header(simulator string) journal.Header {
	constants := make([]string, len(m.Constants))
	for k, c := range m.Constants {
		constants[k] = nestquad.DescribePoint([]string{c.Name}, []float64{c.Value})
	}
	slices.Sort(constants)
	digest := sha256.Sum256(fmt.Appendf(nil, "%q %q", m.Derived, m.Definition))
	return journal.Header{
		// JSON holds only UTF-8, and a header must equal itself when it is read back.
		Simulator: strings.ToValidUTF8(simulator, "\uFFFD"),
		Variables: m.Variables, Constants: constants, Outputs: m.Outputs, Model: hex.EncodeToString(digest[:]),
	}
}
