package simulator

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// askAndFill returns the lines of the sheet for n points, filled in, with its header first.
func askAndFill(t *testing.T, path string, n int) (lines []string) {
	t.Helper()
	var sheet bytes.Buffer
	if _, _, err := evaluate(t, Config{Route: ByHand{&sheet}, Journal: path}, testPoints(n)); !errors.Is(err, ErrAsked) {
		t.Fatal(err)
	}
	for i, cells := range must(csv.NewReader(&sheet).ReadAll()) {
		if i > 0 {
			cells[6], cells[7] = fmt.Sprint(3*must(strconv.ParseFloat(cells[4], 64))), cells[5]
		}
		lines = append(lines, strings.Join(cells, ","))
	}
	return lines
}

func tell(path string, replace bool, lines ...string) (Receipt, error) {
	return Tell(path, strings.NewReader(strings.Join(lines, "\r\n")), "sheet.csv", replace)
}

func withOutputs(line, outputs string) string {
	return strings.Join(strings.Split(line, ",")[:6], ",") + "," + outputs
}

func TestTellInPartsAndAnyOrder(t *testing.T) {
	path := newJournal(t)
	lines := askAndFill(t, path, 5)
	if lines[0] != "row_id,x,y,k,sum,seed,value,noise" {
		t.Fatal(lines[0])
	}
	german := strings.NewReplacer(",", ";", ".", ",")
	first := []string{"\ufeffMonday's runs", "", lines[0], lines[4], withOutputs(lines[3], ","), ",,,", lines[1], lines[0], lines[1]}
	if got, err := tell(path, false, strings.ToUpper(german.Replace(strings.Join(first, "\n")))); err != nil || got != (Receipt{2, 0, 3}) {
		t.Fatalf("got %+v, %v", got, err)
	}
	if rest := askAndFill(t, path, 5); !slices.Equal(rest, []string{lines[0], lines[2], lines[3], lines[5]}) {
		t.Fatalf("asked next for %q", rest)
	}
	lines[2], first = withOutputs(lines[2], "7,7"), []string{lines[0], lines[2]}
	if got, err := tell(path, false, lines...); err != nil || got != (Receipt{3, 2, 0}) {
		t.Fatalf("got %+v, %v", got, err)
	}
	if got, err := tell(path, true, first...); err != nil || got != (Receipt{1, 0, 0}) {
		t.Fatalf("replacing: got %+v, %v", got, err)
	}
	checkRun(t, Config{Route: ByHand{io.Discard}, Journal: path}, testPoints(5))
}

func TestBadSheetEntersNothing(t *testing.T) {
	path := newJournal(t)
	lines := askAndFill(t, path, 3)
	must(tell(path, false, lines[:2]...))
	before := must(os.ReadFile(path))
	for want, bad := range map[string]string{
		"line 3: the journal":   withOutputs("id00000000000000000000,1,1,1,1,1", "1,2"),
		`the row ""`:            ",,,,,,1,2",
		"already holds":         withOutputs(lines[1], "1,2"),
		"lines 2 and 3":         withOutputs(lines[2], "1,2"),
		`"noise": the cell is`:  withOutputs(lines[3], "1,"),
		`"#DIV/0!" is not a fi`: withOutputs(lines[3], "#DIV/0!,1"),
	} {
		_, err := tell(path, false, lines[0], lines[2], bad)
		checkError(t, err, true, want)
	}
	_, err := tell(path, false, lines[0], withOutputs(lines[2], ","))
	checkError(t, err, true, "filled in")
	_, err = tell(path, false, "value,noise", "1,2")
	checkError(t, err, true, `no column "row_id"`)
	if !slices.Equal(must(os.ReadFile(path)), before) {
		t.Error("the journal has changed")
	}
}
