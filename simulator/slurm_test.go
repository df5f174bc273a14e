package simulator

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"
)

// useSlurm points at the loopback Slurm, never at a real cluster, and moves to a
// directory whose name would be mangled if it were read as script or as a pattern.
func useSlurm(t *testing.T) {
	config := must(filepath.Abs("../.tools/slurm/slurm.conf"))
	t.Setenv("SLURM_CONF", config)
	if _, err := os.Stat(config); err != nil || exec.Command("scontrol", "ping").Run() != nil {
		t.Skip("Slurm is not running on loopback; start it with .ci/slurm start")
	}
	dir := filepath.Join(t.TempDir(), `it's "$(touch x)" 5%a`)
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
}

func eventually(t *testing.T, what string, holds func() bool) {
	for deadline := time.Now().Add(time.Minute); !holds() && t.Context().Err() == nil; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Errorf("it never happened that %s", what)
			return
		}
	}
}

// stall makes the first task that runs note its id in the file stalled/id, and wait for the file go.
const stall = `if mkdir stalled; then echo ${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID >id; mv id stalled; until [ -e go ]; do sleep 0.1; done; fi; `

func stalledTask(t *testing.T) string {
	var id []byte
	eventually(t, "a task stalled", func() bool { id, _ = os.ReadFile("stalled/id"); return id != nil })
	return strings.TrimSpace(string(id))
}

func checkNothingLeft(t *testing.T) {
	eventually(t, "the queue emptied", func() bool {
		return !strings.Contains(string(must(exec.Command("squeue", "--format=%Z").Output())), must(os.Getwd()))
	})
	if left := must(filepath.Glob("run.journal.slurm/*/*.in")); len(left) > 0 {
		t.Errorf("left behind: %q", left)
	}
}

func TestSlurmResubmitsACancelledTask(t *testing.T) {
	useSlurm(t)
	t.Setenv("SQUEUE_PARTITION", "another")
	cancelled := make(chan error, 1)
	go func() { cancelled <- exec.CommandContext(t.Context(), "scancel", stalledTask(t)).Run() }()
	var notes []string
	checkRun(t, Config{
		Route: Slurm{stall + program(""), []string{"--partition=test", "--time=5"}}, Journal: "run.journal", Jobs: 4, Retries: 1,
		Notify: func(note string) { notes = append(notes, note) },
	}, testPoints(50))
	if err := <-cancelled; err != nil || !strings.Contains(fmt.Sprint(notes), "trying those rows again") {
		t.Errorf("scancel: %v; notes: %q", err, notes)
	}
	checkNothingLeft(t)
}

func TestSlurmInterruptCancelsTheJobs(t *testing.T) {
	useSlurm(t)
	ctx, interrupt := context.WithCancel(t.Context())
	s := must(Open(ctx, Config{Model: testModel(), Route: Slurm{Command: stall + program("")}, Journal: "run.journal", Jobs: 1, Chunk: 1}))
	go func() { stalledTask(t); interrupt() }()
	if err := errors.Join(s.Evaluate(ctx, mat.NewDense(3, 2, nil), testPoints(3)), s.Close()); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	checkNothingLeft(t)
}

func TestSlurmFailures(t *testing.T) {
	useSlurm(t)
	route := Slurm{Command: program(`if ($1 == 2) { print "trouble" > "/dev/stderr"; exit 3 }`)}
	_, _, err := evaluate(t, Config{Route: route, Journal: "run.journal", Chunk: 3}, testPoints(3))
	checkError(t, err, false, "exit status 3", "x = 2", "trouble")
	route.Options = []string{"--partition=nowhere"}
	_, _, err = evaluate(t, Config{Route: route, Journal: "run.journal"}, testPoints(3))
	checkError(t, err, false, "sbatch failed", "nowhere")
	_, _, err = evaluate(t, Config{Route: Slurm{Command: "sleep 600"}, Journal: "other.journal", Timeout: time.Millisecond}, testPoints(1))
	checkError(t, err, false, "timed out after 1ms")
	checkNothingLeft(t)
}

func TestSlurmRestartPicksUpRunningTasks(t *testing.T) {
	useSlurm(t)
	config := Config{Route: Slurm{Command: stall + program(`print >> "evaluated"`)}, Journal: "run.journal", Jobs: 3, Chunk: 4}
	killed := startRun(t, config, 12)
	stalledTask(t)
	killed.kill(t)
	config.Notify = func(string) { _ = os.WriteFile("go", nil, 0o600) }
	checkRun(t, config, testPoints(12))
	if n := strings.Count(string(must(os.ReadFile("evaluated"))), "\n"); n != 12 {
		t.Errorf("12 rows took %d evaluations", n)
	}
	checkNothingLeft(t)
}
