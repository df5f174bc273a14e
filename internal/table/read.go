package table

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
)

// Options say what the caller needs from a table. The zero value reads every
// column but row names and text.
type Options struct {
	// Columns, if set, are the columns to read, in this order and under these
	// names. They are found as Table.Index finds them; others may hold anything.
	Columns []string
	// Strict is for a program's reply, whose rows answer a request in order: an
	// empty row that data follow is a *CellError, and is not skipped. The caller
	// checks the number of rows.
	Strict bool
}

// ReadFile reads the table at path.
func ReadFile(path string, opt Options) (*Table, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, nestquad.BadInput("%w", err)
	}
	defer file.Close() //nolint:errcheck // only read
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return nil, nestquad.BadInput("%s is a folder; name a CSV file", path)
	}
	r := reader{opt: opt, lines: newLineReader(file, path)}
	if info.Mode().IsRegular() && info.Size() > 2*MaxRows {
		// Counting is cheap: it refuses too long a file at once, and sizes the matrix.
		rows := countRows(newLineReader(io.NewSectionReader(file, 0, info.Size()), path))
		if rows > MaxRows+sampleLines {
			return nil, tooManyRows(path)
		}
		r.capacity = func(columns int) int { return min(rows*columns, int(info.Size()/2)) }
	}
	return r.read()
}

// Read reads a table from r. Messages call it source.
func Read(r io.Reader, source string, opt Options) (*Table, error) {
	return (&reader{opt: opt, lines: newLineReader(r, source)}).read()
}

func countRows(lines *lineReader) (rows int) {
	for rows <= MaxRows+sampleLines && lines.scanner.Scan() {
		if text := lines.scanner.Bytes(); len(text) > 0 && text[0] != '#' {
			rows++
		}
	}
	return rows
}

func tooManyRows(source string) error {
	return nestquad.BadInput("%s has more than %d rows, which is the limit", source, MaxRows)
}

type reader struct {
	opt      Options
	lines    *lineReader
	capacity func(columns int) int // optional

	Table
	splitter
	header   []string
	columns  []int // of the header, to read
	unnamed  []int // of the header, which must stay empty
	data     []float64
	rows     int
	emptyRow int // a line, since the last row, that Strict does not allow before data
	marks    decimalMarks
}

func (r *reader) read() (*Table, error) {
	r.Source = r.lines.source
	sample, comment, err := r.sample()
	if err != nil {
		return nil, err
	}
	layout, err := findLayout(r.Source, sample, comment, r.opt)
	if err != nil {
		return nil, err
	}
	r.header, r.separator = layout.header, layout.separator
	if err := r.chooseColumns(layout); err != nil {
		return nil, err
	}
	if r.capacity != nil {
		r.data = make([]float64, 0, r.capacity(len(r.columns)))
	}
	for _, l := range sample[layout.start:] {
		if err := r.addRow(l); err != nil {
			return nil, err
		}
	}
	for l, ok := r.lines.next(); ok; l, ok = r.lines.next() {
		if err := r.addRow(l); err != nil {
			return nil, err
		}
	}
	return r.finish()
}

// sample returns the first lines, and the comment directly above them.
func (r *reader) sample() (sample []line, comment line, err error) {
	for filled := 0; filled < sampleLines && len(sample) < 100*sampleLines; {
		l, ok := r.lines.next()
		if !ok {
			break
		}
		if strings.HasPrefix(l.text, "PK\x03\x04") || strings.IndexByte(l.text, 0) >= 0 {
			return nil, line{}, nestquad.BadInput("%s is not a text file; save it as CSV (UTF-8)", r.Source)
		}
		if strings.Trim(l.text, " ,;\t") != "" {
			if filled++; filled == 1 {
				comment = r.lines.comment
			}
		}
		if filled > 0 {
			sample = append(sample, l)
		}
	}
	if r.lines.err == nil && len(sample) == 0 {
		return nil, line{}, nestquad.BadInput("%s is empty; it needs a row of column names, then rows of numbers", r.Source)
	}
	return sample, comment, r.lines.err
}

func (r *reader) chooseColumns(l *layout) (err error) {
	if len(r.opt.Columns) > 0 {
		r.Names = slices.Clone(r.opt.Columns)
		r.columns, err = findAll(r.Source, r.header, r.Names)
		return err
	}
	for j, name := range r.header {
		switch {
		case j == 0 && (name == "" || name == "Unnamed: 0"): // row names, from R or pandas
		case l.isText(j):
			r.Notes = append(r.Notes, fmt.Sprintf("%s: column %q holds text and is left out", r.Source, name))
		case name == "":
			r.unnamed = append(r.unnamed, j)
		default:
			r.columns, r.Names = append(r.columns, j), append(r.Names, name)
		}
	}
	if len(r.columns) == 0 {
		return nestquad.BadInput("%s has no named column of numbers", r.Source)
	}
	return nil
}

func (r *reader) addRow(l line) error {
	cells := r.split(l.text)
	if len(cells) == 0 {
		if r.opt.Strict && r.emptyRow == 0 && (len(r.header) == 1 || strings.TrimSpace(l.text) != "") {
			r.emptyRow = l.number
		}
		return nil
	}
	if r.emptyRow != 0 {
		return r.cellError(r.emptyRow, 0, "")
	}
	if slices.Equal(cells, r.header) && !isValue(cells[len(cells)-1]) { // files joined end to end
		return nil
	}
	if err := r.checkShape(l.number, cells); err != nil {
		return err
	}
	for k, j := range r.columns {
		cell := ""
		if j < len(cells) {
			cell = cells[j]
		}
		n, ok := parseNumber(cell)
		if !ok {
			return r.cellError(l.number, k, cell)
		}
		if use := r.marks.use(n.mark); n.ambiguous {
			if use.ambiguous = append(use.ambiguous, len(r.data)); use.doubt == nil {
				use.doubt = r.cellError(l.number, k, cell)
			}
		} else if use.proof == nil && n.mark != 0 {
			use.proof = r.cellError(l.number, k, cell)
		}
		r.data = append(r.data, n.value)
	}
	r.rows++
	return nil
}

func (r *reader) checkShape(line int, cells []string) error {
	if r.rows == MaxRows {
		return tooManyRows(r.Source)
	}
	if len(cells) > len(r.header) {
		return nestquad.BadInput("%s, line %d (row %d) has %d cells but the header has %d; name every column, and quote any cell that holds %q",
			r.Source, line, r.rows+1, len(cells), len(r.header), r.separator)
	}
	for _, j := range r.unnamed {
		if j < len(cells) && cells[j] != "" {
			return nestquad.BadInput("%s, line %d: column %d holds %.40q but has no name in the header", r.Source, line, j+1, cells[j])
		}
	}
	if label := cells[0]; !r.opt.Strict && label != "" && label[0] > '9' && slices.Contains(summaryLabels, strings.ToLower(label)) {
		return nestquad.BadInput("%s, line %d: the row %q is a summary, not a simulation; delete it", r.Source, line, label)
	}
	return nil
}

var summaryLabels = []string{"total", "sum", "mean", "average", "median", "sd"}

func (r *reader) cellError(line, column int, cell string) *CellError {
	reason := "is not a number"
	if cell == "" {
		reason = "is empty; every row needs a number here"
	} else if isValue(cell) {
		reason = "is not a finite number; every row needs one here"
	}
	return &CellError{r.Source, line, r.rows + 1, r.Names[column], cell, reason}
}

func (r *reader) finish() (*Table, error) {
	if r.lines.err != nil {
		return nil, r.lines.err
	}
	if r.rows == 0 {
		return nil, nestquad.BadInput("%s has a header but no rows", r.Source)
	}
	if err := r.marks.settle(r.data, r.separator); err != nil {
		return nil, err
	}
	t := r.Table
	t.Data = mat.NewDense(r.rows, len(r.columns), r.data)
	if len(r.opt.Columns) == 0 {
		t.dropRowNumbers()
		t.renameRepeats()
	}
	return &t, nil
}

// dropRowNumbers leaves out a first column that counts the rows, from 0 or 1,
// which would otherwise pass for a parameter or an option.
func (t *Table) dropRowNumbers() {
	const beyondChance = 20 // rows
	named := slices.Contains([]string{"id", "row", "run", "sim", "simulation", "iter", "iteration", "index", "#", "...1"}, fold(t.Names[0]))
	first := t.Data.At(0, 0)
	if len(t.Names) == 1 || first != 0 && first != 1 || !named && t.Rows() < beyondChance {
		return
	}
	for i := range t.Rows() {
		if t.Data.At(i, 0) != first+float64(i) {
			return
		}
	}
	t.Notes = append(t.Notes, fmt.Sprintf("%s: column %q numbers the rows and is left out", t.Source, t.Names[0]))
	rest := make([]int, len(t.Names)-1)
	for k := range rest {
		rest[k] = k + 1
	}
	t.Names, t.Data = t.Names[1:], t.gather(rest)
}

// renameRepeats numbers the columns that share a name: a.1, a.2. The first
// keeps the bare name only if all hold the same values, so that it is not ambiguous.
func (t *Table) renameRepeats() {
	places := map[string][]int{}
	for j, name := range t.Names {
		places[name] = append(places[name], j)
	}
	noted := false
	for j, name := range slices.Clone(t.Names) {
		group := places[name]
		if len(group) < 2 || group[0] != j {
			continue
		}
		if first := t.Column(j); !slices.ContainsFunc(group[1:], func(k int) bool { return !slices.Equal(first, t.Column(k)) }) {
			group = group[1:]
		}
		suffix := 0
		for _, k := range group {
			for taken := true; taken; _, taken = places[t.Names[k]] {
				suffix++
				t.Names[k] = fmt.Sprintf("%s.%d", name, suffix)
			}
		}
		if !noted {
			t.Notes, noted = append(t.Notes, fmt.Sprintf("%s: columns that share a name are numbered, as in %q", t.Source, t.Names[group[0]])), true
		}
	}
}
