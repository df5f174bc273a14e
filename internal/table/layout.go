package table

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/nestquad/nestquad"
)

// sampleLines is how many lines are read to find the separator and the header.
const sampleLines = 64

// A layout is one reading of the top of a file.
type layout struct {
	source    string
	separator byte
	lines     []line
	rows      [][]string // the cells of lines
	header    []string
	start     int // index in lines of the first that follows the header
}

// findLayout tries each separator. It takes the first under which a line holds
// the wanted names or, failing that, the one that yields the most numbers.
func findLayout(source string, sample []line, comment line, opt Options) (*layout, error) {
	var candidates []*layout
	needed := opt.needed()
	for _, separator := range separators(sample, opt.Strict) {
		l := &layout{source: source, separator: separator, lines: sample}
		s := splitter{separator: separator}
		for i, line := range sample {
			l.rows = append(l.rows, slices.Clone(s.split(line.text)))
			row := directory{names: l.rows[i]}
			lacks := func(name string) bool { return row.matches(name) == nil }
			if len(needed) > 0 && !slices.ContainsFunc(needed, lacks) && !l.isTitle(i) {
				l.header, l.start = l.rows[i], i+1
				for _, line := range sample[i+1 : min(i+4, len(sample))] { // enough to tell row names
					l.rows = append(l.rows, slices.Clone(s.split(line.text)))
				}
				l.allowForRowNames()
				return l, nil
			}
		}
		candidates = append(candidates, l)
	}
	slices.SortStableFunc(candidates, func(a, b *layout) int { return b.values() - a.values() })
	var firstErr error
	for _, l := range candidates {
		err := l.findHeader(comment)
		if err == nil {
			return l, nil
		}
		if firstErr == nil {
			firstErr = err
		}
	}
	return nil, firstErr
}

func separators(sample []line, strict bool) []byte {
	if declared, ok := strings.CutPrefix(strings.Trim(sample[0].text, `"`), "sep="); ok && len(declared) == 1 && declared[0] < utf8.RuneSelf {
		return []byte(declared)
	}
	present := func(separator byte) bool {
		return slices.ContainsFunc(sample, func(l line) bool { return strings.IndexByte(l.text, separator) >= 0 })
	}
	found := slices.DeleteFunc([]byte("\t;,| "), func(separator byte) bool { return !present(separator) })
	if strict { // under a single name, a program's 1,5 is two cells
		return slices.Insert(slices.DeleteFunc(found, func(separator byte) bool { return separator == ',' }), 0, ',')
	}
	if !present('\t') { // an absent separator reads a single column; it loses ties only to a semicolon
		return slices.Insert(found, len(strings.TrimRight(string(found), ",| ")), '\t')
	}
	return found
}

// isTitle reports whether line i, though it holds the wanted names, is prose.
func (l *layout) isTitle(i int) bool {
	for _, next := range l.lines[i+1:] {
		if cells := cellsOf(next.text, l.separator); len(cells) > 0 {
			return l.separator == ' ' && !slices.ContainsFunc(cells, isValue)
		}
	}
	return false
}

func (l *layout) values() (n int) {
	for _, row := range l.rows {
		for _, cell := range row {
			if isValue(cell) {
				n++
			}
		}
	}
	return n
}

// numericColumns lists the columns that hold values in most of the lower rows that hold any.
func (l *layout) numericColumns() []int {
	rows := slices.DeleteFunc(slices.Clone(l.rows), func(row []string) bool { return !slices.ContainsFunc(row, isValue) })
	rows = rows[len(rows)/2:]
	var counts, columns []int
	for _, row := range rows {
		counts = append(counts, make([]int, max(0, len(row)-len(counts)))...)
		for j, cell := range row {
			if isValue(cell) {
				counts[j]++
			}
		}
	}
	for j, count := range counts {
		if 2*count > len(rows) {
			columns = append(columns, j)
		}
	}
	return columns
}

// findHeader takes the last row of names above the first full row of numbers.
func (l *layout) findHeader(comment line) error {
	numeric := l.numericColumns()
	first := slices.IndexFunc(l.rows, func(row []string) bool {
		return len(numeric) > 0 && !slices.ContainsFunc(numeric, func(j int) bool { return j >= len(row) || !isValue(row[j]) })
	})
	if first < 0 {
		return nestquad.BadInput("%s has no row of numbers near its top; it needs a row of column names, then rows of numbers", l.source)
	}
	// names reports whether a row has a name for each numeric column but, perhaps, the row names.
	names := func(row []string, mayBeNumbers bool) bool {
		if l.hasRowNames(len(row), first) {
			row = slices.Concat([]string{""}, row)
		}
		return len(row) > 0 && !slices.ContainsFunc(numeric, func(j int) bool {
			return j >= len(row) || row[j] == "" && j > 0 || !mayBeNumbers && isValue(row[j])
		})
	}
	at := first - 1
	for at >= 0 && !names(l.rows[at], false) {
		at--
	}
	// NumPy writes its header as a comment.
	commented := cellsOf(strings.TrimPrefix(comment.text, "#"), l.separator)
	switch {
	case at < 0 && first > 0 && names(l.rows[first-1], true):
		l.header, l.start = l.rows[first-1], first
	case at < 0 && comment.number > 0 && comment.number+1 == l.lines[first].number && names(commented, false):
		l.header, l.start = commented, first
	case at < 0:
		return nestquad.BadInput("%s, line %d: no row above these numbers names all %d columns; add a header", l.source, l.lines[first].number, len(l.rows[first]))
	case at > 0 && names(l.rows[at-1], false) && !slices.Equal(l.rows[at-1], l.rows[at]) && !strings.HasPrefix(l.lines[at-1].text, "sep="):
		if slices.ContainsFunc(l.rows[at], func(cell string) bool { return strings.IndexAny(cell+"(", "([") > 0 }) {
			return nestquad.BadInput("%s: lines %d and %d both hold text for every column; keep one row of names directly above the numbers",
				l.source, l.lines[at-1].number, l.lines[at].number)
		}
		l.header, l.start = l.rows[at-1], at+1 // past a row of (units)
	default:
		l.header, l.start = l.rows[at], at+1
	}
	if at >= 0 && len(l.header) == 1 && l.separator != ',' && isCommaList(l.lines[at].text) {
		return nestquad.BadInput("%s, line %d: the header and the rows below it have different numbers of cells", l.source, l.lines[at].number)
	}
	l.allowForRowNames()
	return nil
}

// isCommaList tells a,b from the single name Cost, total. Rows under the former
// must not pass for one column with decimal commas.
func isCommaList(text string) bool {
	return len(cellsOf(text, ',')) > 1 && !strings.Contains(text, ", ")
}

func cellsOf(text string, separator byte) []string {
	return (&splitter{separator: separator}).split(text)
}

// hasRowNames reports whether the rows from index first begin with a label that
// has no cell in a header of this width, as R's write.table leaves them.
func (l *layout) hasRowNames(width, first int) bool {
	if first >= len(l.rows) || len(l.rows[first]) != width+1 {
		return false
	}
	if strings.HasPrefix(l.lines[first].text, `"`) && !strings.HasSuffix(l.lines[first].text, `"`) {
		return true
	}
	for i, row := range l.rows[first:] {
		if len(row) > 0 && (len(row) != width+1 || row[0] != strconv.Itoa(i+1)) {
			return false
		}
	}
	return width > 1 && len(l.rows) > first+1 || l.separator == ' '
}

func (l *layout) allowForRowNames() {
	if l.hasRowNames(len(l.header), l.start) {
		l.header = slices.Concat([]string{""}, l.header)
	}
}

// isText reports whether column j holds words or dates, as opposed to numbers,
// missing numbers, or numbers in a form that cannot be read.
func (l *layout) isText(j int) bool {
	text := false
	for _, row := range l.rows[l.start:] {
		if j >= len(row) || row[j] == "" {
			continue
		}
		first, _ := utf8.DecodeRuneInString(row[j])
		date := strings.Count(row[j], "-") >= 2 || strings.Count(row[j], "/") == 2 || strings.Contains(row[j], ":")
		if isValue(row[j]) || !unicode.IsLetter(first) && !date {
			return false
		}
		text = true
	}
	return text
}
