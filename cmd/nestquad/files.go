package main

import (
	"errors"
	"os"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/internal/table"
)

// readTable reads the table at path, and passes on its notes.
func (a *app) readTable(path string, options table.Options) (*table.Table, error) {
	t, err := table.ReadFile(path, options)
	if err == nil {
		a.caution(t.Notes...)
	}
	return t, err
}

// writeNew writes a file whole or not at all. One that exists is an fs.ErrExist.
func writeNew(path string, text []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nestquad.BadInput("%w", err)
	}
	_, err = file.Write(text)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
