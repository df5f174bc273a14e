package blas

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// extraWorkers counts the goroutines that Parallel has running, process-wide.
var extraWorkers atomic.Int64

// Parallel calls task(0) … task(n−1), in the caller's goroutine and in as many
// more as there are idle cores. Calls may nest and may come from many
// goroutines without oversubscribing the machine. A panic in a task is raised
// again in the caller.
func Parallel(n int, task func(i int)) {
	if n == 1 {
		task(0)
		return
	}
	var (
		next     atomic.Int64
		workers  sync.WaitGroup
		panicked atomic.Pointer[any]
	)
	take := func() int { return int(next.Add(1)) - 1 }
	help := func() {
		defer extraWorkers.Add(-1)
		defer func() {
			if p := recover(); p != nil {
				panicked.Store(&p)
				next.Store(int64(n))
			}
		}()
		for i := take(); i < n; i = take() {
			task(i)
		}
	}
	spare, started := int64(runtime.GOMAXPROCS(0)-1), 0
	for i := take(); i < n; i = take() {
		// Cores that were busy at the start may have come free.
		for ; started < n-1-i && extraWorkers.Load() < spare; started++ {
			extraWorkers.Add(1)
			workers.Go(help)
		}
		task(i)
	}
	workers.Wait()
	if p := panicked.Load(); p != nil {
		panic(*p)
	}
}

// Tiles covers 0 … n−1 with ranges of the given size, in parallel.
func Tiles(n, size int, task func(from, to int)) {
	Parallel((n+size-1)/size, func(i int) { task(i*size, min(n, (i+1)*size)) })
}

// Try is Parallel for tasks that can fail. It starts none after ctx has ended,
// and returns the error of the first task, by index, that failed.
func Try(ctx context.Context, n int, task func(i int) error) error {
	errs := make([]error, n)
	Parallel(n, func(i int) {
		if errs[i] = ctx.Err(); errs[i] == nil {
			errs[i] = task(i)
		}
	})
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}
