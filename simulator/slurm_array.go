package simulator

import (
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/simulator/internal/journal"
	"github.com/nestquad/nestquad/simulator/internal/slurm"
)

// The script is the same for every run: paths and the command reach it as
// arguments, so nothing in them can be read as a directive or as script.
//
//go:embed slurm_task.sh
var taskScript []byte

// An array is one job array and its directory of files.
type array struct {
	journal.Array
	dir        string
	chunks     []chunk      // nil for an earlier run's array, whose failures are simply planned afresh
	unsettled  map[int]bool // tasks
	quietSince time.Time
}

func (c *cluster) newArray(recorded journal.Array) *array {
	a := &array{Array: recorded, dir: filepath.Join(c.dir, recorded.Name), unsettled: map[int]bool{}}
	for task := range recorded.Tasks {
		a.unsettled[task] = true
	}
	return a
}

func (a *array) file(task int, ending string) string {
	return filepath.Join(a.dir, strconv.Itoa(task)+"."+ending)
}

// submit names the array in the journal before Slurm hears of it, so that no
// kill can leave a job that the next run does not know.
func (c *cluster) submit(ctx context.Context, b *batch, chunks []chunk) error {
	recorded, rows := journal.Array{Name: "nestquad-" + rand.Text()[:12]}, 0
	for _, chunk := range chunks {
		recorded.Tasks, rows = append(recorded.Tasks, idsOf(chunk.rows)), rows+len(chunk.rows)
	}
	if err := b.journal.AddArray(recorded); err != nil {
		return err
	}
	a := c.newArray(recorded)
	a.chunks = chunks
	if err := os.MkdirAll(a.dir, 0o777); err != nil {
		return err
	}
	c.live = append(c.live, a)
	script := filepath.Join(a.dir, "task.sh")
	if err := os.WriteFile(script, taskScript, 0o666); err != nil {
		return err
	}
	for task, chunk := range chunks {
		request, err := b.request(chunk.rows)
		if err != nil {
			return err
		}
		if err := os.WriteFile(a.file(task, "in"), []byte(request), 0o666); err != nil {
			return err
		}
	}
	id, err := slurm.Submit(ctx, slurm.Submission{
		Name: a.Name, Dir: a.dir, Tasks: len(chunks), AtOnce: b.config.Jobs, Options: c.Options,
		Script: []string{script, a.dir, c.workDir, fmt.Sprint(b.config.Timeout.Seconds()), string(c.Command)},
	})
	if err == nil {
		b.notify("submitted the Slurm job %s (tasks: %d, rows: %d)", id, len(chunks), rows)
	}
	return err
}

// collect records the tasks that have ended, and returns the chunks to try again.
func (a *array) collect(b *batch, p *pace, job slurm.Job) (again []chunk, err error) {
	// Listing the directory makes NFS look afresh; asking for a file might not.
	entries, err := os.ReadDir(a.dir)
	if err != nil {
		return nil, err
	}
	written := map[string]bool{}
	for _, entry := range entries {
		written[filepath.Join(a.dir, entry.Name())] = true
	}
	for _, task := range slices.Sorted(maps.Keys(a.unsettled)) {
		var outputs *mat.Dense
		var f *fault
		if written[a.file(task, "status")] {
			outputs, f = a.result(b, task)
		} else if f = a.loss(job.States[task]); f == nil {
			continue
		}
		if f == nil {
			if err := a.accept(b, p, task, outputs); err != nil {
				return nil, err
			}
		} else if a.chunks != nil {
			f.stderr = a.log(task)
			const parts = 8 // each round of splitting waits in the queue
			next, err := b.retry(a.chunks[task], f, parts)
			if err != nil {
				return nil, err
			}
			again = append(again, next...)
		}
		delete(a.unsettled, task)
	}
	return again, nil
}

// loss returns the fault of a task that has left no status, or nil while it still may.
func (a *array) loss(state slurm.State) *fault {
	const fileSystemLag = 90 * time.Second
	if state.Active() {
		return nil
	}
	if state == slurm.Completed {
		if a.quietSince.IsZero() {
			a.quietSince = time.Now()
		}
		if time.Since(a.quietSince) < fileSystemLag {
			return nil
		}
	}
	cause := fmt.Errorf("its Slurm task ended without a result: %s", state)
	if state == slurm.Failed || state == slurm.Completed {
		cause = fmt.Errorf("%w; check that the nodes can write to %s", cause, filepath.Dir(a.dir))
	}
	return &fault{kind: crashed, cause: cause}
}

func (a *array) result(b *batch, task int) (*mat.Dense, *fault) {
	const timeoutStatus = "124"
	text, err := os.ReadFile(a.file(task, "status"))
	if status := strings.TrimSpace(string(text)); status == timeoutStatus && b.config.Timeout > 0 {
		err = b.config.timedOut()
	} else if err == nil && status != "0" {
		err = errors.New("exit status " + status)
	}
	if err != nil {
		return nil, &fault{kind: crashed, cause: err}
	}
	reply, err := os.Open(a.file(task, "out"))
	if err != nil {
		return nil, &fault{kind: crashed, cause: err}
	}
	defer reply.Close() //nolint:errcheck // only read
	var rows []row
	if a.chunks != nil {
		rows = a.chunks[task].rows
	}
	return b.readReply(reply, len(a.Tasks[task]), rows)
}

func (a *array) accept(b *batch, p *pace, task int, outputs *mat.Dense) error {
	ids := a.Tasks[task]
	// Both times come from the file system, so the nodes' clocks need not agree with ours.
	began, beganErr := os.Stat(a.file(task, "began"))
	ended, endedErr := os.Stat(a.file(task, "status"))
	if beganErr == nil && endedErr == nil {
		p.observe(len(ids), ended.ModTime().Sub(began.ModTime()))
	}
	if !slices.ContainsFunc(ids, func(id journal.ID) bool { return b.journal.Outputs(id) == nil }) {
		return nil // the killed run got this far
	}
	return b.record(ids, outputs)
}

// log returns the end of what a task and Slurm wrote to its stderr.
func (a *array) log(task int) string {
	file, err := os.Open(a.file(task, slurm.LogEnding))
	if err != nil {
		return "" // it never started
	}
	defer file.Close() //nolint:errcheck // only read
	var end tail
	_, _ = io.Copy(&end, file) // whatever can be read is of use
	return end.String()
}

// retire removes the files of an array with no task left, and reports whether it is one.
func (a *array) retire() bool {
	if len(a.unsettled) > 0 {
		return false
	}
	_ = os.RemoveAll(a.dir) // what stays is removed by the next run
	return true
}
