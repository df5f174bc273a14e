package main

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/nestquad/nestquad"
)

// A console takes turns between the two streams and the progress bar, which it
// erases before anything else is written.
type console struct {
	mu             sync.Mutex
	stdout, stderr io.Writer
	bar            *progressbar.ProgressBar
	stdoutErr      error
}

type stream struct {
	*console
	isStdout bool
}

func (s stream) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.erase()
	if !s.isStdout {
		return s.stderr.Write(p)
	}
	n, err := s.stdout.Write(p)
	if err != nil {
		s.stdoutErr = fmt.Errorf("writing the result: %w", err)
	}
	return n, err
}

func (c *console) erase() {
	if c.bar != nil {
		_ = c.bar.Clear() // a bar that cannot be drawn is no reason to fail
	}
}

func (c *console) close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.erase()
	return c.stdoutErr
}

// progress returns a reporter that draws a bar if standard error is a terminal
// and the run is long enough to need one. It is never nil.
func (a *app) progress() nestquad.Progress {
	const quietFor = 300 * time.Millisecond
	c := a.console
	file, ok := c.stderr.(*os.File)
	onTerminal := ok && term.IsTerminal(int(file.Fd()))
	return func(done, budget int) {
		if !onTerminal || budget <= 0 || time.Since(a.started) < quietFor {
			return
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.bar == nil || c.bar.GetMax() != budget || c.bar.IsFinished() {
			c.erase()
			c.bar = progressbar.NewOptions(budget, progressbar.OptionSetWriter(c.stderr), progressbar.OptionSetDescription("evaluations"),
				progressbar.OptionShowCount(), progressbar.OptionSetWidth(24), progressbar.OptionThrottle(100*time.Millisecond),
				progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false), progressbar.OptionClearOnFinish())
		}
		_ = c.bar.Set(min(done, budget))
	}
}
