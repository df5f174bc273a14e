package table

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/nestquad/nestquad"
)

// SplitNames splits a list such as `rr[1,2], Status Quo, "Cost, total"` at the
// commas that are outside brackets and double quotes.
func SplitNames(list string) []string {
	var names []string
	start, depth, quoted := 0, 0, false
	add := func(end int) {
		if name := strings.Trim(strings.TrimSpace(list[start:end]), `"`); name != "" {
			names = append(names, name)
		}
		start = end + 1
	}
	for i, c := range list {
		switch {
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '[' || c == '(':
			depth++
		case c == ']' || c == ')':
			depth = max(depth-1, 0)
		case c == ',' && depth == 0:
			add(i)
		}
	}
	add(len(list))
	return names
}

// likenesses are the ways in which two names may be equal, strictest first.
var likenesses = [...]func(string) string{strings.TrimSpace, strings.ToLower, fold}

// A directory finds columns by name.
type directory struct {
	names  []string
	places [len(likenesses)]map[string][]int // each made when it is first needed
}

// matches lists the columns that equal name under the strictest likeness by which any does.
func (d *directory) matches(name string) []int {
	for k, key := range likenesses {
		if d.places[k] == nil {
			d.places[k] = map[string][]int{}
			for j, candidate := range d.names {
				spelling := key(candidate)
				d.places[k][spelling] = append(d.places[k][spelling], j)
			}
		}
		if found := d.places[k][key(name)]; found != nil {
			return found
		}
	}
	return nil
}

// find returns the one column for each of wanted. Messages call the table source.
func (d *directory) find(source string, wanted ...string) (columns []int, err error) {
	for _, name := range wanted {
		found := d.matches(name)
		if found == nil {
			return nil, nestquad.BadInput("%s has no column %q; its columns are %s", source, name, listNames(d.names, name))
		} else if len(found) > 1 {
			return nil, nestquad.BadInput("%s: %q could be column %d (%q) or column %d (%q); give each its own name, and spell it exactly",
				source, name, found[0]+1, d.names[found[0]], found[1]+1, d.names[found[1]])
		}
		columns = append(columns, found[0])
	}
	return columns, nil
}

func fold(name string) string {
	return strings.Map(func(c rune) rune {
		if unicode.IsSpace(c) || c == '_' {
			return -1
		}
		return unicode.ToLower(c)
	}, norm.NFC.String(name))
}

// listNames lists some names, first those that begin as near does.
func listNames(names []string, near string) string {
	const shown = 20
	if len(names) <= shown {
		return fmt.Sprintf("%.60q", names)
	}
	shared := func(name string) (n int) {
		for a, b := fold(name), fold(near); n < min(len(a), len(b)) && a[n] == b[n]; {
			n++
		}
		return n
	}
	names = slices.Clone(names)
	slices.SortStableFunc(names, func(a, b string) int { return shared(b) - shared(a) })
	return fmt.Sprintf("%.60q and %d more", names[:shown], len(names)-shown)
}
