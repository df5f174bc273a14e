package table

import (
	"io"
	"slices"

	"github.com/nestquad/nestquad"
)

// A Key is the text that identifies a row, and the line that it stands on.
type Key struct {
	Text string
	Line int
}

// ReadKeyed reads a form that a person fills in: the named columns, and the key
// of each row. It leaves out the rows in which all those columns are still empty.
func ReadKeyed(from io.Reader, source, key string, columns []string) (*Table, []Key, error) {
	r := reader{opt: Options{Columns: slices.Concat(columns, []string{key})}, lines: newLineReader(from, source)}
	r.Source = source
	sample, comment, err := r.sample()
	if err != nil {
		return nil, nil, err
	}
	layout, err := findLayout(source, sample, comment, r.opt)
	if err != nil {
		return nil, nil, err
	}
	found, err := findAll(source, layout.header, r.opt.Columns)
	if err != nil {
		return nil, nil, err
	}
	r.header, r.separator, r.Names, r.columns = layout.header, layout.separator, columns, found[:len(columns)]

	var keys []Key
	lines := sample[layout.start:]
	for l, ok := r.lines.next(); ok && len(lines) <= MaxRows; l, ok = r.lines.next() {
		lines = append(lines, l)
	}
	if len(lines) > MaxRows {
		return nil, nil, tooManyRows(source)
	}
	for _, l := range lines {
		cells := append(r.split(l.text), make([]string, len(r.header))...)
		if !slices.ContainsFunc(r.columns, func(j int) bool { return cells[j] != "" }) {
			continue
		}
		keys = append(keys, Key{cells[found[len(columns)]], l.number})
		if err := r.addRow(l); err != nil {
			return nil, nil, err
		}
		keys = keys[:r.rows] // a repeated header is no row
	}
	if r.lines.err == nil && r.rows == 0 {
		return nil, nil, nestquad.BadInput("%s has no row in which %q are filled in", source, columns)
	}
	t, err := r.finish()
	return t, keys, err
}
