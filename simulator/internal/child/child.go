// Package child runs shell commands whose processes cannot outlive the caller,
// however the caller ends.
package child

import (
	"context"
	"io"
	"time"
)

// drainTime is how long a finished command's output may be held open by a
// process that it left behind.
const drainTime = time.Second

// Run runs command in the system's shell. Every process that the command
// started is ended when the command exits, when ctx is done, and when this
// program dies. The error is exec.ErrWaitDelay if the command succeeded but
// left its output open.
func Run(ctx context.Context, command string, stdin io.Reader, stdout, stderr io.Writer) error {
	family, err := newFamily()
	if err != nil {
		return err
	}
	defer family.end()
	cmd := family.command(ctx, command)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, stderr
	cmd.WaitDelay = drainTime
	if err := family.start(cmd); err != nil {
		return err
	}
	return cmd.Wait()
}
