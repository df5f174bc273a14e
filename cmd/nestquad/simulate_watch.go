package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize/english"
	"golang.org/x/sync/errgroup"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/internal/guard"
	"github.com/nestquad/nestquad/simulator"
)

// A watcher keeps the user informed of a simulator's journal and progress.
type watcher struct {
	*app
	journal      string
	freshJournal bool // we chose its name
	byHand       bool
	budget       int // 0 if other flags fix it

	mu      sync.Mutex
	totals  simulator.Totals
	updated time.Time
}

// reserveJournal creates a file under a new name, unless the user has named one.
func (w *watcher) reserveJournal(modelPath string) error {
	stem := strings.TrimSuffix(filepath.Base(modelPath), filepath.Ext(modelPath)) + time.Now().Format("-20060102-150405")
	for try, name := 1, stem; w.journal == ""; try++ {
		err := writeNew(name+".journal", nil)
		if err == nil {
			w.journal, w.freshJournal = name+".journal", true
			return nil
		}
		if !errors.Is(err, fs.ErrExist) {
			return nestquad.BadInput("cannot start a journal here (%w); name one with --journal", err)
		}
		name = fmt.Sprint(stem, "-", try+1)
	}
	return nil
}

// dropUnusedJournal removes our own file if the run has ended with no result, and no Slurm job that may yet bring one.
func (w *watcher) dropUnusedJournal() error {
	if _, err := os.Stat(w.journal + ".slurm"); err != nil && w.freshJournal && w.current().Evaluated == 0 {
		return os.Remove(w.journal)
	}
	return nil
}

func (w *watcher) update(totals simulator.Totals) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.freshJournal && w.totals.Requested == 0 {
		w.note("journal: " + w.journal)
	}
	w.totals, w.updated = totals, time.Now()
}

func (w *watcher) current() simulator.Totals {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.totals
}

// watch draws the progress bar until stop, which says how to resume an unfinished run.
func (w *watcher) watch(g *simulator.Simulator) (stop func()) {
	if w.byHand {
		return func() {}
	}
	if g.Recorded() > 0 {
		w.note(fmt.Sprintf("resuming from %s, which holds %s", w.journal, english.Plural(g.Recorded(), "evaluation", "")))
	}
	var drawing errgroup.Group
	stopped := make(chan struct{})
	drawing.Go(guard.Task(func() error {
		for ticks, progress := time.Tick(250*time.Millisecond), w.progress(); ; {
			select {
			case <-stopped:
				return nil
			case <-ticks:
				w.draw(progress)
			}
		}
	}))
	return func() {
		close(stopped)
		_ = drawing.Wait() // a bar that cannot be drawn is no reason to fail
		if t := w.current(); t.Evaluated+t.Reused < t.Requested && g.Recorded() > 0 {
			w.note(fmt.Sprintf("kept %s; the same command with --journal %s resumes from there", english.Plural(g.Recorded(), "evaluation", ""), w.journal))
		}
	}
}

func (w *watcher) draw(progress nestquad.Progress) {
	w.mu.Lock()
	defer w.mu.Unlock()
	done, total := w.totals.Evaluated+w.totals.Reused, max(w.budget, w.totals.Requested)
	if done == w.totals.Requested {
		return
	}
	progress(done, total)
	w.console.mu.Lock()
	defer w.console.mu.Unlock()
	if bar := w.console.bar; bar != nil && w.totals.Evaluated > 0 {
		bar.Describe(fmt.Sprintf("about %v left", w.timeLeft(total-done)))
	}
}

// timeLeft takes the speed up to the latest result, since the work in flight is not yet counted.
func (w *watcher) timeLeft(rows int) time.Duration {
	perRow := w.updated.Sub(w.started) / time.Duration(w.totals.Evaluated)
	return max((perRow*time.Duration(rows) - time.Since(w.updated)).Round(time.Second), time.Second)
}
