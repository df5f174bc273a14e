// Command grid times every feature through the library and through the command,
// in both builds, at a small size, the usual size and ten times that or more.
//
//	go run ./bench/grid [-only REGEXP] [-cancel]
//
// Each cell is a process of its own. With -cancel it prints instead the longest
// that a library call at the largest size took to stop, when cancelled at five moments.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/pprof"
	"slices"
	"strconv"
	"strings"
	"time"
)

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

func main() {
	only := flag.String("only", "", "a regular expression for the features' names")
	cancel := flag.Bool("cancel", false, "time cancellation")
	size := flag.Int("size", 0, "call the library once at this size, and print the seconds")
	profile := flag.String("cpuprofile", "", "with -size, write a CPU profile to this file")
	flag.Parse()
	wanted := must(regexp.Compile(*only))
	chosen := slices.DeleteFunc(features, func(f feature) bool { return !wanted.MatchString(f.name) })
	switch {
	case *size > 0:
		call := chosen[0].library(*size)
		if *profile != "" {
			must(0, pprof.StartCPUProfile(must(os.Create(*profile))))
			defer pprof.StopCPUProfile()
		}
		fmt.Println(seconds(func() error { return call(context.Background()) }))
	case *cancel:
		for _, f := range chosen {
			fmt.Printf("%-22s %.3f\n", f.name, slowestStop(f.library(f.sizes[2])))
		}
	default:
		printGrid(chosen)
	}
}

// seconds is the least time of up to five calls that together take about a second.
func seconds(call func() error) float64 {
	var times []float64
	for start := time.Now(); len(times) < 5 && time.Since(start) < time.Second; {
		began := time.Now()
		must(0, call())
		times = append(times, time.Since(began).Seconds())
	}
	return slices.Min(times)
}

func slowestStop(call func(context.Context) error) (slowest float64) {
	whole := seconds(func() error { return call(context.Background()) })
	for _, share := range []float64{0.1, 0.3, 0.5, 0.7, 0.85} {
		deadline := time.Now().Add(time.Duration(share * whole * float64(time.Second)))
		ctx, stop := context.WithDeadline(context.Background(), deadline)
		if err := call(ctx); !errors.Is(err, context.DeadlineExceeded) {
			must(0, err)
		}
		stop()
		slowest = max(slowest, time.Since(deadline).Seconds())
	}
	return slowest
}

func printGrid(chosen []feature) {
	dir := must(os.MkdirTemp("", "grid"))
	defer func() { must(0, os.RemoveAll(dir)) }()
	builds := []string{"", "purego"}
	for _, tags := range builds {
		output("go", "build", "-tags", tags, "-o", filepath.Join(dir, "with"+tags)+"/", "./cmd/nestquad", "./bench/grid")
	}
	fmt.Printf("%-22s %9s %21s %21s %8s\n%32s %10s %10s %10s %10s %8s\n", "", "", "library, seconds", "command, seconds", "pure Go", "size", "OpenBLAS", "pure Go", "OpenBLAS", "pure Go", "slower")
	for _, f := range chosen {
		for _, size := range f.sizes {
			var library, command [2]float64
			for b, tags := range builds {
				bin := filepath.Join(dir, "with"+tags)
				text := output(filepath.Join(bin, "grid"), "-only", "^"+f.name+"$", "-size", strconv.Itoa(size))
				library[b] = must(strconv.ParseFloat(strings.TrimSpace(text), 64))
				if f.command != nil {
					args := f.command(size, dir)
					command[b] = seconds(func() error { output(filepath.Join(bin, "nestquad"), args...); return nil })
				}
			}
			line := fmt.Sprintf("%-22s %9d %10.3g %10.3g %10.3g %10.3g %8.1f", f.name, size, library[0], library[1], command[0], command[1], library[1]/library[0])
			fmt.Println(strings.ReplaceAll(line, " 0 ", " - "))
		}
	}
}

func output(program string, args ...string) string {
	text, err := exec.Command(program, args...).Output()
	if failure := new(exec.ExitError); errors.As(err, &failure) {
		log.Fatalf("%s %q: %s", filepath.Base(program), args, failure.Stderr)
	}
	return string(must(text, err))
}
