package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/nestquad/nestquad"
)

func newEVPPICommand(a *app) *cobra.Command {
	var f voiFlags
	var tables tableFlags
	cmd := &cobra.Command{
		Use:   "evppi [MODEL]",
		Short: "Value learning some or all parameters before a decision (EVPPI, EVPI)",
		Long: `Evppi values perfect information about each group of parameters, and about all of
them. Without --of it ranks every parameter. It works from a model, or from the
tables of a finished probabilistic sensitivity analysis.`,
		Example: `  nestquad evppi examples/two-treatments.yaml --of x5,x14 --of x5 --budget 1024
  nestquad evppi examples/voi/screening.yaml --report screening.html
  nestquad evppi --params pars.csv --nb nb.csv --of 'rr[1,2],cost'
  nestquad evppi --params pars.csv --costs c.csv --effects e.csv --wtp 20000`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 1 {
				return fmt.Errorf("evppi takes one model file, or none with --params; got %d arguments %q", len(args), args)
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if (len(args) == 1) == tables.given() {
				return nestquad.BadInput("give either a MODEL, or tables: --params FILE with --nb FILE, or with --costs FILE --effects FILE --wtp W")
			}
			f.rank = f.rank || len(f.of) == 0
			return f.run(cmd, a, func(q *inquiry) error {
				if tables.given() {
					return tables.analyse(cmd, a, q)
				}
				return q.analyseModel(cmd.Context(), a, args[0])
			})
		},
	}
	f.register(cmd)
	tables.register(cmd)
	return cmd
}
