// Command nestquad estimates nested expectations, the value of information,
// optima and probabilities of failure from few evaluations of a costly model.
//
// Results go to standard output; progress and warnings go to standard error.
// The exit status is 0 with a result, 2 for bad input or flags, 130 on an
// interrupt and 1 for any other failure.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/internal/guard"
	"github.com/nestquad/nestquad/internal/modelfile"
	"github.com/nestquad/nestquad/internal/report"
)

const (
	exitFailure     = 1
	exitBadInput    = 2
	exitInterrupted = 130
)

func main() {
	// The ballast is never touched. It raises the heap size at which the collector
	// runs, which saves auto a fifth of its time in page faults.
	ballast := make([]byte, 48<<20)
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	status := execute(ctx, os.Args[1:], os.Stdout, os.Stderr)
	runtime.KeepAlive(ballast)
	os.Exit(status)
}

// Each subcommand does its work in RunE, with cmd.Context().
var subcommands = []func(*app) *cobra.Command{
	newRunCommand, newCompareCommand, newIntegrateCommand, newEVPPICommand, newEVSICommand,
	newOptimizeCommand, newFailureCommand, newAskCommand, newTellCommand, newVersionCommand,
}

// An app is what one invocation's subcommand shares with main.
type app struct {
	stdout, stderr io.Writer // safe for concurrent use; a failed write to stdout fails the command
	seed           uint64
	json           bool

	console  *console
	started  time.Time
	running  bool             // the command line has been accepted
	model    *modelfile.Model // once loaded
	cleanups []func() error
	owing    atomic.Bool // there are cleanups
	warned   []string    // so far
	cautions []string    // those of them that concern the input, and so every result
}

// execute runs one command line and returns its exit status.
func execute(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	a := newApp(stdout, stderr)
	root := a.rootCommand()
	root.SetArgs(append([]string{}, args...)) // cobra takes nil to mean os.Args
	cmd := root
	finished, err := a.await(ctx, func() (err error) {
		cmd, err = root.ExecuteContextC(ctx)
		return err
	})
	if !finished {
		a.complain("interrupted")
		return exitInterrupted
	}
	if err != nil && a.model != nil {
		err = a.model.Locate(err)
	}
	for _, cleanup := range slices.Backward(a.cleanups) {
		err = errors.Join(err, guard.Run(cleanup))
	}
	if closeErr := a.console.close(); err == nil {
		err = closeErr
	}
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		if message := err.Error(); message != ctx.Err().Error() && message != context.Cause(ctx).Error() {
			a.complain(message)
		}
		a.complain("interrupted")
		return exitInterrupted
	case !a.running:
		a.complain(fmt.Sprintf("%s\nSee '%s --help'.", strings.TrimSpace(err.Error()), cmd.CommandPath()))
		return exitBadInput
	}
	a.complain(err.Error())
	if errors.Is(err, nestquad.ErrBadInput) {
		return exitBadInput
	}
	return exitFailure
}

func newApp(stdout, stderr io.Writer) *app {
	c := &console{stdout: stdout, stderr: stderr}
	return &app{stdout: stream{c, true}, stderr: stream{c, false}, console: c, started: time.Now()}
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "nestquad",
		Short:         "Nested expectations from few runs of a costly model, with error bars",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(explainFlag)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.PersistentFlags().Uint64Var(&a.seed, "seed", 1, "seed that fixes the result")
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print each result as one line of JSON")
	for _, newCommand := range subcommands {
		cmd := newCommand(a)
		if run := cmd.RunE; run != nil {
			cmd.RunE = func(cmd *cobra.Command, args []string) error {
				a.running = true
				return run(cmd, args)
			}
		}
		root.AddCommand(cmd)
	}
	return root
}

// onExit has cleanup called when the subcommand returns, however it does.
func (a *app) onExit(cleanup func() error) {
	a.owing.Store(true)
	a.cleanups = append(a.cleanups, cleanup)
}

// await runs a command. A long step of linear algebra cannot be interrupted, so
// soon after ctx ends the command is abandoned, unless it has something to clean up.
func (a *app) await(ctx context.Context, command func() error) (finished bool, err error) {
	const grace = 300 * time.Millisecond
	done := make(chan error, 1)
	go func() { done <- guard.Run(command) }()
	select {
	case err := <-done:
		return true, err
	case <-ctx.Done():
	}
	select {
	case err := <-done:
		return true, err
	case <-time.After(grace):
	}
	if !a.owing.Load() {
		return false, nil
	}
	return true, <-done
}

func (a *app) complain(message string) {
	prefix := "nestquad: "
	for line := range strings.SplitSeq(message, "\n") {
		fmt.Fprintln(a.stderr, prefix+report.Plain(line))
		prefix = ""
	}
}
