package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/blas"
)

// An outcome is what one command line did.
type outcome struct {
	status         int
	stdout, stderr string
}

// invoke runs a command line in this process.
func invoke(t testing.TB, args ...string) outcome {
	var stdout, stderr strings.Builder
	status := execute(t.Context(), args, &stdout, &stderr)
	return outcome{status, stdout.String(), stderr.String()}
}

// invokeJSON runs a command line with --json, which must succeed, and decodes each line.
func invokeJSON[T any](t testing.TB, args ...string) []T {
	t.Helper()
	got := invoke(t, append(slices.Clip(args), "--json")...)
	if got.status != 0 || got.stdout == "" {
		t.Fatalf("%q: %+v", args, got)
	}
	var results []T
	for line := range strings.Lines(got.stdout) {
		var result T
		if err := json.Unmarshal([]byte(line), &result); err != nil {
			t.Fatalf("%q printed %q: %v", args, line, err)
		}
		results = append(results, result)
	}
	return results
}

// wantRefusal checks that a command line exits with status 2, no result and a message that holds want.
func wantRefusal(t testing.TB, want string, args ...string) {
	t.Helper()
	if got := invoke(t, args...); got.status != exitBadInput || got.stdout != "" || !strings.Contains(got.stderr, want) {
		t.Errorf("%q: got %+v, want status 2 and %q", args, got, want)
	}
}

// tempFile writes text to a new file and returns its path.
func tempFile(t testing.TB, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// examplePath is the path of examples/name.yaml.
func examplePath(name string) string { return filepath.Join("..", "..", "examples", name+".yaml") }

// withProbe adds, for one test that is not parallel, a subcommand "probe" that takes the model flags.
func withProbe(t *testing.T, run func(a *app, flags *modelFlags, args []string) error) {
	before := subcommands
	t.Cleanup(func() { subcommands = before })
	subcommands = append(subcommands, func(a *app) *cobra.Command {
		var flags modelFlags
		cmd := &cobra.Command{Use: "probe", RunE: func(_ *cobra.Command, args []string) error { return run(a, &flags, args) }}
		flags.register(cmd)
		return cmd
	})
}

func TestExitStatuses(t *testing.T) {
	cleaned := 0
	withProbe(t, func(a *app, _ *modelFlags, args []string) error {
		a.onExit(func() error { cleaned++; return nil })
		switch args[0] {
		case "panic":
			panic("oops")
		case "cleanup":
			a.onExit(func() error { return errors.New("disk full") })
		}
		return map[string]error{"input": nestquad.BadInput("bad\x1b"), "other": errors.New("broken"), "stop": context.Canceled}[args[0]]
	})
	for arg, want := range map[string]outcome{
		"fine": {}, "input": {2, "", "nestquad: bad \n"}, "other": {1, "", "nestquad: broken\n"}, "cleanup": {1, "", "nestquad: disk full\n"},
		"panic": {1, "", "nestquad: internal error, which is a fault in nestquad: oops\n"},
	} {
		if got := invoke(t, "probe", arg); got != want {
			t.Errorf("%s: got %+v, want %+v", arg, got, want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if status := execute(ctx, []string{"probe", "stop"}, io.Discard, io.Discard); status != exitInterrupted || cleaned != 6 {
		t.Errorf("status %d after an interrupt, and %d cleanups", status, cleaned)
	}
	wantRefusal(t, "Did you mean this?\n version", "verzion")
	wantRefusal(t, "See 'nestquad version --help'", "version", "--sead", "2")
	wantRefusal(t, "--seed", "version", "--seed", "-1")
}

func TestLostOutputFails(t *testing.T) {
	withProbe(t, func(a *app, _ *modelFlags, _ []string) error { fmt.Fprintln(a.stdout, "result"); return nil })
	reader, writer := io.Pipe()
	reader.CloseWithError(errors.New("disk full"))
	if status := execute(t.Context(), []string{"probe"}, writer, io.Discard); status != exitFailure {
		t.Errorf("status %d", status)
	}
}

func TestVersionNamesTheBackEnd(t *testing.T) {
	if got := invoke(t, "version"); !strings.Contains(got.stdout, blas.Backend()) || invokeJSON[map[string]any](t, "version")[0]["backend"] != blas.Backend() {
		t.Errorf("got %+v", got)
	}
}

func TestNumberFlags(t *testing.T) {
	for text, want := range map[string]countFlag{"4096": 4096, "4,096": 4096, "1.5e3": 1500, "2^20": 1 << 20, "0": 0, "-1": 0, "2.000": 0, "1,5": 0, "nan": 0, "1e30": 0} {
		var got countFlag
		if err := got.Set(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("%s: got %d, %v", text, got, err)
		}
	}
	for text, want := range map[string]memoryFlag{"500MB": 5e8, "1.5 gib": 3 << 29, "4": 0, "1,5GB": 0, "lots": 0} {
		var got memoryFlag
		if err := got.Set(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("%s: got %d, %v", text, got, err)
		}
	}
	var memory memoryFlag
	if memory.register(&cobra.Command{}); memory.String() != "4.0 GiB" {
		t.Errorf("the default is %s", &memory)
	}
}

func TestFlagsAreRefusedBeforeAnyWork(t *testing.T) {
	model, folder := examplePath("power-1"), filepath.Join(t.TempDir(), "plot.svg")
	if err := os.Mkdir(folder, 0o700); err != nil {
		t.Fatal(err)
	}
	wantRefusal(t, "cannot write", "run", model, "--plot", folder)
	wantRefusal(t, "no folder", "integrate", "--samples", model, "--weights", filepath.Join(folder, "none", "w.csv"))
	wantRefusal(t, "decimal point", "run", model, "--tol", "0,01")
	wantRefusal(t, "at least one method", "compare", model, "--methods", "", "--exact", "1", "--simulator", "true", "--budget", "1e6")
	wantRefusal(t, "no such file", "run", "none.yaml", "--plot", filepath.Join(folder, "new.svg"))
	if left, err := os.ReadDir(folder); err != nil || len(left) > 0 {
		t.Errorf("the check left %v, %v", left, err)
	}
}
