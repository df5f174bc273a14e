package simulator

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/internal/table"
	"github.com/nestquad/nestquad/simulator/internal/journal"
)

// planRows bounds the length of a plan's line in the journal.
const planRows = 1024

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

// prepare computes the derived values and enters new rows in the journal.
func (b *batch) prepare(ctx context.Context) (err error) {
	if derive := b.config.Model.Derive; derive != nil {
		if b.derived, err = derive(b.points); err != nil {
			return err
		}
	}
	unplanned := slices.DeleteFunc(slices.Clone(b.rows), func(r row) bool { return b.journal.Knows(r.id) })
	for rows := range slices.Chunk(unplanned, planRows) {
		if err := ctx.Err(); err != nil {
			return err
		}
		plan := journal.Plan{IDs: idsOf(rows)}
		for _, r := range rows {
			plan.Seeds, plan.Points = append(plan.Seeds, r.seed), append(plan.Points, b.points.RawRowView(r.index))
		}
		if err := b.journal.AddPlan(plan); err != nil {
			return err
		}
	}
	return nil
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

// request returns the CSV that a program reads.
func (b *batch) request(rows []row) *bytes.Buffer {
	var text bytes.Buffer
	w := table.NewWriter(&text, b.columns...)
	w.Matrix(b.inputs(rows))
	_ = w.Flush() // a buffer takes everything
	return &text
}

// readReply returns the outputs in the CSV that a program wrote for n rows.
func (s *Simulator) readReply(reply io.Reader, n int) (*mat.Dense, *fault) {
	t, err := table.Read(reply, "its output", table.Options{Columns: s.config.Model.Outputs, Strict: true})
	if cell, ok := errors.AsType[*table.CellError](err); ok && cell.Row <= n {
		return nil, &fault{kind: notNumber, cause: err, at: cell.Row - 1}
	}
	if err != nil {
		return nil, &fault{kind: misshapen, cause: errors.New(err.Error())} // the program's failure, not bad input
	}
	if t.Rows() != n {
		return nil, &fault{kind: misshapen, cause: fmt.Errorf("it must write one row for each row read, but read %d and wrote %d", n, t.Rows())}
	}
	return t.Data, nil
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
