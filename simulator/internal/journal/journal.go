package journal

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
)

// A Journal is an open, locked journal file and an index of what it holds. It
// is safe for concurrent use.
type Journal struct {
	Header  Header
	Damaged int // the number of records that failed their checksum

	file   *os.File // nil for a journal in memory
	unlock func() error

	mu      sync.Mutex
	offsets map[ID]int // into outputs, or planned
	outputs []float64
	done    int
	arrays  []Array
	tornAt  int64 // where a torn last record starts, or 0
	failure error // a failed write may have torn a record, so nothing may follow it
}

const planned = -1

// InMemory returns a journal with no file.
func InMemory(header Header) *Journal { return &Journal{Header: header, offsets: map[ID]int{}} }

// Outputs returns the recorded outputs of a row, or nil.
func (j *Journal) Outputs(id ID) []float64 {
	j.mu.Lock()
	defer j.mu.Unlock()
	if offset, ok := j.offsets[id]; ok && offset != planned {
		return j.outputs[offset:][:len(j.Header.Outputs)]
	}
	return nil
}

// Knows reports whether a row has been planned or evaluated.
func (j *Journal) Knows(id ID) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	_, ok := j.offsets[id]
	return ok
}

// Count returns how many rows have outputs, and how many are only planned.
func (j *Journal) Count() (done, waiting int) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.done, len(j.offsets) - j.done
}

// Arrays returns every job array that has been recorded.
func (j *Journal) Arrays() []Array {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Clone(j.arrays)
}

// AddPlan records p. It reaches the disk with the next record of another kind, or on Close.
func (j *Journal) AddPlan(p Plan) error { return j.write(record{Plan: &p}) }

// AddResults records r, and returns when it is on the disk.
func (j *Journal) AddResults(r Results) error { return j.commit(record{Results: &r}) }

// AddArray records a, and returns when it is on the disk.
func (j *Journal) AddArray(a Array) error { return j.commit(record{Array: &a}) }

func (j *Journal) commit(r record) error {
	if err := j.write(r); err != nil || j.file == nil {
		return err
	}
	return cannotWrite(j.file.Sync()) // outside the lock, so that workers share a flush
}

func (j *Journal) write(r record) error {
	line, err := r.encode()
	if err != nil {
		return err
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.file != nil && j.failure == nil {
		j.failure = cannotWrite(j.appendLine(line))
	}
	if j.failure == nil {
		j.index(r)
	}
	return j.failure
}

func (j *Journal) appendLine(line []byte) error {
	if j.tornAt > 0 {
		if err := j.cutAt(j.tornAt); err != nil {
			return err
		}
		j.tornAt = 0
	}
	_, err := j.file.Write(line)
	return err
}

func cannotWrite(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot add to the journal: %w", err)
}

func (j *Journal) index(r record) {
	switch {
	case r.Plan != nil:
		for _, id := range r.Plan.IDs {
			if _, ok := j.offsets[id]; !ok {
				j.offsets[id] = planned
			}
		}
	case r.Results != nil:
		for i, id := range r.Results.IDs {
			if offset, ok := j.offsets[id]; !ok || offset == planned {
				j.done++
			}
			j.offsets[id] = len(j.outputs)
			j.outputs = append(j.outputs, r.Results.Outputs[i]...)
		}
	case r.Array != nil:
		j.arrays = append(j.arrays, *r.Array)
	}
}

// Close flushes the file and releases it to other runs.
func (j *Journal) Close() error {
	if j.file == nil {
		return nil
	}
	return errors.Join(cannotWrite(j.file.Sync()), j.release())
}

func (j *Journal) release() error { return errors.Join(j.file.Close(), j.unlock()) }
