package modelfile

import (
	"fmt"
	"math"
	"slices"
)

// predefined names give way to the user's own.
var predefined = map[string]float64{"pi": math.Pi, "inf": math.Inf(1), "Inf": math.Inf(1), "true": 1, "TRUE": 1, "false": 0, "FALSE": 0}

// scope allows the names of the given kinds that are defined so far.
func (m *Model) scope(kinds ...kind) scope {
	return func(name string) (*node, error) {
		s, ok := m.symbols[name]
		v, isPredefined := predefined[name]
		switch {
		case !ok && isPredefined:
			return &node{op: constantLeaf, bits: math.Float64bits(v)}, nil
		case !ok:
			return nil, &unknownName{name, m.namesOf(kinds...)}
		case !slices.Contains(kinds, s.kind) && len(kinds) == 1:
			return nil, fmt.Errorf("%s is a %s, and a constant may use only earlier constants; move this line under let", name, s.kind)
		case !slices.Contains(kinds, s.kind):
			return nil, fmt.Errorf("%s is a %s, and a distribution may use only constants and earlier variables; write its formula here", name, s.kind)
		case s.node == nil:
			return nil, fmt.Errorf("%s is used before it is defined, on line %d; define it first", name, s.line)
		}
		return s.node, nil
	}
}

type unknownName struct {
	name  string
	known []string
}

func (e *unknownName) Error() string {
	return fmt.Sprintf("unknown name %.40q; %s", e.name, suggest(e.name, "names known here", e.known))
}

// outputScope adds the outputs defined so far to the names that the model declares.
func (r *reader) outputScope(name string) (*node, error) {
	if k, ok := r.outputIndex[name]; ok && r.symbols[name].node == nil && r.outputs[k].node != nil {
		return r.outputs[k].node, nil
	}
	return r.scope(constantKind, variableKind, letKind)(name)
}

// studyScope adds size.
func (r *reader) studyScope(name string) (*node, error) {
	if name != "size" {
		return r.outputScope(name)
	}
	if s, taken := r.symbols[name]; taken {
		return nil, fmt.Errorf("size is set by --size, but is also the %s on line %d; rename that", s.kind, s.line)
	}
	return r.graph.input(sizeInput), nil
}

// outerScope is f's: an output's name stands for its inner expectation, and
// any other must be fixed by θ.
func (r *reader) outerScope() scope {
	outerNames := r.Measure.OuterNames()
	inner := map[*node]string{} // for each node, an inner variable that it depends on
	var defined []*node
	for _, name := range r.declared {
		defined = append(defined, r.symbols[name].node)
	}
	order, _ := ordered(defined)
	for _, n := range order {
		if n.op == inputLeaf && !slices.Contains(outerNames, r.variables[n.input]) {
			inner[n] = r.variables[n.input]
		}
		for _, arg := range n.args {
			if name := inner[arg]; name != "" {
				inner[n] = name
			}
		}
	}
	return func(name string) (*node, error) {
		s, declared := r.symbols[name]
		k, isOutput := r.outputIndex[name]
		_, isPredefined := predefined[name]
		switch {
		case isOutput && declared && inner[s.node] == "" && s.node != r.outputs[k].node:
			return nil, fmt.Errorf("%s is both an output and the %s on line %d; rename one", name, s.kind, s.line)
		case isOutput:
			return r.graph.input(len(r.variables) + k), nil
		case !declared && !isPredefined:
			return nil, &unknownName{name, slices.Concat(r.Outputs, r.namesOf(constantKind), outerNames)}
		case inner[s.node] == name:
			return nil, fmt.Errorf("%s is an inner variable, and f may use only outputs, constants and outer variables; add it to outer, or use it in an output", name)
		case inner[s.node] != "":
			return nil, fmt.Errorf("%s depends on the inner variable %s, and f may use only outputs, constants and outer variables; make it an output", name, inner[s.node])
		}
		return r.outputScope(name)
	}
}
