package simulator

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/internal/table"
	"github.com/nestquad/nestquad/simulator/internal/journal"
)

// A row is one evaluation.
type row struct {
	index int // in its batch's points
	seed  int32
	id    journal.ID
}

func idsOf(rows []row) []journal.ID {
	ids := make([]journal.ID, len(rows))
	for i, r := range rows {
		ids[i] = r.id
	}
	return ids
}

// A batch is the work of one call to Evaluate.
type batch struct {
	*Simulator
	points  *mat.Dense
	derived *mat.Dense // nil if the model derives nothing
	rows    []row      // those that lack outputs
}

func (b *batch) dropRecorded() {
	b.rows = slices.DeleteFunc(b.rows, func(r row) bool { return b.journal.Outputs(r.id) != nil })
}

// inputs returns the values of the model's columns for rows.
func (b *batch) inputs(rows []row) *mat.Dense {
	values := make([]float64, 0, len(rows)*len(b.columns))
	for _, r := range rows {
		values = append(values, b.points.RawRowView(r.index)...)
		for _, c := range b.config.Model.Constants {
			values = append(values, c.Value)
		}
		if b.derived != nil {
			values = append(values, b.derived.RawRowView(r.index)...)
		}
		values = append(values, float64(r.seed))
	}
	return mat.NewDense(len(rows), len(b.columns), values)
}

// request returns the CSV that a program reads, and enters it in the journal if any row is new there.
func (b *batch) request(rows []row) (string, error) {
	const widestNumber = 25
	var text strings.Builder
	text.Grow(widestNumber * len(rows) * len(b.columns))
	w := table.NewWriter(&text, b.columns...)
	w.Matrix(b.inputs(rows))
	_ = w.Flush() // a Builder takes everything
	if !slices.ContainsFunc(rows, func(r row) bool { return !b.journal.Knows(r.id) }) {
		return text.String(), nil
	}
	return text.String(), b.journal.AddPlan(journal.Plan{IDs: idsOf(rows), Inputs: journal.CSV(text.String())})
}

// planAll enters the rows in the journal, for a route that makes no request of them.
func (b *batch) planAll(ctx context.Context) error {
	const rowsInALine = 1024
	for rows := range slices.Chunk(b.rows, rowsInALine) {
		if err := ctx.Err(); err != nil {
			return err
		}
		if _, err := b.request(rows); err != nil {
			return err
		}
	}
	return nil
}

// readReply returns the outputs in the CSV that a program wrote for n rows, which are nil if only their number is known.
func (s *Simulator) readReply(reply io.Reader, n int, rows []row) (*mat.Dense, *fault) {
	const shown = 120
	text := bufio.NewReader(reply)
	peeked, _ := text.Peek(shown) // Read meets any error again
	start := string(peeked)
	t, err := table.Read(text, "its output", table.Options{Columns: s.config.Model.Outputs, Strict: true, Key: seedColumn})
	if cell, ok := errors.AsType[*table.CellError](err); ok && cell.Row <= n {
		return nil, &fault{kind: notNumber, cause: err, at: cell.Row - 1}
	}
	switch {
	case err != nil:
		err = fmt.Errorf("%s\n  the start of its output: %q", err.Error(), start) // the program's failure, not bad input
	case t.Rows() != n:
		err = fmt.Errorf("it must write one row for each row read, but read %d and wrote %d", n, t.Rows())
	case reordered(rows, t.Keys):
		err = errors.New("its column of seeds shows that it wrote the rows in another order than it read them; keep their order")
	default:
		return t.Data, nil
	}
	return nil, &fault{kind: misshapen, cause: err}
}

// reordered reports whether a program has echoed the seeds of rows in another
// order, as after a sort or a join. Seeds that it has rounded or replaced prove nothing.
func reordered(rows []row, echoed []table.Key) bool {
	if len(rows) != len(echoed) {
		return false
	}
	sent, back := make([]float64, len(rows)), make([]float64, len(rows))
	for i, r := range rows {
		sent[i] = float64(r.seed)
		back[i], _ = strconv.ParseFloat(echoed[i].Text, 64) // 0 is no seed
	}
	return !slices.Equal(sent, back) && slices.Equal(slices.Sorted(slices.Values(sent)), slices.Sorted(slices.Values(back)))
}

// record makes finite outputs durable.
func (s *Simulator) record(ids []journal.ID, outputs *mat.Dense) error {
	results := journal.Results{IDs: ids, Outputs: make([][]float64, len(ids))}
	for i := range ids {
		results.Outputs[i] = outputs.RawRowView(i)
	}
	if err := s.journal.AddResults(results); err != nil {
		return err
	}
	s.count(Totals{Evaluated: len(ids)})
	return nil
}
