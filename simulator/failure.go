package simulator

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/nestquad/nestquad"
)

// How much of a failure an Error shows.
const (
	shownRows  = 3
	shownBytes = 2000
)

// An Error is a simulator's failure on some rows. For an output that is not a
// finite number, it matches [nestquad.ErrBadInput].
type Error struct {
	Cause   error
	Columns []string
	Inputs  [][]float64 // the rows at fault, under Columns
	Tries   int
	Stderr  string // the end of it
}

func (e *Error) Error() string {
	var text strings.Builder
	text.WriteString("the simulator failed")
	if e.Tries > 1 {
		fmt.Fprintf(&text, " %d times", e.Tries)
	}
	fmt.Fprintf(&text, ": %v", e.Cause)
	for _, inputs := range e.Inputs[:min(len(e.Inputs), shownRows)] {
		last := len(inputs) - 1
		fmt.Fprintf(&text, "\n  inputs: %s, %s = %.0f", nestquad.DescribePoint(e.Columns, inputs[:last]), e.Columns[last], inputs[last])
	}
	if more := len(e.Inputs) - shownRows; more > 0 {
		fmt.Fprintf(&text, "\n  and %d more rows", more)
	}
	if e.Stderr != "" {
		text.WriteString("\n  the end of its stderr:\n    " + strings.ReplaceAll(e.Stderr, "\n", "\n    "))
	}
	return text.String()
}

func (e *Error) Unwrap() error { return e.Cause }

type faultKind int

const (
	crashed   faultKind = iota // or timed out, or was lost: it may work another time
	misshapen                  // the reply does not answer the request
	notNumber                  // one row's output is unusable
)

// A fault is what went wrong in one try at a chunk.
type fault struct {
	kind   faultKind
	cause  error
	at     int // the row of a notNumber fault, within its chunk
	stderr string
}

// A chunk is the rows given to one start of a program.
type chunk struct {
	rows    []row
	retries int // used so far
}

func (c chunk) split(parts int) (chunks []chunk) {
	for rows := range slices.Chunk(c.rows, ceilDiv(len(c.rows), parts)) {
		chunks = append(chunks, chunk{rows: rows})
	}
	return chunks
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// retry returns what to try after c met with f, or the error that ends the run.
// A crashed chunk is split into parts until the row at fault stands alone, so
// that the error can name it and its neighbours are not lost.
func (b *batch) retry(c chunk, f *fault, parts int) ([]chunk, error) {
	switch {
	case f.kind != crashed || len(c.rows) == 1 && c.retries == b.config.Retries:
		return nil, b.failure(c, f)
	case len(c.rows) == 1:
		b.noteRetry(f.cause)
		return []chunk{{c.rows, c.retries + 1}}, nil
	}
	b.noteRetry(f.cause)
	return c.split(parts), nil
}

func (s *Simulator) noteRetry(cause error) {
	s.firstRetry.Do(func() { s.notify("the simulator failed (%v); trying those rows again", cause) })
}

func (b *batch) failure(c chunk, f *fault) *Error {
	if f.kind == notNumber {
		c.rows = c.rows[f.at:][:1]
	}
	e := &Error{Cause: f.cause, Columns: b.columns, Tries: c.retries + 1, Stderr: f.stderr}
	inputs := b.inputs(c.rows)
	for i := range c.rows {
		e.Inputs = append(e.Inputs, inputs.RawRowView(i))
	}
	return e
}

// A tail keeps the end of what is written to it.
type tail struct{ kept []byte }

func (t *tail) Write(p []byte) (int, error) {
	t.kept = append(t.kept, p[max(0, len(p)-shownBytes):]...)
	t.kept = slices.Delete(t.kept, 0, max(0, len(t.kept)-shownBytes))
	return len(p), nil
}

func (t *tail) String() string { return printable(string(t.kept)) }

// printable drops the control characters by which another program's text could command a terminal.
func printable(text string) string {
	return strings.TrimSpace(strings.Map(func(c rune) rune {
		if unicode.IsControl(c) && c != '\n' && c != '\t' {
			return -1
		}
		return c
	}, text))
}
