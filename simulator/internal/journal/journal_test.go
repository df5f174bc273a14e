package journal

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/nestquad/nestquad"
)

var header = Header{Simulator: "./model", Variables: []string{"x"}, Outputs: []string{"y"}}

type fataler interface{ Fatal(...any) }

// extend opens a journal, records values under the ids first, first+1 and so on, and closes it.
func extend(t fataler, path string, first int, values ...float64) *Journal {
	j, err := Open(path, header)
	if err != nil {
		t.Fatal(err)
	}
	for i, v := range values {
		err = errors.Join(err, j.write(record{Results: &Results{[]ID{{byte(first + i)}}, [][]float64{{v}}}}))
	}
	if err := errors.Join(err, j.release()); err != nil {
		t.Fatal(err)
	}
	return j
}

func contents(t fataler, path string) []byte {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func fill(t fataler, path string, text []byte) {
	if err := os.WriteFile(path, text, 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestOutputsSurviveBitForBit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "j")
	rapid.Check(t, func(t *rapid.T) {
		values := append(rapid.SliceOfN(rapid.Float64(), 0, 20).Draw(t, "values"), math.Copysign(0, -1), 5e-324, math.MaxFloat64)
		fill(t, path, nil)
		extend(t, path, 0, values...)
		j := extend(t, path, 0)
		for i, v := range values {
			if got := j.Outputs(ID{byte(i)}); len(got) != 1 || math.Float64bits(got[0]) != math.Float64bits(v) {
				t.Fatalf("%v came back as %v", v, got)
			}
		}
	})
}

func TestNonFiniteOutputIsNeverRecorded(t *testing.T) {
	j := InMemory(header)
	if err := j.AddResults(Results{[]ID{{}}, [][]float64{{math.NaN()}}}); err == nil || j.Knows(ID{}) {
		t.Errorf("got %v", err)
	}
}

func TestCutAtEveryByte(t *testing.T) {
	path := filepath.Join(t.TempDir(), "j")
	extend(t, path, 0, 10, 11)
	whole := contents(t, path)
	for size := range len(whole) + 1 {
		fill(t, path, whole[:size])
		extend(t, path, 9, 19)
		j := extend(t, path, 0)
		want := 1 + max(0, bytes.Count(whole[:size], []byte("\n"))-2)
		if done, _ := j.Count(); done != want || j.Damaged > 0 || j.Outputs(ID{9})[0] != 19 {
			t.Fatalf("cut at %d: %d rows and %d damaged records, want %d rows", size, done, j.Damaged, want)
		}
	}
}

func TestDamagedRecordCostsOnlyItself(t *testing.T) {
	path := filepath.Join(t.TempDir(), "j")
	extend(t, path, 0, 10, 11, 12)
	fill(t, path, bytes.Replace(contents(t, path), []byte("[[11]]"), []byte("[[71]]"), 1))
	if j := extend(t, path, 0); j.Damaged != 1 || j.Outputs(ID{1}) != nil || j.Outputs(ID{2})[0] != 12 {
		t.Errorf("got %+v", j)
	}
}

func TestOtherFilesAreLeftAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "j")
	for text, want := range map[string]string{
		"variables:\n":                    "not a nestquad journal",
		"x":                               "not a nestquad journal",
		"nestquad journal 2\n":            "version",
		firstLine + "00000000 {}\nmore\n": "line 2",
	} {
		fill(t, path, []byte(text))
		if _, err := Open(path, header); !errors.Is(err, nestquad.ErrBadInput) || !strings.Contains(err.Error(), want) || string(contents(t, path)) != text {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestJournalInUseIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "j")
	j, err := Open(path, header)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := OpenExisting(path); !errors.Is(err, nestquad.ErrBadInput) || !strings.Contains(err.Error(), "in use") {
		t.Errorf("got %v", err)
	}
	if err := j.Close(); err != nil {
		t.Fatal(err)
	}
	extend(t, path, 0)
}

func Example() {
	j := InMemory(header)
	err := j.AddResults(Results{IDs: []ID{{1}}, Outputs: [][]float64{{2.5}}})
	fmt.Println(j.Outputs(ID{1}), j.Knows(ID{2}), err)
	// Output: [2.5] false <nil>
}
