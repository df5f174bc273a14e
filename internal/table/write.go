package table

import (
	"bufio"
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"unicode"

	"gonum.org/v1/gonum/mat"
)

// A Writer writes CSV in which numbers keep every digit and text cannot become
// a spreadsheet's formula. Flush reports any error.
type Writer struct {
	csv    *csv.Writer
	record []string
	to     *bufio.Writer // under csv
}

// NewWriter returns a Writer that has written the header.
func NewWriter(w io.Writer, header ...string) *Writer {
	to := bufio.NewWriter(w)
	t := &Writer{csv: csv.NewWriter(to), to: to}
	for _, name := range header {
		t.record = append(t.record, inert(name))
	}
	t.endRow()
	return t
}

// Row writes one row. A float64 or an integer is a number, nil is an empty
// cell, and anything else is text.
func (w *Writer) Row(cells ...any) {
	for _, cell := range cells {
		text := ""
		switch v := cell.(type) {
		case nil:
		case float64:
			text = string(appendNumber(nil, v))
		case int, int64, uint64:
			text = fmt.Sprint(v)
		default:
			text = inert(fmt.Sprint(v))
		}
		w.record = append(w.record, text)
	}
	w.endRow()
}

// Matrix writes the rows of m. Numbers need no quotes, so they bypass the CSV writer.
func (w *Writer) Matrix(m *mat.Dense) {
	w.csv.Flush()
	var line []byte
	for i := range m.RawMatrix().Rows {
		line = line[:0]
		for _, v := range m.RawRowView(i) {
			line = append(appendNumber(line, v), ',')
		}
		line[len(line)-1] = '\n'
		_, _ = w.to.Write(line) // the error stays for Flush
	}
}

// Flush writes what is buffered, and returns the first error of any write.
func (w *Writer) Flush() error {
	w.csv.Flush()
	return w.to.Flush()
}

func (w *Writer) endRow() {
	_ = w.csv.Write(w.record) // the error stays for Flush
	w.record = w.record[:0]
}

// appendNumber writes whole numbers without an exponent, so that seeds and counts read as integers.
func appendNumber(text []byte, v float64) []byte {
	if v == math.Trunc(v) && math.Abs(v) <= 1<<53 {
		return strconv.AppendInt(text, int64(v), 10)
	}
	return strconv.AppendFloat(text, v, 'g', -1, 64)
}

// inert puts an apostrophe before text that a spreadsheet would evaluate, and blanks the characters that a terminal would obey.
func inert(text string) string {
	text = strings.Join(strings.FieldsFunc(text, unicode.IsControl), " ")
	if strings.IndexAny(strings.TrimSpace(text), "=+-@") == 0 {
		return "'" + text
	}
	return text
}
