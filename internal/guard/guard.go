// Package guard keeps a panic from ending the process. A panic is caught only in
// its own goroutine, so each one that is not started by blas.Parallel needs this.
package guard

import "fmt"

// Run calls f, and turns a panic in it into an error.
func Run(f func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error, which is a fault in nestquad: %v", cause)
		}
	}()
	return f()
}

// Task is f under Run, for an errgroup.
func Task(f func() error) func() error {
	return func() error { return Run(f) }
}
