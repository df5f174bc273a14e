package simulator

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/simulator/internal/journal"
)

// MaxJobs is the most that Config.Jobs may be.
const MaxJobs = 10_000

// A Route is a way to have rows evaluated: [Command], [Slurm], [UMBridge] or [ByHand].
type Route interface {
	// name tells this simulator from others in a journal.
	name() string
	// connect checks the route against the configuration, before anything is written.
	connect(ctx context.Context, c *Config) (runner, error)
}

// A runner records outputs for all the rows of a batch, or fails.
type runner interface {
	run(ctx context.Context, b *batch) error
}

// A Config describes a Simulator. Only Model and Route are required.
type Config struct {
	Model Model
	Route Route
	// Seed is the run's seed, from which each row's is derived.
	Seed uint64
	// Journal is a file that keeps every evaluation. An existing one is resumed,
	// provided that it has the same Model and simulator and is not in use.
	Journal string
	// Jobs is the most processes, tasks or requests at a time. The default is 1,
	// since a program may not be safe to run twice at once, and 16 under Slurm.
	Jobs int
	// Retries is how many more times a row is tried after it has failed on its own.
	Retries int
	// Timeout limits one start of the program, or one request. Zero is no limit.
	Timeout time.Duration
	// Chunk fixes the rows given to one start of the program. By default their
	// number adapts to its speed.
	Chunk int
	// Progress, if set, is told the totals whenever they change. Notify, if set,
	// is told of events that a user may want to know. Calls never overlap.
	Progress func(Totals)
	Notify   func(message string)
}

func (c *Config) check() error {
	switch {
	case c.Route == nil:
		return nestquad.BadInput("a simulator needs a Route")
	case c.Jobs < 0 || c.Jobs > MaxJobs:
		return nestquad.BadInput("the number of jobs must be from 1 to %d; got %d", MaxJobs, c.Jobs)
	case c.Retries < 0 || c.Timeout < 0 || c.Chunk < 0:
		return nestquad.BadInput("retries (%d), timeout (%v) and chunk (%d) cannot be negative", c.Retries, c.Timeout, c.Chunk)
	}
	return c.Model.check()
}

// Totals count a Simulator's rows.
type Totals struct {
	Requested int // by Evaluate
	Evaluated int // by the simulator, in this run
	Reused    int // from the journal
}

// A Simulator is a [nestquad.Integrand] whose outputs come from elsewhere. It is
// not safe for concurrent use.
type Simulator struct {
	config     Config
	columns    []string
	runner     runner
	journal    *journal.Journal
	identifier *identifier

	firstRetry sync.Once

	mu     sync.Mutex // for totals and the callbacks
	totals Totals
}

// Open checks the configuration and claims its journal. The caller must Close the Simulator.
func Open(ctx context.Context, config Config) (*Simulator, error) {
	if err := config.check(); err != nil {
		return nil, err
	}
	runner, err := config.Route.connect(ctx, &config)
	if err != nil {
		return nil, err
	}
	header := config.Model.header(config.Route.name())
	s := &Simulator{
		config: config, columns: config.Model.columns(), runner: runner,
		journal: journal.InMemory(header), identifier: newIdentifier(config.Seed, header),
	}
	if config.Journal != "" {
		if s.journal, err = journal.Open(config.Journal, header); err != nil {
			return nil, err
		}
	}
	if s.journal.Damaged > 0 {
		s.notify("the journal %s has damaged records (%d); their rows will be evaluated again", config.Journal, s.journal.Damaged)
	}
	return s, nil
}

// Close flushes and releases the journal.
func (s *Simulator) Close() error { return s.journal.Close() }

// Recorded is the number of evaluations that the journal holds, from any run.
func (s *Simulator) Recorded() int {
	done, _ := s.journal.Count()
	return done
}

// Outputs implements [nestquad.Integrand].
func (s *Simulator) Outputs() int { return len(s.config.Model.Outputs) }

// Evaluate implements [nestquad.Integrand]. It evaluates only the rows that the
// journal lacks. A failure of the simulator itself is an [*Error].
func (s *Simulator) Evaluate(ctx context.Context, dst, points *mat.Dense) (err error) {
	n, width := points.Dims()
	if width != len(s.config.Model.Variables) {
		panic(mat.ErrShape)
	}
	rows := make([]row, n)
	for i := range rows {
		if err := ctx.Err(); err != nil {
			return err
		}
		rows[i].index = i
		rows[i].seed, rows[i].id = s.identifier.next(points.RawRowView(i))
	}
	b := &batch{Simulator: s, points: points, rows: slices.Clone(rows)}
	b.dropRecorded()
	s.count(Totals{Requested: n, Reused: n - len(b.rows)})
	if len(b.rows) > 0 {
		if derive := s.config.Model.Derive; derive != nil {
			if b.derived, err = derive(points); err != nil {
				return err
			}
		}
		if err := s.runner.run(ctx, b); err != nil {
			return err
		}
	}
	for i, r := range rows {
		dst.SetRow(i, s.journal.Outputs(r.id))
	}
	return nil
}

func (s *Simulator) count(more Totals) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.totals.Requested += more.Requested
	s.totals.Evaluated += more.Evaluated
	s.totals.Reused += more.Reused
	if s.config.Progress != nil {
		s.config.Progress(s.totals)
	}
}

func (s *Simulator) notify(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.config.Notify != nil {
		s.config.Notify(fmt.Sprintf(format, args...))
	}
}
