package guard_test

import (
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/nestquad/nestquad/internal/guard"
)

func ExampleTask() {
	var group errgroup.Group
	group.Go(guard.Task(func() error { panic("shapes differ") }))
	fmt.Println(group.Wait())
	// Output: internal error, which is a fault in nestquad: shapes differ
}
