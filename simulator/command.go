package simulator

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os/exec"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/internal/guard"
	"github.com/nestquad/nestquad/simulator/internal/child"
)

// A Command is the route through local processes: a line for the system's shell.
// The program reads CSV until end of file, and writes CSV with a header that
// names the outputs and one row for each row read, in order. No process that it
// starts outlives its chunk of rows.
type Command string

func (c Command) name() string { return string(c) }

func (c Command) check() error {
	if strings.TrimSpace(string(c)) == "" {
		return nestquad.BadInput("the simulator's command is empty")
	}
	return nil
}

func (c Command) connect(_ context.Context, config *Config) (runner, error) {
	const shortestChunk, growth = time.Second, 32
	config.Jobs = cmp.Or(config.Jobs, 1)
	return &processes{string(c), newPace(config, shortestChunk, growth)}, c.check()
}

type processes struct {
	command string
	pace    *pace
}

func (p *processes) run(ctx context.Context, b *batch) error {
	q := &queue{pace: p.pace, waiting: b.rows, workers: make([]assignment, min(b.config.Jobs, len(b.rows)))}
	group, ctx := errgroup.WithContext(ctx)
	for worker := range q.workers {
		group.Go(guard.Task(func() error {
			for rows := q.take(worker); len(rows) > 0; rows = q.take(worker) {
				if err := p.finish(ctx, b, q, chunk{rows: rows}); err != nil {
					return err
				}
			}
			return nil
		}))
	}
	return group.Wait()
}

// finish records outputs for all of c, trying again as far as that is allowed.
func (p *processes) finish(ctx context.Context, b *batch, q *queue, c chunk) error {
	start := time.Now()
	request, err := b.request(c.rows)
	if err != nil {
		return err
	}
	outputs, f := p.try(ctx, b, c.rows, request)
	if f == nil {
		q.observe(len(c.rows), time.Since(start))
		return b.record(idsOf(c.rows), outputs)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	next, verdict := b.retry(c, f, 2)
	if f.kind == misshapen && len(c.rows) > 1 {
		next = c.split(2) // the verdict stands, but a smaller chunk says more
	}
	for _, c := range next {
		if err := p.finish(ctx, b, q, c); err != nil {
			return err
		}
	}
	return verdict
}

func (p *processes) try(ctx context.Context, b *batch, rows []row, request string) (outputs *mat.Dense, f *fault) {
	ctx, cancel := b.config.limit(ctx)
	defer cancel(nil)
	const slack, perRow = 64 << 20, 64 << 10
	stdout, stderr := &limitedBuffer{room: slack + perRow*int64(len(rows)), overflow: cancel}, &tail{}
	err := child.Run(ctx, p.command, strings.NewReader(request), stdout, stderr)
	if errors.Is(err, exec.ErrWaitDelay) && bytes.HasSuffix(stdout.text.Bytes(), []byte("\n")) {
		err = nil // a background process held the output open, but its last row is whole
	}
	if err != nil || stdout.room < 0 {
		f = &fault{kind: crashed, cause: cmp.Or(context.Cause(ctx), err)}
	} else if outputs, f = b.readReply(&stdout.text, len(rows), rows); f == nil {
		return outputs, nil
	}
	f.stderr = stderr.String()
	return nil, f
}

// limit returns a context for one try, whose cause says why it ended.
func (c *Config) limit(ctx context.Context) (context.Context, context.CancelCauseFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	if c.Timeout == 0 {
		return ctx, cancel
	}
	timer := time.AfterFunc(c.Timeout, func() { cancel(c.timedOut()) })
	return ctx, func(cause error) { timer.Stop(); cancel(cause) }
}

func (c *Config) timedOut() error { return fmt.Errorf("it timed out after %v", c.Timeout) }

// A limitedBuffer stops a program that writes without end.
type limitedBuffer struct {
	text     bytes.Buffer
	room     int64
	overflow func(error)
}

func (l *limitedBuffer) Write(p []byte) (int, error) {
	if l.room -= int64(len(p)); l.room < 0 {
		err := fmt.Errorf("it wrote over %d MiB to stdout, far more than its rows can need", l.text.Len()>>20)
		l.overflow(err)
		return 0, err
	}
	return l.text.Write(p)
}

// A queue deals out a batch so that its workers finish together.
type queue struct {
	mu      sync.Mutex
	pace    *pace
	waiting []row
	workers []assignment
}

type assignment struct {
	rows  int
	since time.Time
}

func (q *queue) take(worker int) []row {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.workers[worker].rows = 0
	unfinished := float64(len(q.waiting))
	for _, a := range q.workers {
		unfinished += max(0, float64(a.rows)-time.Since(a.since).Seconds()*q.pace.rate())
	}
	n := min(q.pace.size(int(math.Ceil(unfinished/float64(len(q.workers))))), len(q.waiting))
	rows := q.waiting[:n]
	q.waiting, q.workers[worker] = q.waiting[n:], assignment{n, time.Now()}
	return rows
}

func (q *queue) observe(rows int, took time.Duration) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.pace.observe(rows, took)
}
