// Package table reads tables of numbers as people, R, Stan and spreadsheets
// save them, and writes CSV. Every error in a table matches
// nestquad.ErrBadInput and names the place.
package table

import (
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
)

// maxRows is the most rows that a table may have.
const maxRows = 5_000_000

// A Table is a matrix of finite numbers with at least one row, and a distinct
// name for each column. It is not safe for concurrent use.
type Table struct {
	Source string // the file's name, for messages
	Names  []string
	Data   *mat.Dense
	// Notes says which columns were left out or renamed. Show them as warnings.
	Notes []string
	Keys  []Key // for each row, if Options.Key names a column

	directory directory
	faults    []error // for each column, the first cell that Options.Lenient let pass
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
func (t *Table) Index(name string) (int, error) {
	columns, err := t.directory.find(t.Source, name)
	if err != nil {
		return 0, err
	}
	return columns[0], nil
}

// Has reports whether Index would find name.
func (t *Table) Has(name string) bool { return len(t.directory.matches(name)) == 1 }

// Select returns a copy of the named columns, of which there is at least one.
func (t *Table) Select(names ...string) (*mat.Dense, error) {
	columns, err := t.directory.find(t.Source, names...)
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
