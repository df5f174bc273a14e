// Package table reads tables of numbers as people, R, Stan and spreadsheets
// save them, and writes CSV. Every error in a table matches
// nestquad.ErrBadInput and names the place.
package table

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
)

// maxRows is the most rows that a table may have.
const maxRows = 5_000_000

// A Table is a matrix of finite numbers with at least one row, and a distinct
// name for each column.
type Table struct {
	Source string // the file's name, for messages
	Names  []string
	Data   *mat.Dense
	// Notes says which columns were left out or renamed. Show them as warnings.
	Notes []string
	Keys  []Key // for each row, if Options.Key names a column

	faults []error // for each column, the first cell that Options.Lenient let pass
}

// A Key is the text that identifies a row, and the line that it stands on.
type Key struct {
	Text string
	Line int
}

// Rows is the number of rows.
func (t *Table) Rows() int { return t.Data.RawMatrix().Rows }

func (t *Table) column(j int) []float64 { return mat.Col(nil, j, t.Data) }

// Index finds a column by its exact name or, failing that, by the only name
// that differs from it in letter case, spaces, underscores or the encoding of accents.
func (t *Table) Index(name string) (int, error) { return find(t.Source, t.Names, name) }

// Select returns a copy of the named columns, of which there is at least one.
func (t *Table) Select(names ...string) (*mat.Dense, error) {
	columns, err := findAll(t.Source, t.Names, names)
	if err != nil {
		return nil, err
	}
	for _, j := range columns {
		if t.faults[j] != nil {
			return nil, t.faults[j]
		}
	}
	return t.gather(columns), nil
}

func (t *Table) gather(columns []int) *mat.Dense {
	dst := mat.NewDense(t.Rows(), len(columns), nil)
	for i := range t.Rows() {
		from, to := t.Data.RawRowView(i), dst.RawRowView(i)
		for k, j := range columns {
			to[k] = from[j]
		}
	}
	return dst
}

// SameRows refuses tables whose numbers of rows differ.
func SameRows(tables ...*Table) error {
	for _, t := range tables {
		if first := tables[0]; t.Rows() != first.Rows() {
			return nestquad.BadInput("%s has %d rows but %s has %d; each needs one row for each simulation, in the same order",
				first.Source, first.Rows(), t.Source, t.Rows())
		}
	}
	return nil
}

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

func findAll(source string, have, wanted []string) ([]int, error) {
	columns := make([]int, len(wanted))
	for k, name := range wanted {
		var err error
		if columns[k], err = find(source, have, name); err != nil {
			return nil, err
		}
	}
	return columns, nil
}

func find(source string, names []string, name string) (int, error) {
	switch found := matches(names, name); len(found) {
	case 0:
		return 0, nestquad.BadInput("%s has no column %q; its columns are %s", source, name, listNames(names, name))
	case 1:
		return found[0], nil
	default:
		return 0, nestquad.BadInput("%s: %q could be column %d (%q) or column %d (%q); give each its own name, and spell it exactly",
			source, name, found[0]+1, names[found[0]], found[1]+1, names[found[1]])
	}
}

// matches lists the names that equal name under the strictest comparison by which any does.
func matches(names []string, name string) (found []int) {
	for _, key := range []func(string) string{strings.TrimSpace, strings.ToLower, fold} {
		want := key(name)
		for j, candidate := range names {
			if key(candidate) == want {
				found = append(found, j)
			}
		}
		if found != nil {
			break
		}
	}
	return found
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

// A CellError is a cell that holds no finite number. It matches nestquad.ErrBadInput.
type CellError struct {
	Source string
	Line   int // in the file, from 1
	Row    int // among the rows of data, from 1
	Column string
	Text   string
	Reason string // completes a sentence that begins with the cell's text
}

func (e *CellError) Error() string {
	what := fmt.Sprintf("%.40q", e.Text)
	if e.Text == "" {
		what = "the cell"
	}
	return fmt.Sprintf("%s, line %d (row %d), column %q: %s %s", e.Source, e.Line, e.Row, e.Column, what, e.Reason)
}

// Is reports whether target is nestquad.ErrBadInput.
func (*CellError) Is(target error) bool { return target == nestquad.ErrBadInput }
