package simulator

import (
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"
)

func TestWorkersAndChunksLeaveResultsAlone(t *testing.T) {
	points := testPoints(60)
	points.SetRow(7, points.RawRowView(6))
	for _, config := range []Config{{}, {Jobs: 3}, {Jobs: 2, Chunk: 25}} {
		config.Route = program("")
		checkRun(t, config, points)
	}
	checkRun(t, Config{Route: program(""), Jobs: 8}, testPoints(2))
}

func TestNoDeadlock(t *testing.T) {
	for name, command := range map[string]Command{
		"streams":          program(""),
		"buffers":          `input=$(cat); echo "$input" | ` + program(""),
		"echoes the seeds": `awk -F, 'NR == 1 { print "value,noise,seed"; next } { printf "%.17g,%s,%s\n", $3 * $4, $5, $5 }'`,
		"floods stderr":    `head -c 3000000 /dev/zero >&2; ` + program(`print > "/dev/stderr"`),
		"leaves a process": `sleep 600 & ` + program(""),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			checkRun(t, Config{Route: command, Chunk: 10_000}, testPoints(10_000))
		})
	}
}

func TestRWritesItsReplyAsUsual(t *testing.T) {
	if _, err := exec.LookPath("Rscript"); err != nil {
		t.Skip("Rscript is not on PATH")
	}
	const script = `Rscript -e 'd <- read.csv(file("stdin")); set.seed(d$seed[1]); write.csv(data.frame(noise = d$seed, value = d$k * d$sum))'`
	got, _, err := evaluate(t, Config{Route: Command(script), Chunk: 9}, testPoints(9))
	if err != nil || !mat.EqualApprox(got, expected(testPoints(9)), 1e-14) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestFailureNamesTheRow(t *testing.T) {
	for _, c := range []struct {
		action, want string
		badInput     bool
	}{
		{`exit 3`, "failed 2 times: exit status 3", false},
		{`next`, "has a header but no rows", false},
		{`print "1,2"`, "read 1 and wrote 2", false},
		{`print "oops,1"; next`, `"oops" is not a number`, true},
		{`print "1,NaN"; next`, `column "noise": "NaN" is not a finite`, true},
		{`print "1,"; next`, "empty", true},
	} {
		t.Run(c.action, func(t *testing.T) {
			route := program(`if ($1 == 5) { print "trouble \033[2Jhere" > "/dev/stderr"; ` + c.action + ` }`)
			config := Config{Route: route, Chunk: 4, Retries: 1, Journal: newJournal(t)}
			_, _, err := evaluate(t, config, testPoints(8))
			checkError(t, err, c.badInput, c.want, "inputs: x = 5, y = ", "trouble [2Jhere")
			if failure, ok := errors.AsType[*Error](err); !ok || len(failure.Inputs) != 1 {
				t.Errorf("got %#v", err)
			}
			if _, totals, err := evaluate(t, config, testPoints(8)); err == nil || totals.Reused < 4 || totals.Reused > 5 {
				t.Errorf("the second run: %+v, %v", totals, err)
			}
		})
	}
}

func TestUnusablePrograms(t *testing.T) {
	for command, want := range map[Command]string{
		"no-such-program-here":       "not found",
		"echo hello":                 `start of its output: "hello\n"`,
		"true":                       "is empty",
		"echo value; echo 1":         `no column "noise"`,
		"echo value,noise; yes 1,2":  "far more than",
		"echo value,noise; echo 1,2": "read 2 and wrote 1",
		"read _; echo value,noise,k,sum,seed; sort -r": "in another order",
	} {
		_, _, err := evaluate(t, Config{Route: command}, testPoints(3))
		checkError(t, err, false, want)
	}
}

func TestPassingCrashesAndHangsAreRetried(t *testing.T) {
	t.Chdir(t.TempDir())
	var notes []string
	config := Config{
		Route:   `mkdir first && kill -9 $$; mkdir second && sleep 600; ` + program(""),
		Retries: 2, Timeout: time.Second, Notify: func(note string) { notes = append(notes, note) },
	}
	checkRun(t, config, testPoints(3))
	if len(notes) != 1 || !strings.Contains(notes[0], "killed") {
		t.Errorf("notes: %q", notes)
	}
	_, _, err := evaluate(t, Config{Route: Command("sleep 600"), Timeout: 10 * time.Millisecond}, testPoints(1))
	checkError(t, err, false, "timed out after 10ms", "x = 0")
}

func TestPaceFollowsTheProgram(t *testing.T) {
	for _, c := range []struct {
		startup, perRow, timeout time.Duration
		least, most              int
	}{
		{10 * time.Millisecond, time.Microsecond, 0, 100_000, mostCells},
		{10 * time.Millisecond, 50 * time.Millisecond, 0, 5, 10},
		{10 * time.Second, 10 * time.Millisecond, 0, 10_000, 20_000},
		{10 * time.Second, 10 * time.Millisecond, time.Minute, 100, 500},
		{time.Millisecond, 20 * time.Second, 0, 1, 1},
		{time.Second, time.Hour, 0, 1, 1},
	} {
		p := newPace(&Config{Model: testModel(), Timeout: c.timeout}, 500*time.Millisecond, 16)
		var sizes []int
		for range 30 {
			sizes = append(sizes, p.size(1<<30))
			n := sizes[len(sizes)-1]
			p.observe(n, c.startup+time.Duration(n)*c.perRow)
		}
		if sizes[0] != 1 || sizes[29] < c.least || slices.Max(sizes[2:]) > c.most {
			t.Errorf("%+v: sizes %v", c, sizes)
		}
	}
}

func BenchmarkCommand(b *testing.B) {
	for _, rows := range []int{1, 1000, 100_000} {
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			points := testPoints(rows)
			for b.Loop() {
				if _, _, err := evaluate(b, Config{Route: Command("sed 1s/x,y/value,noise/"), Journal: newJournal(b)}, points); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
