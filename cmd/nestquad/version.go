package main

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/nestquad/nestquad/blas"
)

// version is set at link time by -X main.version; otherwise it is the module's.
var version string

func newVersionCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version and the linear-algebra back end",
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return a.printVersion() },
	}
}

func (a *app) printVersion() error {
	name, platform := version, runtime.GOOS+"/"+runtime.GOARCH
	if build, ok := debug.ReadBuildInfo(); ok && name == "" {
		name = build.Main.Version
	}
	if a.json {
		return a.printJSON(map[string]string{"version": name, "backend": blas.Backend(), "go": runtime.Version(), "platform": platform})
	}
	_, err := fmt.Fprintf(a.stdout, "nestquad %s (%s, %s)\nback end: %s\n", name, runtime.Version(), platform, blas.Backend())
	return err
}
