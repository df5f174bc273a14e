package simulator

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/internal/table"
	"github.com/nestquad/nestquad/simulator/internal/journal"
)

const idColumn = "row_id"

// ErrAsked ends a run that has written rows for a person to evaluate.
var ErrAsked = errors.New("the run is waiting for results")

// ByHand is the route through a person. At the first batch that the journal
// cannot answer, it writes the missing rows to Sheet as CSV, with an id and
// empty output columns, and ends the run with [ErrAsked]. After [Tell], the
// same run gets further.
type ByHand struct{ Sheet io.Writer }

func (ByHand) name() string { return "by hand" }

func (h ByHand) connect(_ context.Context, c *Config) (runner, error) {
	if c.Journal == "" || h.Sheet == nil {
		return nil, nestquad.BadInput("a run by hand needs a sheet to write to, and a journal to keep the results between batches")
	}
	if slices.Contains(slices.Concat(c.Model.columns(), c.Model.Outputs), idColumn) {
		return nil, nestquad.BadInput("rows are identified by the column %q, so the model cannot use that name; choose another", idColumn)
	}
	return h, nil
}

func (h ByHand) run(ctx context.Context, b *batch) error {
	if err := b.planAll(ctx); err != nil {
		return err
	}
	header := slices.Concat([]string{idColumn}, b.columns, b.config.Model.Outputs)
	var sheet bytes.Buffer // an interrupted run hands out no part of it
	w, cells := table.NewWriter(&sheet, header...), make([]any, len(header))
	for one := range slices.Chunk(b.rows, 1) {
		if err := ctx.Err(); err != nil {
			return err
		}
		cells[0] = one[0].id
		for k, v := range b.inputs(one).RawRowView(0) {
			cells[1+k] = v
		}
		w.Row(cells...)
	}
	if err := w.Flush(); err != nil {
		return err
	}
	_, err := sheet.WriteTo(h.Sheet)
	return cmp.Or(err, ErrAsked)
}

// A Receipt says what Tell did.
type Receipt struct {
	Recorded int `json:"recorded"` // rows whose outputs are new or replaced
	Repeated int `json:"repeated"` // rows that the journal already held, with the same outputs
	Waiting  int `json:"waiting"`  // rows that have been asked for and still lack outputs
}

// Tell enters results into the journal of a run by hand. They are a table, as a
// spreadsheet saves it, with the row ids and the outputs in any order; rows whose
// outputs are all empty are left for later. A row that contradicts the journal
// is an error, unless replace is set. After an error, nothing has been entered.
// Messages call the table source.
func Tell(journalPath string, results io.Reader, source string, replace bool) (receipt Receipt, err error) {
	j, err := journal.OpenExisting(journalPath)
	if err != nil {
		return Receipt{}, err
	}
	defer func() { err = errors.Join(err, j.Close()) }()
	if j.Header.Simulator != (ByHand{}).name() {
		return Receipt{}, nestquad.BadInput("the journal %s belongs to the simulator %q, not to a run by hand", journalPath, j.Header.Simulator)
	}
	t, err := table.Read(results, source, table.Options{Columns: j.Header.Outputs, Key: idColumn})
	if err != nil {
		return Receipt{}, err
	}
	var news journal.Results
	firstRow := map[journal.ID]int{}
	for i, key := range t.Keys {
		var id journal.ID
		if id.UnmarshalText([]byte(key.Text)) != nil || !j.Knows(id) {
			return Receipt{}, nestquad.BadInput("%s, line %d: the journal %s never asked for the row %.40q; keep the column %s as it was written",
				source, key.Line, journalPath, key.Text, idColumn)
		}
		outputs, known := t.Data.RawRowView(i), j.Outputs(id)
		if first, ok := firstRow[id]; ok {
			if !slices.Equal(outputs, t.Data.RawRowView(first)) {
				return Receipt{}, nestquad.BadInput("%s: lines %d and %d give different outputs for the row %s", source, t.Keys[first].Line, key.Line, id)
			}
			continue
		}
		firstRow[id] = i
		switch {
		case slices.Equal(outputs, known):
			receipt.Repeated++
		case known != nil && !replace:
			return Receipt{}, nestquad.BadInput("%s, line %d: the row %s has %v, but the journal already holds %v; remove the row, or correct the journal with --replace",
				source, key.Line, id, outputs, known)
		default:
			news.IDs, news.Outputs = append(news.IDs, id), append(news.Outputs, outputs)
		}
	}
	if receipt.Recorded = len(news.IDs); receipt.Recorded > 0 {
		err = j.AddResults(news)
	}
	_, receipt.Waiting = j.Count()
	return receipt, err
}
