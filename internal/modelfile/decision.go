package modelfile

import (
	"fmt"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/voi"
)

// Uncertain returns the model for a value-of-information analysis with g, which
// is m.G or a simulator. Every let quantity is a derived one.
func (m *Model) Uncertain(g nestquad.Integrand) voi.Model {
	derived, _ := m.Derived(m.Lets()) // it knows its own names
	return voi.Model{Measure: m.Measure, G: g, Derived: derived}
}

// Derived returns the let quantities among names. The others must be variables.
func (m *Model) Derived(names []string) (map[string]measure.Param, error) {
	derived := map[string]measure.Param{}
	for _, name := range names {
		switch s := m.symbols[name]; s.kind {
		case variableKind:
		case letKind:
			derived[name] = m.quantity(s.node, 0).param()
		default:
			return nil, nestquad.BadInput("%s has no variable or let quantity %.40q; %s", m.Path, name, suggest(name, "names", m.namesOf(variableKind, letKind)))
		}
	}
	return derived, nil
}

// Decision returns the choice among the options at one or more willingnesses to
// pay or, in a file without options, among the outputs.
func (m *Model) Decision(wtps ...float64) voi.Decision {
	if m.Options == nil {
		return voi.NetBenefits(m.Outputs...)
	}
	return voi.CostEffectiveness(m.Options, wtps[0], wtps[1:]...)
}

// StudyData returns the results of the file's study at the given size, once it has checked them.
func (m *Model) StudyData(size float64) ([]measure.Variable, error) {
	if m.study == nil {
		return nil, nestquad.BadInput("%s declares no study; add its results, such as\nstudy:\n  events: binomial(size, p)", m.Path)
	}
	var data []measure.Variable
	for _, datum := range m.study {
		d, err := m.distribution(datum, size)
		if err == nil {
			data = append(data, measure.Var(datum.name, d))
			err = voi.CheckStudy(m.Measure, data[len(data)-1])
		}
		if err != nil {
			// Not wrapped, or Locate would look for it among the variables.
			return nil, document{m.Path}.fault(datum.line, "at size %g: %s", size, fmt.Sprint(err))
		}
	}
	return data, nil
}
