package table

import (
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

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
	// Key, with Columns, names a column whose text goes to Table.Keys. A Strict
	// table may lack it. Any other is a form that a person fills in: it must have
	// the key, and its rows in which all the Columns are still empty are left out.
	Key string
	// Lenient is for a caller that reads Table.Data only through Select. A cell
	// that holds no finite number is then an error only if its column is selected.
	Lenient bool
}

func (o Options) isForm() bool { return o.Key != "" && !o.Strict }

// needed lists the names that the header must hold.
func (o Options) needed() []string {
	if o.isForm() {
		return slices.Concat(o.Columns, []string{o.Key})
	}
	return o.Columns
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
	if info.Mode().IsRegular() && info.Size() > 2*maxRows {
		// Counting is cheap: it refuses too long a file at once, and sizes the matrix.
		rows := countRows(newLineReader(io.NewSectionReader(file, 0, info.Size()), path))
		if rows > maxRows+sampleLines {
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
	for rows <= maxRows+sampleLines && lines.scanner.Scan() {
		if text := lines.scanner.Bytes(); len(text) > 0 && text[0] != '#' {
			rows++
		}
	}
	return rows
}

func tooManyRows(source string) error {
	return nestquad.BadInput("%s has more than %d rows, which is the limit", source, maxRows)
}

type reader struct {
	opt      Options
	lines    *lineReader
	capacity func(columns int) int // optional

	Table
	splitter
	header   []string
	columns  []int // of the header, to read
	key      int   // of the header, or -1
	unnamed  []int // of the header, which must stay empty
	data     []float64
	rows     int
	emptyRow int // a line, since the last row, that Strict does not allow before data
	marks    decimalMarks
}

func (r *reader) read() (*Table, error) {
	t, err := r.readRows()
	return t, r.blameEncoding(err)
}

// blameEncoding adds what may be the cause of err. Where another encoding does no harm, as in a title, it is no fault.
func (r *reader) blameEncoding(err error) error {
	if err == nil || r.lines.notUTF8 == 0 {
		return err
	}
	return fmt.Errorf(`%w; line %d is not UTF-8 text, so save the file as "CSV UTF-8"`, err, r.lines.notUTF8)
}

func (r *reader) readRows() (*Table, error) {
	r.Source, r.key = r.lines.source, -1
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
	if r.faults = make([]error, len(r.columns)); r.capacity != nil {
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
			r.lines.notUTF8 = 0 // this message says it all
			return nil, line{}, nestquad.BadInput(`%s is a workbook, or other data that is not UTF-8 text; save it as "CSV UTF-8"`, r.Source)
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

func (r *reader) chooseColumns(l *layout) error {
	if len(r.opt.Columns) > 0 {
		header := directory{names: r.header}
		found, err := header.find(r.Source, r.opt.needed()...)
		if err != nil {
			return err
		}
		r.Names, r.columns = slices.Clone(r.opt.Columns), found[:len(r.opt.Columns)]
		if keys := header.matches(r.opt.Key); r.opt.Key != "" && len(keys) == 1 {
			r.key = keys[0]
		}
		return nil
	}
	for j, name := range r.header {
		switch {
		case j == 0 && (name == "" || name == "Unnamed: 0"): // row names, from R or pandas
		case l.isText(j):
			r.Notes = append(r.Notes, fmt.Sprintf("%s: column %q holds text and is left out", r.Source, name))
		case name == "":
			r.unnamed = append(r.unnamed, j)
		case !utf8.ValidString(name):
			return nestquad.BadInput("%s: the name of column %d, %.40q, cannot be read", r.Source, j+1, name)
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
	if r.opt.isForm() && !slices.ContainsFunc(r.columns, func(j int) bool { return cellAt(cells, j) != "" }) {
		return nil
	}
	if err := r.checkShape(l.number, cells); err != nil {
		return err
	}
	if r.key >= 0 {
		r.Keys = append(r.Keys, Key{strings.Clone(cellAt(cells, r.key)), l.number})
	}
	for k, j := range r.columns {
		cell := cellAt(cells, j)
		n, ok := parseNumber(cell)
		switch {
		case ok:
		case !r.opt.Lenient:
			return r.cellError(l.number, k, cell)
		default:
			if n = (number{value: math.NaN()}); r.faults[k] == nil {
				r.faults[k] = r.blameEncoding(r.cellError(l.number, k, cell))
			}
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

func cellAt(cells []string, j int) string {
	if j < len(cells) {
		return cells[j]
	}
	return ""
}

func (r *reader) checkShape(line int, cells []string) error {
	if r.rows == maxRows {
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
	if r.rows == 0 && r.opt.isForm() {
		return nil, nestquad.BadInput("%s has no row in which %q are filled in", r.Source, r.Names)
	} else if r.rows == 0 {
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
	t.directory.names = t.Names
	return &t, nil
}
