package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/spf13/cobra"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/simulator"
)

// Every command that takes a MODEL has these hidden flags, so that ask can run it.
const byHandFlag, sheetFlag = "by-hand", "sheet"

func newAskCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ask [COMMAND] MODEL --journal FILE --budget B [flags of COMMAND]",
		Short: "Write the next rows to evaluate by hand, as CSV",
		Long: `Ask runs a command that takes a MODEL (run, unless you name another) as far as the
results in the journal allow, and writes the rows that it needs next. Fill in
their outputs, hand them to tell, and repeat the same ask. When nothing more is
needed, ask prints the command's result instead.`,
		Example: `  nestquad ask model.yaml --budget 256 --journal study.journal --sheet batch1.csv
  nestquad tell batch1.csv --journal study.journal
  nestquad ask evppi model.yaml --of a,b --budget 256 --journal voi.journal`,
		DisableFlagParsing: true, // the flags are those of another command
		RunE:               a.ask,
	}
	// These are only for the help text.
	cmd.Flags().String("journal", "", "`file` that keeps the results between batches")
	cmd.Flags().String(sheetFlag, "", "new `file` for the rows (default: standard output)")
	return cmd
}

func (a *app) ask(cmd *cobra.Command, args []string) error {
	root := cmd.Root()
	if len(args) == 0 || slices.Contains(args, "--help") || slices.Contains(args, "-h") {
		return cmd.Help()
	}
	if target, _, err := root.Find(args); err != nil || target == root {
		args = slices.Concat([]string{"run"}, args)
	} else if target.Flags().Lookup(byHandFlag) == nil {
		return nestquad.BadInput("%s takes no model, so ask has nothing to ask for", target.Name())
	}
	a.running = false
	root.SetArgs(slices.Concat([]string{"--" + byHandFlag + "=true"}, args))
	err := root.ExecuteContext(cmd.Context())
	if errors.Is(err, simulator.ErrAsked) {
		return nil
	}
	if err == nil {
		a.note("nothing is left to evaluate")
	}
	return err
}

// openSheet returns where a batch goes. It is delivered whole when the command
// ends, and only if there is one.
func (a *app) openSheet(path string) io.Writer {
	var sheet bytes.Buffer
	a.onExit(func() error {
		if sheet.Len() == 0 {
			return nil
		}
		if err := a.deliver(sheet.Bytes(), path); err != nil {
			return err
		}
		a.note(fmt.Sprintf("rows to evaluate: %d; fill in their outputs, run 'nestquad tell', then ask again", bytes.Count(sheet.Bytes(), []byte("\n"))-1))
		return nil
	})
	return &sheet
}

func (a *app) deliver(sheet []byte, path string) error {
	if path == "" {
		_, err := a.stdout.Write(sheet)
		return err
	}
	err := writeNew(path, sheet)
	if errors.Is(err, fs.ErrExist) {
		return nestquad.BadInput("%s exists and may hold results that you have typed; name a new file", path)
	}
	return err
}
