package main

import (
	"context"
	"io"
	"testing"
)

func TestAnInterruptAbandonsOnlyACommandWithNothingToCleanUp(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	stuck, abandoned := make(chan struct{}), newApp(io.Discard, io.Discard)
	wait := func() error { <-stuck; return ctx.Err() }
	owing, waited := newApp(io.Discard, io.Discard), make(chan bool)
	owing.onExit(func() error { return nil })
	go func() {
		finished, _ := owing.await(ctx, wait)
		waited <- finished
	}()
	// The second turn outlasts the other app's grace.
	for range 2 {
		if finished, _ := abandoned.await(ctx, wait); finished {
			t.Error("a stuck command finished")
		}
	}
	close(stuck)
	if !<-waited {
		t.Error("a command with a cleanup was abandoned")
	}
}
