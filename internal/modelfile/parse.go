package modelfile

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v4"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/voi"
)

// A reader builds a Model from the sections of a file, in the order of their dependence.
type reader struct {
	*Model
	document
	graph       *graph
	sections    map[string]entry
	definitions map[kind][]entry
	spec        measure.Spec
	outputIndex map[string]int
}

// Parse is Load for a file's text. Messages call it path.
func Parse(path string, text []byte, set ...string) (*Model, error) {
	r := &reader{
		Model: &Model{Path: path, symbols: map[string]symbol{}}, document: document{path},
		graph: newGraph(len(text) / 4), definitions: map[kind][]entry{}, outputIndex: map[string]int{},
	}
	root, err := r.decode(text)
	if err != nil {
		return nil, err
	}
	r.sections, err = r.fields(root, "a model file", "variables: …",
		"constants", "variables", "correlation", "outer", "let", "outputs", "f", "options", "study")
	if err != nil {
		return nil, err
	}
	for _, read := range []func() error{
		r.declare, func() error { return r.readConstants(set) }, r.readVariables, r.readCorrelation, r.readOuter, r.buildMeasure,
		r.readLets, r.readOutputs, r.readF, r.readOptions, r.readStudy,
	} {
		if err := read(); err != nil {
			return nil, err
		}
	}
	return r.Model, nil
}

func groupMembers(key string) []string {
	names := strings.Split(key, ",")
	for i := range names {
		names[i] = strings.TrimSpace(names[i])
	}
	return names
}

// declare records every name before any is defined, so that a message can tell
// a name that comes too late from one that does not exist.
func (r *reader) declare() error {
	for _, section := range []struct {
		kind         kind
		key, example string
	}{{constantKind, "constants", "rate: 0.035"}, {variableKind, "variables", "x: normal(0, 1)"}, {letKind, "let", "y: 2*x"}} {
		entries, err := r.entries(r.sections[section.key].value, section.key, section.example)
		if err != nil {
			return err
		}
		r.definitions[section.kind] = entries
		for _, e := range entries {
			names := []string{e.name}
			if section.kind == variableKind {
				names = groupMembers(e.name)
				if r.variables = append(r.variables, names...); len(r.variables) > measure.MaxVariables {
					return r.fault(e.line, "there are more than %d variables, which is the limit", measure.MaxVariables)
				}
			}
			for _, name := range names {
				if err := r.checkName(name, e.line); err != nil {
					return err
				}
				if first, taken := r.symbols[name]; taken {
					return r.fault(e.line, "%s is already the %s on line %d; rename one", name, first.kind, first.line)
				}
				r.symbols[name], r.declared = symbol{kind: section.kind, line: e.line}, append(r.declared, name)
			}
		}
	}
	if len(r.variables) == 0 {
		return nestquad.BadInput("%s has no variables; add \"variables:\", and under it indented lines such as \"x: normal(0, 1)\"", r.path)
	}
	return nil
}

func (r *reader) checkName(name string, line int) error {
	switch {
	case isKeyword(name):
		return r.fault(line, "%q is a keyword; choose another name", name)
	case name != "" && nameLength(name) == len(name):
		return nil
	case strings.HasSuffix(name, ")") || name != "" && name[0] <= '9':
		return r.fault(line, "%.40q is not a name; between { and }, a comma ends a value, so use decimal points and put quotes around an expression with commas", name)
	}
	return r.fault(line, "%.40q is not a name; a name has letters, digits, _ and ., and begins with a letter", name)
}

func (r *reader) define(name string, n *node) {
	s := r.symbols[name]
	s.node = n
	r.symbols[name] = s
}

// expression compiles an entry's value.
func (r *reader) expression(e entry, scope scope) (*node, error) {
	text, err := r.text(e)
	if err != nil {
		return nil, err
	}
	n, err := r.graph.expression(text, scope)
	if err != nil {
		return nil, r.fault(e.line, "%.40s: %w", e.name, err)
	}
	return n, nil
}

func (r *reader) readConstants(set []string) error {
	overrides := map[string]*node{}
	for _, assignment := range set {
		name, text, ok := strings.Cut(assignment, "=")
		if name = strings.TrimSpace(name); !ok {
			return nestquad.BadInput("--set %s: write name=value, with a decimal point in the value", assignment)
		}
		if r.symbols[name].kind != constantKind {
			return nestquad.BadInput("--set %s: %s has no constant %q; %s", assignment, r.path, name, suggest(name, "constants", r.namesOf(constantKind)))
		}
		n, err := r.graph.expression(text, (&Model{}).scope())
		if err != nil || math.IsNaN(n.value()) {
			return nestquad.BadInput("--set %s: %q is not a number", assignment, text)
		}
		overrides[name] = n
	}
	for _, e := range r.definitions[constantKind] {
		n, err := r.expression(e, r.scope(constantKind))
		if err != nil {
			return err
		}
		if override, ok := overrides[e.name]; ok {
			n = override
		}
		if math.IsNaN(n.value()) {
			return r.fault(e.line, "%s: %.60q is NaN; a constant must be a number", e.name, e.value.Value)
		}
		r.define(e.name, n)
	}
	return nil
}

// draw reads law(arguments), and checks the law's name and the number of arguments.
func (r *reader) draw(e entry, scope scope) (draw, error) {
	text, err := r.text(e)
	if err != nil {
		return draw{}, err
	}
	law, args, err := r.graph.call(text, scope)
	if law = strings.ToLower(law); err == nil {
		_, err = measure.Named(law, make([]measure.Param, len(args))...)
	}
	if err != nil {
		return draw{}, r.fault(e.line, "%.40s: %w", e.name, err)
	}
	return draw{e.name, law, e.line, args}, nil
}

func (r *reader) readVariables() error {
	index := 0
	for _, e := range r.definitions[variableKind] {
		d, err := r.draw(e, r.scope(constantKind, variableKind))
		if err != nil {
			return err
		}
		names := groupMembers(e.name)
		if len(names) > 1 && d.law != "dirichlet" {
			return r.fault(e.line, "%.40s: only dirichlet takes a group of names; give each %s variable its own line", e.name, d.law)
		}
		distribution, err := r.distribution(d, 0)
		if err != nil {
			return err
		}
		r.spec.Variables = append(r.spec.Variables, measure.Var(strings.Join(names, ", "), distribution))
		r.declaration, r.arguments = append(r.declaration, fmt.Sprint(names, d.law)), append(r.arguments, d.args...)
		for _, name := range names {
			r.define(name, r.graph.input(index))
			index++
		}
	}
	return nil
}

func (r *reader) checkVariable(what, name string, line int) error {
	switch s, ok := r.symbols[name]; {
	case !ok:
		return r.fault(line, "%s names %.40q, which is not a variable; %s", what, name, suggest(name, "variables", r.variables))
	case s.kind != variableKind:
		return r.fault(line, "%s names %q, which is a %s; it takes only random variables", what, name, s.kind)
	}
	return nil
}

func (r *reader) readCorrelation() error {
	section := r.sections["correlation"].value
	if isBlank(section) {
		return nil
	}
	rows := section.Content
	if section.Kind != yaml.SequenceNode || len(rows) > 0 && rows[0].Kind == yaml.ScalarNode {
		rows = []*yaml.Node{section}
	}
	var pairs []string
	for _, row := range rows {
		if row.Kind != yaml.SequenceNode || len(row.Content) != 3 {
			return r.fault(row.Line, "each row of correlation is two variables and a number with a decimal point, such as \"- [a, b, 0.6]\"")
		}
		a, b := row.Content[0].Value, row.Content[1].Value
		for _, name := range []string{a, b} {
			if err := r.checkVariable("correlation", name, row.Line); err != nil {
				return err
			}
		}
		rho, err := r.expression(entry{"correlation", row.Line, row.Content[2]}, r.scope(constantKind))
		if err != nil {
			return err
		}
		if a == b || !(math.Abs(rho.value()) < 1) {
			return r.fault(row.Line, "correlation [%s, %s, %v] needs two different variables and a value strictly between -1 and 1", a, b, rho.value())
		}
		r.spec.Correlations = append(r.spec.Correlations, measure.Correlation{A: a, B: b, Rho: rho.value()})
		pairs = append(pairs, fmt.Sprintln(min(a, b), max(a, b), rho.value()))
	}
	slices.Sort(pairs)
	r.declaration = append(r.declaration, pairs...)
	return nil
}

func (r *reader) readOuter() error {
	names, err := r.names(r.sections["outer"].value, "outer")
	if err != nil {
		return err
	}
	for _, e := range names {
		if err := r.checkVariable("outer", e.name, e.line); err != nil {
			return err
		}
		r.spec.Outer = append(r.spec.Outer, e.name)
	}
	return nil
}

func (r *reader) buildMeasure() (err error) {
	var inVariable *measure.VariableError
	switch r.Measure, err = measure.New(r.spec); {
	case err == nil:
		return nil
	case errors.As(err, &inVariable):
		return r.Locate(err)
	case errors.Is(err, measure.ErrCorrelation):
		return r.fault(r.sections["correlation"].line, "%w", err)
	}
	return r.fault(r.sections["outer"].line, "%w", err)
}

func (r *reader) readLets() error {
	for _, e := range r.definitions[letKind] {
		n, err := r.expression(e, r.scope(constantKind, variableKind, letKind))
		if err != nil {
			return err
		}
		r.define(e.name, n)
	}
	return nil
}

func (r *reader) readOutputs() error {
	section := r.sections["outputs"].value
	if isBlank(section) || section.Kind != yaml.ScalarNode && len(section.Content) == 0 {
		return nestquad.BadInput("%s has no outputs; add \"outputs:\", and under it indented lines such as \"loss: 2*x\", or list a simulator's as \"outputs: [loss]\"", r.path)
	}
	simulated := section.Kind != yaml.MappingNode
	entries, err := r.entries(section, "outputs", "loss: 2*x")
	if simulated {
		entries, err = r.names(section, "outputs, unless it has lines such as \"loss: 2*x\" with no dashes,")
	}
	if err != nil {
		return err
	}
	var roots []*node
	for _, e := range entries {
		if simulated && strings.ContainsAny(e.name, "=+*/^(") {
			return r.fault(e.line, "an output needs a name and a colon before its expression; under \"outputs:\", write indented lines such as \"loss: 2*x\"")
		}
		if err := r.checkName(e.name, e.line); err != nil {
			return err
		}
		if _, taken := r.outputIndex[e.name]; taken {
			return r.fault(e.line, "outputs has %q twice; keep one", e.name)
		}
		output := symbol{kind: outputKind, line: e.line}
		if !simulated {
			if output.node, err = r.expression(e, r.outputScope); err != nil {
				return err
			}
		}
		r.outputIndex[e.name] = len(r.Outputs)
		r.Outputs, r.outputs, roots = append(r.Outputs, e.name), append(r.outputs, output), append(roots, output.node)
	}
	if !simulated {
		r.G = integrand{r.Model, sync.OnceValue(func() *program { return compile(roots...) })}
	} else if s, taken := r.symbols["seed"]; taken {
		return r.fault(s.line, "a simulator is sent a column called seed, for its own randomness; rename this %s", s.kind)
	}
	return nil
}

func (r *reader) readF() error {
	e, ok := r.sections["f"]
	if !ok {
		return nil
	}
	n, err := r.expression(e, r.outerScope())
	if err != nil {
		return err
	}
	f := outer{compile(n), make([]int, len(r.variables))}
	for k, name := range r.spec.Outer {
		f.thetaColumn[r.symbols[name].node.input] = k
	}
	r.F = f
	return nil
}

func (r *reader) readOptions() error {
	const example = "{cost: c1, effect: e1}"
	entries, err := r.entries(r.sections["options"].value, "options", "standard: "+example)
	if err != nil {
		return err
	}
	for _, e := range entries {
		fields, err := r.fields(e.value, fmt.Sprintf("option %.40q", e.name), "cost: c1", "cost", "effect")
		if err != nil {
			return err
		}
		var indexes [2]int
		for i, key := range []string{"cost", "effect"} {
			field, ok := fields[key]
			if !ok {
				return r.fault(e.line, "option %.40q has no %s; write it as %s", e.name, key, example)
			}
			name := field.value.Value
			if indexes[i], ok = r.outputIndex[name]; !ok {
				return r.fault(field.line, "the %s of option %.40q is %.40q, which is not an output; %s", key, e.name, name, suggest(name, "outputs", r.Outputs))
			}
		}
		r.Options = append(r.Options, voi.Option{Name: e.name, Cost: indexes[0], Effect: indexes[1]})
	}
	return nil
}

func (r *reader) readStudy() error {
	entries, err := r.entries(r.sections["study"].value, "study", "events: binomial(size, p)")
	if err != nil {
		return err
	}
	for _, e := range entries {
		if err := r.checkName(e.name, e.line); err != nil {
			return err
		}
		datum, err := r.draw(e, r.studyScope)
		if err != nil {
			return err
		}
		r.study = append(r.study, datum)
	}
	return nil
}
