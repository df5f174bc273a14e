package table

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/nestquad/nestquad"
)

const (
	maxLineBytes = 16 << 20
	maxCellLines = 20 // a quote that stays open for longer was never closed
)

// A line is one record of a file.
type line struct {
	number int
	text   string
}

// A lineReader yields the lines that are not comments.
type lineReader struct {
	source   string
	scanner  *bufio.Scanner
	searched int // bytes at the start of the unfinished line that hold no line end
	number   int
	comment  line // the latest
	notUTF8  int  // the first such line, or 0
	err      error
}

func newLineReader(r io.Reader, source string) *lineReader {
	lines := &lineReader{source: source, scanner: bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))}
	lines.scanner.Buffer(nil, maxLineBytes)
	lines.scanner.Split(lines.scanLine)
	return lines
}

// scanLine is bufio.ScanLines for LF, CR, CRLF and the CRCRLF that Python's csv
// module writes on Windows.
func (r *lineReader) scanLine(data []byte, atEOF bool) (int, []byte, error) {
	from, end := r.searched, len(data)
	if lf := bytes.IndexByte(data[from:], '\n'); lf >= 0 {
		end = from + lf
	}
	text := bytes.TrimRight(data[:end], "\r")
	r.searched = 0
	if cr := bytes.IndexByte(text[from:], '\r'); cr >= 0 {
		return from + cr + 1, text[:from+cr], nil
	}
	if end < len(data) || atEOF && end > 0 {
		return min(end+1, len(data)), data[:len(text)], nil
	}
	r.searched = len(text)
	return 0, nil, nil
}

// hashCell matches a first cell that begins with # but is no comment: a
// spreadsheet's error value or a row's label.
var hashCell = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^#([\p{Lu}/0¡¿]+[!?]|\p{Lu}/\p{Lu}|NV|\d+[,;\t]|#+[,;\t])`)
})

func (r *lineReader) next() (line, bool) {
	for r.err == nil && r.scanner.Scan() {
		r.number++
		l := line{r.number, r.scanner.Text()}
		if strings.HasPrefix(l.text, "#") && !hashCell().MatchString(l.text) || strings.HasPrefix(l.text, "```") {
			r.comment = l
			continue
		}
		if r.notUTF8 == 0 && !utf8.ValidString(l.text) {
			r.notUTF8 = l.number
		}
		if opensQuote(l.text) {
			r.closeQuote(&l)
		}
		return l, r.err == nil
	}
	if err := r.scanner.Err(); errors.Is(err, bufio.ErrTooLong) {
		r.err = nestquad.BadInput("%s, line %d is longer than %d MiB, which is the limit", r.source, r.number+1, maxLineBytes>>20)
	} else if err != nil {
		r.err = fmt.Errorf("reading %s: %w", r.source, err)
	}
	return line{}, false
}

// opensQuote reports whether text ends inside a quoted cell.
func opensQuote(text string) bool {
	if strings.Count(text, `"`)%2 == 0 {
		return false
	}
	before := strings.TrimRight(text[:strings.LastIndexByte(text, '"')], " ")
	return before == "" || strings.ContainsAny(before[len(before)-1:], ",;\t")
}

func (r *lineReader) closeQuote(l *line) {
	for r.number-l.number < maxCellLines && r.scanner.Scan() {
		r.number++
		if l.text += " " + r.scanner.Text(); strings.Count(l.text, `"`)%2 == 0 {
			return
		}
	}
	r.err = nestquad.BadInput("%s, line %d: a quotation mark is never closed", r.source, l.number)
}

// A splitter cuts lines into cells without their surrounding spaces.
type splitter struct {
	separator byte
	cells     []string
	quoted    *bufio.Reader
}

// split returns the cells up to the last that is not empty. The next call overwrites them.
func (s *splitter) split(text string) []string {
	cells := s.cells[:0]
	if strings.IndexByte(text, '"') >= 0 {
		cells = s.splitQuoted(text)
	} else if s.separator == ' ' {
		cells = strings.Fields(text)
	} else {
		for end := 0; end >= 0; text = text[end+1:] {
			if end = strings.IndexByte(text, s.separator); end < 0 {
				cells = append(cells, text)
			} else {
				cells = append(cells, text[:end])
			}
		}
		s.cells = cells
	}
	width := 0
	for j, cell := range cells {
		if cells[j] = strings.TrimSpace(cell); cells[j] != "" {
			width = j + 1
		}
	}
	return cells[:width]
}

func (s *splitter) splitQuoted(text string) []string {
	if s.quoted == nil {
		s.quoted = bufio.NewReader(nil)
	}
	// encoding/csv allows no space between a closing quote and the separator.
	if separator := string(s.separator); separator != " " {
		text = strings.ReplaceAll(text, `" `+separator, `"`+separator)
	}
	s.quoted.Reset(strings.NewReader(strings.TrimRight(text, " ")))
	r := csv.NewReader(s.quoted)
	r.Comma, r.LazyQuotes, r.TrimLeadingSpace = rune(s.separator), true, s.separator != '\t'
	cells, err := r.Read()
	if err != nil {
		return []string{text}
	}
	return cells
}
