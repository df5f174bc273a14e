package modelfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/unicode/norm"

	"github.com/nestquad/nestquad"
)

// maxBytes is the largest size of a model file, and half of what its aliases may expand to.
const maxBytes = 1 << 20

// A document reads YAML as written. Every scalar stays text, so y, no and 010
// mean nothing special, and each keeps its line.
type document struct{ path string }

// An entry is one key of a mapping.
type entry struct {
	name  string
	line  int
	value *yaml.Node
}

func (d document) fault(line int, format string, args ...any) error {
	return nestquad.BadInput("%s, line %d: %w", d.path, line, fmt.Errorf(format, args...))
}

func (d document) decode(text []byte) (*yaml.Node, error) {
	if len(text) > maxBytes {
		return nil, nestquad.BadInput("%s is larger than 1 MB, which is the limit for a model file", d.path)
	}
	if utf8.Valid(text) { // text pasted from a page or a word processor has no-break spaces, and may have accents as separate marks
		text = bytes.ReplaceAll(norm.NFC.Bytes(text), []byte("\u00a0"), []byte(" "))
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	var root *yaml.Node
	for {
		var next yaml.Node
		if err := decoder.Decode(&next); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, d.explain(err, string(text))
		}
		if isBlank(next.Content[0]) {
			continue
		}
		if root != nil {
			return nil, d.fault(next.Line, "a second YAML document begins here; a file holds one model")
		}
		root = next.Content[0]
	}
	if root == nil {
		return nil, nestquad.BadInput("%s is empty; a model needs variables and outputs", d.path)
	}
	budget := 2 * maxBytes // a node costs one more than its text
	return root, d.expand(root, &budget, 0)
}

func (d document) explain(err error, text string) error {
	message, hint := strings.TrimPrefix(err.Error(), "yaml: "), "check the indentation, and put quotes around an expression that holds : # { [ or begins with !"
	if e, ok := errors.AsType[*yaml.LoadError](err); ok && 0 < e.ContextMark.Line && e.ContextMark.Line < e.Mark.Line {
		message += fmt.Sprintf(", in what begins on line %d", e.ContextMark.Line)
	}
	if strings.Contains(text, "```") {
		hint = "delete the ``` lines"
	} else if strings.Contains("\n"+text, "\n\t") {
		hint = "indent with spaces, not tabs"
	} else if strings.Contains(message, "UTF-8") || strings.Contains(message, "control characters") {
		hint = "save it as UTF-8 text"
	}
	return nestquad.BadInput("%s, %s (this is not valid YAML: %s)", d.path, message, hint)
}

// expand replaces aliases with their targets, without copying them.
func (d document) expand(n *yaml.Node, budget *int, depth int) error {
	if n.Kind == yaml.AliasNode {
		line := n.Line
		*n = *n.Alias
		n.Line = line
	}
	if *budget -= 1 + len(n.Value); *budget < 0 || depth > maxDepth {
		return d.fault(n.Line, "with its aliases expanded, the file passes the limit of 2 MB or of %d levels", maxDepth)
	}
	if n.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(n.Tag, "!!") {
		return d.fault(n.Line, "YAML takes %.40q for a tag; put quotes around an expression that begins with !", n.Tag)
	}
	for _, child := range n.Content {
		if err := d.expand(child, budget, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func isBlank(n *yaml.Node) bool { return n == nil || n.Kind == yaml.ScalarNode && n.Value == "" }

// entries lists a mapping in order. what and example are for messages.
func (d document) entries(n *yaml.Node, what, example string) ([]entry, error) {
	if isBlank(n) {
		return nil, nil
	}
	if n.Kind != yaml.MappingNode {
		return nil, d.fault(n.Line, "%s must be lines such as %q, with a space after the colon", what, example)
	}
	var entries []entry
	lines := map[string]int{}
	for pair := range slices.Chunk(n.Content, 2) {
		key := pair[0]
		name := strings.TrimSpace(key.Value)
		if key.Kind != yaml.ScalarNode || name == "" {
			return nil, d.fault(key.Line, "%s has a key that is not a name; write lines such as %q", what, example)
		}
		if first, ok := lines[name]; ok {
			return nil, d.fault(key.Line, "%s has %.40q twice, here and on line %d; keep one", what, name, first)
		}
		lines[name] = key.Line
		entries = append(entries, entry{name, key.Line, pair[1]})
	}
	return entries, nil
}

// fields reads a mapping whose keys, in any letter case, are among keys.
func (d document) fields(n *yaml.Node, what, example string, keys ...string) (map[string]entry, error) {
	entries, err := d.entries(n, what, example)
	if err != nil {
		return nil, err
	}
	fields := map[string]entry{}
	for _, e := range entries {
		key := strings.ToLower(e.name)
		if !slices.Contains(keys, key) {
			return nil, d.fault(e.line, "unknown key %.40q in %s; %s", e.name, what, suggest(e.name, "keys", keys))
		}
		if first, ok := fields[key]; ok {
			return nil, d.fault(e.line, "%q repeats the key on line %d; keep one", e.name, first.line)
		}
		fields[key] = e
	}
	return fields, nil
}

// text returns an entry's scalar.
func (d document) text(e entry) (string, error) {
	if e.value.Kind != yaml.ScalarNode {
		return "", d.fault(e.line, "%.40s needs a single value, not a list or a block; check the indentation, and use round brackets", e.name)
	}
	return e.value.Value, nil
}

// names reads [a, b], or a, b without the brackets.
func (d document) names(n *yaml.Node, what string) ([]entry, error) {
	if isBlank(n) {
		return nil, nil
	}
	items := n.Content
	if n.Kind != yaml.SequenceNode {
		items = []*yaml.Node{n}
	}
	var names []entry
	for _, item := range items {
		if item.Kind != yaml.ScalarNode {
			return nil, d.fault(item.Line, "%s must be a list of names, such as [a, b]", what)
		}
		for name := range strings.SplitSeq(item.Value, ",") {
			names = append(names, entry{name: strings.TrimSpace(name), line: item.Line})
		}
	}
	return names, nil
}

// suggest names the candidate that word may have been meant for, or else lists some.
func suggest(word, plural string, candidates []string) string {
	const longestName, shown = 64, 70
	best, least := "", min(1+len(word)/3, 4)
	for _, candidate := range candidates {
		if max(len(word), len(candidate)) > longestName {
			continue
		}
		if distance := editDistance(strings.ToLower(word), strings.ToLower(candidate)); distance < least {
			best, least = candidate, distance
		}
	}
	switch {
	case best != "":
		return fmt.Sprintf("did you mean %q?", best)
	case len(candidates) == 0:
		return fmt.Sprintf("there are no %s", plural)
	case len(candidates) > shown:
		candidates = append(slices.Clone(candidates[:shown]), "…")
	}
	return fmt.Sprintf("the %s are %s", plural, strings.Join(candidates, ", "))
}

// editDistance counts insertions, deletions, substitutions and swaps of neighbours.
func editDistance(a, b string) int {
	older, old, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		older, old, row = old, row, older
		row[0] = i + 1
		for j := range len(b) {
			cost := 1
			if a[i] == b[j] {
				cost = 0
			}
			row[j+1] = min(old[j+1]+1, row[j]+1, old[j]+cost)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
