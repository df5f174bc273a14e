package child

import (
	"context"
	"errors"
	"os/exec"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// A job holds a command's processes. Windows ends them when the job object's
// handle closes, which it also does for a program that is killed.
type job struct {
	handle windows.Handle
	end    func()
}

func newFamily() (*job, error) {
	handle, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	if _, err := windows.SetInformationJobObject(handle, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits))); err != nil {
		return nil, errors.Join(err, windows.CloseHandle(handle))
	}
	return &job{handle, sync.OnceFunc(func() { _ = windows.CloseHandle(handle) })}, nil
}

func (*job) command(ctx context.Context, command string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "cmd.exe")
	// cmd.exe has quoting rules of its own: with /s it strips just the outer quotes.
	cmd.SysProcAttr = &syscall.SysProcAttr{
		CmdLine:       `cmd.exe /d /s /c "` + command + `"`,
		CreationFlags: windows.CREATE_NEW_PROCESS_GROUP,
	}
	return cmd
}

func (j *job) start(cmd *exec.Cmd) error {
	if err := cmd.Start(); err != nil {
		return err
	}
	var joinErr error
	handleErr := cmd.Process.WithHandle(func(process uintptr) {
		joinErr = windows.AssignProcessToJobObject(j.handle, windows.Handle(process))
	})
	if err := errors.Join(handleErr, joinErr); err != nil {
		return errors.Join(err, cmd.Process.Kill(), cmd.Wait())
	}
	return nil
}
