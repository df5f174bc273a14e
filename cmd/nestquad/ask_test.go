package main

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/nestquad/nestquad/simulator"
)

// fillHalf returns a sheet for simulatedModel, reversed, with every other row filled in.
func fillHalf(t *testing.T, sheet string) string {
	lines := strings.Split(strings.TrimSpace(sheet), "\n")
	for i := 1; i < len(lines); i += 2 {
		cells := strings.Split(lines[i], ",")
		mean, _ := strconv.ParseFloat(cells[4], 64)
		seed, _ := strconv.ParseFloat(cells[5], 64)
		lines[i] += fmt.Sprint(noisyOutput(mean, seed))
	}
	slices.Reverse(lines[1:])
	return tempFile(t, "sheet.csv", strings.Join(lines, "\r\n"))
}

func TestAskAndTellReachTheSimulatorsAnswer(t *testing.T) {
	inScratch(t, "y^2")
	ask := []string{"--seed", "3", "ask", "model.yaml", "--budget", "64", "--journal", "hand"}
	for got := invoke(t, ask...); strings.HasPrefix(got.stdout, "row_id,a,n,k,mean,seed,y\n"); got = invoke(t, ask...) {
		rows := strings.Count(got.stdout, "\n") - 1
		receipt := invokeJSON[simulator.Receipt](t, "tell", fillHalf(t, got.stdout), "--journal", "hand")[0]
		if got.status != 0 || receipt != (simulator.Receipt{Recorded: (rows + 1) / 2, Waiting: rows / 2}) {
			t.Fatalf("%+v led to %+v", got, receipt)
		}
	}
	want := estimateOf(t, runArgs("--simulator", noisyProgram, "--seed", "3")...)
	if got := estimateOf(t, append([]string{"ask"}, runArgs("--journal", "hand", "--seed", "3")...)...); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAskAndTellRefusals(t *testing.T) {
	inScratch(t, "y")
	ask := []string{"ask", "model.yaml", "--budget", "64", "--journal", "hand", "--sheet", "batch.csv"}
	if got := invoke(t, ask...); got.status != 0 || got.stdout != "" {
		t.Fatalf("got %+v", got)
	}
	wantRefusal(t, "batch.csv exists", ask...)
	wantRefusal(t, "needs --journal", ask[:4]...)
	wantRefusal(t, "cannot be used with ask", append(ask, "--simulator", "true")...)
	wantRefusal(t, "unknown flag", append(ask, "--bogus")...)
	wantRefusal(t, "takes no model", "ask", "version")
	wantRefusal(t, "filled in", "tell", "batch.csv", "--journal", "hand")
	wantRefusal(t, "cannot open the journal", "tell", "batch.csv", "--journal", "absent")

	sheet, _ := os.ReadFile("batch.csv")
	invoke(t, "ask", "model.yaml", "--budget", "64", "--journal", "other", "--set", "k=3")
	wantRefusal(t, "never asked for", "tell", fillHalf(t, string(sheet)), "--journal", "other")
}
