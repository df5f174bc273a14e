package child

import (
	"context"
	_ "embed"
	"errors"
	"os"
	"os/exec"
	"sync"
	"syscall"
)

//go:embed watchdog.sh
var watchdogScript string

// The command's shell reports its own id before it lets go of the lifeline, so
// there is no instant at which it runs unknown to the watchdog.
const launchScript = `echo $$ >&3 && exec /bin/sh -c -- "$1" 3>&-`

// A session holds a command's processes on a POSIX system. A watchdog process
// ends them when the lifeline closes, which the kernel does for us after kill -9.
type session struct {
	detached *syscall.SysProcAttr
	lifeline *os.File
	end      func()
}

func newSession(detached *syscall.SysProcAttr) (*session, error) {
	watched, lifeline, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	watchdog := exec.Command("/bin/sh", "-c", watchdogScript)
	watchdog.Stdin, watchdog.SysProcAttr = watched, detached
	if err := errors.Join(watchdog.Start(), watched.Close()); err != nil {
		return nil, errors.Join(err, lifeline.Close())
	}
	return &session{detached, lifeline, sync.OnceFunc(func() {
		_ = lifeline.Close()
		_ = watchdog.Wait() // it fails when a process has ended before its signal
	})}, nil
}

func (s *session) command(ctx context.Context, command string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", launchScript, "sh", command)
	cmd.SysProcAttr, cmd.ExtraFiles = s.detached, []*os.File{s.lifeline}
	cmd.Cancel = func() error { s.end(); return nil }
	return cmd
}

func (*session) start(cmd *exec.Cmd) error { return cmd.Start() }
