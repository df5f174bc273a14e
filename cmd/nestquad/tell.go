package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/simulator"
)

func newTellCommand(a *app) *cobra.Command {
	var journal string
	var replace bool
	cmd := &cobra.Command{
		Use:   "tell SHEET... --journal FILE",
		Short: "Enter results that were evaluated by hand",
		Long: `Tell enters the outputs of rows that ask wrote. A SHEET is CSV as a spreadsheet
saves it, or - for standard input. It needs the column row_id and the outputs.
Rows may come in any order and in parts: those with no outputs are left for later.`,
		Args: func(_ *cobra.Command, sheets []string) error {
			if len(sheets) == 0 || journal == "" {
				return errors.New("name the sheet and the journal, as in: nestquad tell batch1.csv --journal study.journal")
			}
			return nil
		},
		RunE: func(_ *cobra.Command, sheets []string) error {
			for _, sheet := range sheets {
				if err := a.tell(sheet, journal, replace); err != nil {
					return err
				}
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&journal, "journal", "", "the `file` that was given to ask")
	cmd.Flags().BoolVar(&replace, "replace", false, "correct rows that were told before with other outputs")
	return cmd
}

func (a *app) tell(sheet, journal string, replace bool) (err error) {
	file := os.Stdin
	if sheet == "-" {
		sheet = "standard input"
	} else if file, err = os.Open(sheet); err != nil {
		return nestquad.BadInput("%w", err)
	} else {
		a.onExit(file.Close)
	}
	// In "ask | program | tell -", ask holds the journal until it starts to write.
	results := bufio.NewReader(file)
	if _, err := results.Peek(1); err != nil && !errors.Is(err, io.EOF) {
		return nestquad.BadInput("%w", err)
	}
	receipt, err := simulator.Tell(journal, results, sheet, replace)
	if err != nil {
		return err
	}
	if a.json {
		return a.printJSON(receipt)
	}
	_, err = fmt.Fprintf(a.stdout, "recorded %d, already known %d, still waiting %d\n", receipt.Recorded, receipt.Repeated, receipt.Waiting)
	return err
}
