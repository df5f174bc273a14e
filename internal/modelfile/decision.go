package modelfile

import (
	"fmt"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/voi"
)

// Uncertain returns the model for a value-of-information analysis with g, which
// is m.G or a simulator. The let quantities are its derived ones.
func (m *Model) Uncertain(g nestquad.Integrand) voi.Model {
	derived := map[string]measure.Param{}
	for _, name := range m.Lets() {
		derived[name] = m.quantity(m.symbols[name].node, 0).Param()
	}
	return voi.Model{Measure: m.Measure, G: g, Derived: derived}
}

// Decision returns the choice among the options at one or more willingnesses to
// pay or, in a file without options, among the outputs.
func (m *Model) Decision(wtps ...float64) voi.Decision {
	if m.Options == nil {
		return voi.NetBenefits(m.Outputs...)
	}
	options := make([]voi.Option, len(m.Options))
	for k, o := range m.Options {
		options[k] = voi.Option(o)
	}
	return voi.CostEffectiveness(options, wtps[0], wtps[1:]...)
}

// StudyData returns the results of the file's study at the given size, once it has checked them.
func (m *Model) StudyData(size float64) ([]measure.Variable, error) {
	if m.Study == nil {
		return nil, nestquad.BadInput("%s declares no study; add its results, such as\nstudy:\n  events: binomial(size, p)", m.Path)
	}
	var data []measure.Variable
	for _, datum := range m.Study {
		d, err := datum.Distribution(size)
		if err == nil {
			data = append(data, measure.Var(datum.Name, d))
			err = voi.CheckStudy(m.Measure, data[len(data)-1])
		}
		if err != nil {
			// Not wrapped, or Locate would look for it among the variables.
			return nil, document{m.Path}.fault(datum.Line, "at size %g: %s", size, fmt.Sprint(err))
		}
	}
	return data, nil
}
