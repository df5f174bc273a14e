package simulator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/simulator/internal/slurm"
)

// Slurm is the route through job arrays. Tasks run Command in the current
// directory, and exchange files in a directory named after the journal, so the
// nodes must see both. Cancelling the context cancels the jobs; after a kill, the
// next run with the same journal waits for them and takes their results.
//
// A journal can pass between a Command and a Slurm with the same Command.
type Slurm struct {
	Command Command
	Options []string // for sbatch, one argument each: "--partition=short", "--time=30"
}

func (s Slurm) name() string { return s.Command.name() }

func (s Slurm) connect(ctx context.Context, config *Config) (runner, error) {
	const defaultJobs, shortestTask, growth = 16, longestChunk, 256
	if config.Journal == "" {
		return nil, nestquad.BadInput("Slurm needs a journal, beside which its tasks keep their files")
	}
	if err := cmp.Or(s.Command.check(), slurm.CheckOptions(s.Options)); err != nil {
		return nil, err
	}
	config.Jobs = cmp.Or(config.Jobs, defaultJobs)
	c := &cluster{Slurm: s, pace: newPace(config, shortestTask, growth)}
	var err error
	if c.workDir, err = os.Getwd(); err != nil {
		return nil, err
	}
	if c.dir, err = filepath.Abs(config.Journal + ".slurm"); err != nil {
		return nil, err
	}
	c.arraySize, err = slurm.MaxArrayTasks(ctx)
	return c, err
}

type cluster struct {
	Slurm
	dir, workDir string
	arraySize    int
	pace         *pace
	live         []*array
	resumed      bool
}

// run sends the batch in waves. A wave runs no more than Jobs tasks at once, and
// the time that they take sets the size of the next wave's tasks.
func (c *cluster) run(ctx context.Context, b *batch) (err error) {
	defer func() {
		if err != nil {
			err = errors.Join(cmp.Or(ctx.Err(), err), c.abandon(ctx, b))
		}
		_ = os.Remove(c.dir) // only if it is empty
	}()
	if err := c.resume(ctx, b); err != nil {
		return err
	}
	var again []chunk
	for waiting := b.rows; len(waiting)+len(again) > 0; {
		var wave []chunk
		wave, again, waiting = c.nextWave(again, waiting, b.config.Jobs)
		for chunks := range slices.Chunk(wave, c.arraySize) {
			if err := c.submit(ctx, b, chunks); err != nil {
				return err
			}
		}
		failed, err := c.await(ctx, b)
		if err != nil {
			return err
		}
		again = append(again, failed...)
	}
	return nil
}

// resume waits for the arrays that a killed run left behind.
func (c *cluster) resume(ctx context.Context, b *batch) error {
	if c.resumed {
		return nil
	}
	c.resumed = true
	for _, recorded := range b.journal.Arrays() {
		a := c.newArray(recorded)
		if _, err := os.Stat(a.dir); err == nil {
			c.live = append(c.live, a)
			b.notify("picking up the Slurm job %s", a.Name)
		}
	}
	_, err := c.await(ctx, b)
	b.dropRecorded()
	return err
}

// nextWave takes chunks from those to try again, then from the waiting rows.
func (c *cluster) nextWave(again []chunk, waiting []row, jobs int) (wave, stillAgain []chunk, stillWaiting []row) {
	const rounds = 8
	// Slurm throttles each array by itself, so a wave of several holds no more than jobs.
	tasks := max(jobs, min(c.arraySize, rounds*jobs))
	if c.pace.rate() == 0 && c.pace.fixed == 0 {
		tasks = jobs // learn the speed, or of a broken simulator, at little cost
	}
	wave, again = slices.Clone(again[:min(tasks, len(again))]), again[min(tasks, len(again)):]
	size := c.pace.size(ceilDiv(len(waiting), jobs))
	for len(wave) < tasks && len(waiting) > 0 {
		n := min(size, len(waiting))
		wave, waiting = append(wave, chunk{rows: waiting[:n]}), waiting[n:]
	}
	return wave, again, waiting
}

// await records results until no array is live, and returns the chunks to try again.
func (c *cluster) await(ctx context.Context, b *batch) (again []chunk, err error) {
	const fastestPoll, slowestPoll = 250 * time.Millisecond, 15 * time.Second
	for start := time.Now(); len(c.live) > 0; {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(min(fastestPoll+time.Since(start)/10, slowestPoll)):
		}
		// The queue comes before the files: a task that has left it has written all it will.
		jobs, err := slurm.Queue(ctx, c.liveNames())
		if err != nil {
			return nil, err
		}
		for _, a := range c.live {
			c.pace.stayWithin(jobs[a.Name].TimeLimit)
			failed, err := a.collect(b, c.pace, jobs[a.Name])
			if err != nil {
				return nil, err
			}
			again = append(again, failed...)
		}
		c.live = slices.DeleteFunc(c.live, (*array).retire)
	}
	return again, nil
}

func (c *cluster) liveNames() (names []string) {
	for _, a := range c.live {
		names = append(names, a.Name)
	}
	return names
}

// abandon cancels the live arrays. It leaves the files of one whose results it
// cannot record, or that it cannot cancel, for the next run.
func (c *cluster) abandon(ctx context.Context, b *batch) (err error) {
	const patience = 30 * time.Second
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	for _, a := range c.live {
		if cancelErr := slurm.Cancel(ctx, a.Name); cancelErr != nil {
			err = errors.Join(err, fmt.Errorf("the job %s may still be running: %w", a.Name, cancelErr))
			continue
		}
		a.chunks = nil // its failures no longer matter
		if _, collectErr := a.collect(b, c.pace, slurm.Job{}); collectErr == nil {
			a.retire()
		}
	}
	c.live, c.resumed = nil, false
	return err
}
