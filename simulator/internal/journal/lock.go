package journal

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"time"

	"github.com/gofrs/flock"

	"github.com/nestquad/nestquad"
)

// lockPatience covers the moment for which a killed run still holds its lock.
const lockPatience = 500 * time.Millisecond

// lock claims the journal at path until unlock is called or this process ends.
func lock(path string) (unlock func() error, err error) {
	lockPath := path
	if runtime.GOOS == "windows" {
		lockPath += ".lock" // there a lock would also shut out our own handle
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockPatience)
	defer cancel()
	// An exclusive lock over NFS needs a descriptor that is open for writing.
	file := flock.New(lockPath, flock.SetFlag(os.O_CREATE|os.O_RDWR))
	if _, err := file.TryLockContext(ctx, lockPatience/25); errors.Is(err, context.DeadlineExceeded) {
		return nil, nestquad.BadInput("the journal %s is in use by another run; wait for it, or name another journal", path)
	} else if err != nil {
		return nil, fmt.Errorf("cannot lock the journal %s: %w", path, err)
	}
	return file.Unlock, nil
}
