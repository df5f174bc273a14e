package simulator

import (
	"bytes"
	"context"
	"errors"
	"path/filepath"
	"testing"

	"gonum.org/v1/gonum/mat"
)

func TestAnInterruptedRunByHandPlansAndAsksNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var sheet bytes.Buffer
	s, err := Open(ctx, Config{
		Model: Model{Variables: []string{"x"}, Outputs: []string{"y"}}, Route: ByHand{Sheet: &sheet},
		Journal: filepath.Join(t.TempDir(), "j"), Progress: func(Totals) { cancel() },
	})
	if err != nil {
		t.Fatal(err)
	}
	err = s.Evaluate(ctx, mat.NewDense(5, 1, nil), mat.NewDense(5, 1, nil))
	if _, waiting := s.journal.Count(); !errors.Is(err, context.Canceled) || waiting > 0 || sheet.Len() > 0 {
		t.Errorf("got %v, with %d rows planned and the sheet %q", err, waiting, &sheet)
	}
	if err := s.Close(); err != nil {
		t.Error(err)
	}
}
