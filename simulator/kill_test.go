package simulator

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"
)

const runVariable = "NESTQUAD_TEST_RUN"

// An order describes a run for another process to make.
type order struct {
	Command           Command
	OnSlurm           bool
	Journal           string
	Jobs, Chunk, Rows int
}

// TestSeparateRun is the process that other tests kill.
func TestSeparateRun(t *testing.T) {
	o := order{Command: program(""), Rows: 1}
	if text, ok := os.LookupEnv(runVariable); ok {
		if err := json.Unmarshal([]byte(text), &o); err != nil {
			t.Fatal(err)
		}
	}
	config := Config{Route: o.Command, Journal: o.Journal, Jobs: o.Jobs, Chunk: o.Chunk}
	if o.OnSlurm {
		config.Route = Slurm{Command: o.Command}
	}
	checkRun(t, config, testPoints(o.Rows))
}

type separateRun struct{ *exec.Cmd }

// prepareRun returns a process that runs config after the shell commands in setup.
func prepareRun(config Config, rows int, setup string) separateRun {
	o := order{Command: Command(config.Route.name()), Journal: config.Journal, Jobs: config.Jobs, Chunk: config.Chunk, Rows: rows}
	_, o.OnSlurm = config.Route.(Slurm)
	cmd := exec.Command("sh", "-c", setup+`exec "$0" -test.run=TestSeparateRun`, must(os.Executable()))
	cmd.Env = append(os.Environ(), runVariable+"="+string(must(json.Marshal(o))))
	return separateRun{cmd}
}

func startRun(t *testing.T, config Config, rows int) separateRun {
	run := prepareRun(config, rows, "")
	if err := run.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = run.Process.Kill() })
	return run
}

func (r separateRun) kill(t *testing.T) {
	if err := errors.Join(r.Process.Kill(), r.Wait()); err == nil || r.ProcessState.Exited() {
		t.Fatalf("the run ended before it was killed: %v", err)
	}
}

// recordedRows returns the rows that a run would find in the journal.
func recordedRows(t *testing.T, config Config, n int) (rows []int) {
	config.Model = testModel()
	s, points := must(Open(t.Context(), config)), testPoints(n)
	for i := range n {
		if _, id := s.identifier.next(points.RawRowView(i)); s.journal.Outputs(id) != nil {
			rows = append(rows, i)
		}
	}
	if err := s.Close(); err != nil || s.journal.Damaged > 0 {
		t.Fatalf("%d damaged records, %v", s.journal.Damaged, err)
	}
	return rows
}

func TestFiftyKillsLoseAndRepeatNothingRecorded(t *testing.T) {
	t.Chdir(t.TempDir())
	const rows = 2000
	// Each run logs the rows it is given in a file of its own, and cannot finish until it is spared.
	route := program(`print $1 >> ("given" ENVIRON["ROUND"]); if ($1 == 1999 && ENVIRON["ROUND"] < 50) system("sleep 600")`)
	config := Config{Route: route, Journal: "run.journal", Jobs: 2, Chunk: 10}
	random := rand.New(rand.NewPCG(5, 6))
	var recorded []int
	for round := range 51 {
		t.Setenv("ROUND", fmt.Sprint(round))
		log := fmt.Sprint("given", round)
		if round < 50 {
			run := startRun(t, config, rows)
			if round%5 > 0 { // the other kills fall in the start-up
				eventually(t, "work began", func() bool { _, err := os.Stat(log); return err == nil || len(recorded) >= rows-config.Chunk })
			}
			time.Sleep(time.Duration(random.IntN(20_000)) * time.Microsecond)
			run.kill(t)
		} else {
			config.Chunk = 0
			checkRun(t, config, testPoints(rows))
		}
		given, _ := os.ReadFile(log)
		now := recordedRows(t, config, rows)
		for _, row := range recorded {
			if _, kept := slices.BinarySearch(now, row); !kept || strings.Contains("\n"+string(given), fmt.Sprintf("\n%d\n", row)) {
				t.Fatalf("round %d lost or repeated row %d", round, row)
			}
		}
		if recorded = now; round == 49 && len(recorded) == 0 {
			t.Error("the killed runs recorded nothing")
		}
	}
}

func TestFullDiskLosesNothingRecorded(t *testing.T) {
	config := Config{Route: program(""), Journal: newJournal(t), Chunk: 20}
	// A limit on the size of files cuts a write short, as a full disk does. Its unit is 512 bytes.
	output, err := prepareRun(config, 100, "ulimit -f 20; ").CombinedOutput()
	if err == nil || !strings.Contains(string(output), "cannot add to the journal") {
		t.Fatalf("%v: %s", err, output)
	}
	if totals := checkRun(t, config, testPoints(100)); totals.Reused == 0 || totals.Evaluated == 0 || len(recordedRows(t, config, 100)) != 100 {
		t.Errorf("got %+v", totals)
	}
}

func TestNoProcessOutlivesAKill(t *testing.T) {
	t.Chdir(t.TempDir())
	// A plain child, an orphan, one that ignores SIGTERM, and any that can leave the group or the session.
	script := `sh -c "$NOTE" & (sh -c "$NOTE" &); (trap "" TERM; sh -c "$NOTE") & `
	for _, wrapper := range []string{"timeout 600", "setsid"} {
		if _, err := exec.LookPath(strings.Fields(wrapper)[0]); err == nil {
			script += wrapper + ` sh -c "$NOTE" & `
		}
	}
	t.Setenv("NOTE", "echo $$ >>pids; exec sleep 600")
	run := startRun(t, Config{Route: Command(script + "wait")}, 1)
	var pids []string
	eventually(t, "all started", func() bool {
		text, _ := os.ReadFile("pids")
		pids = strings.Fields(string(text))
		return len(pids) == strings.Count(script, "NOTE")
	})
	run.kill(t)
	eventually(t, "all ended", func() bool {
		states, _ := exec.Command("ps", "-o", "state=", "-p", strings.Join(pids, ",")).Output()
		return strings.Trim(string(states), "Z \n") == ""
	})
}
