// Package journal keeps a simulator's evaluations in an append-only file that
// survives a kill at any moment. docs/simulators.md describes the format.
package journal

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
)

const (
	signature = "nestquad journal "
	firstLine = signature + "1\n"
)

// An ID names one evaluation: a point and a seed, for one model and simulator.
type ID [10]byte

// idPrefix keeps spreadsheets from taking an ID for a number.
const idPrefix = "id"

func (id ID) String() string { return idPrefix + hex.EncodeToString(id[:]) }

// MarshalText implements encoding.TextMarshaler.
func (id ID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler. It ignores letter case.
func (id *ID) UnmarshalText(text []byte) error {
	digits, ok := bytes.CutPrefix(bytes.ToLower(text), []byte(idPrefix))
	if !ok || len(digits) != hex.EncodedLen(len(id)) {
		return fmt.Errorf("%q is not a row id", text)
	}
	_, err := hex.Decode(id[:], digits)
	return err
}

// A Header says whose evaluations a journal holds.
type Header struct {
	Simulator string   `json:"simulator"`
	Variables []string `json:"variables"`
	Constants []string `json:"constants"` // "name = value", sorted
	Outputs   []string `json:"outputs"`
	Model     string   `json:"model"` // a digest of the rest of the model's definition
}

// difference says how the journal with header h departs from want, or is empty.
func (h Header) difference(want Header) string {
	list := func(names []string) string { return "[" + strings.Join(names, ", ") + "]" }
	switch {
	case !slices.Equal(h.Variables, want.Variables):
		return fmt.Sprintf("another model, with the variables %s", list(h.Variables))
	case !slices.Equal(h.Outputs, want.Outputs):
		return fmt.Sprintf("another model, with the outputs %s", list(h.Outputs))
	case !slices.Equal(h.Constants, want.Constants):
		return fmt.Sprintf("other constants, %s and not %s", list(h.Constants), list(want.Constants))
	case h.Model != want.Model:
		return "another model, whose distributions or derived values differ"
	case h.Simulator != want.Simulator:
		return fmt.Sprintf("another simulator, %q and not %q", h.Simulator, want.Simulator)
	}
	return ""
}

// A Plan lists rows that are about to be evaluated.
type Plan struct {
	IDs    []ID `json:"ids"`
	Inputs CSV  `json:"inputs"`
}

// CSV is what a simulator reads, kept for people and other programs. A replay computes it afresh.
type CSV string

// UnmarshalJSON skips the text.
func (*CSV) UnmarshalJSON([]byte) error { return nil }

// Results are the outputs of finished rows.
type Results struct {
	IDs     []ID        `json:"ids"`
	Outputs [][]float64 `json:"outputs"`
}

// An Array is a Slurm job array: its job name, and the rows of each task.
type Array struct {
	Name  string `json:"name"`
	Tasks [][]ID `json:"tasks"`
}

// A record is one line of the file. Exactly one field is set.
type record struct {
	Header  *Header  `json:"header,omitempty"`
	Plan    *Plan    `json:"plan,omitempty"`
	Results *Results `json:"results,omitempty"`
	Array   *Array   `json:"array,omitempty"`
}

func checksum(body []byte) []byte { return fmt.Appendf(nil, "%08x", crc32.ChecksumIEEE(body)) }

// encode relies on encoding/json writing the shortest digits that restore a
// float64 exactly, and refusing NaN and the infinities.
func (r record) encode() ([]byte, error) {
	const prefix = "00000000 "
	line := bytes.NewBufferString(prefix)
	if err := json.NewEncoder(line).Encode(r); err != nil {
		return nil, err
	}
	copy(line.Bytes(), checksum(line.Bytes()[len(prefix):line.Len()-1]))
	return line.Bytes(), nil
}

// decode reports false for a damaged line.
func decode(line []byte) (r record, ok bool) {
	sum, body, _ := bytes.Cut(bytes.TrimSuffix(line, []byte("\n")), []byte(" "))
	ok = bytes.Equal(sum, checksum(body)) && json.Unmarshal(body, &r) == nil
	return r, ok
}
