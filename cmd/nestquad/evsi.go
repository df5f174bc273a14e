package main

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/nestquad/nestquad"
)

func newEVSICommand(a *app) *cobra.Command {
	var f voiFlags
	cmd := &cobra.Command{
		Use:   "evsi MODEL --size SIZES",
		Short: "Value a study before a decision (EVSI), and find its best size",
		Long: `Evsi values the study that the model file declares, at each size. With a
population and the study's costs, it gives the expected net benefit of sampling
and the best of the sizes.`,
		Example: `  nestquad evsi examples/chemotherapy/expressions.yaml --wtp 20000 --size 50,150,500
  nestquad evsi examples/voi/screening.yaml --size 100:1000:100 \
      --population 40000 --horizon 10 --discount 0.035 --fixed-cost 5e5 --unit-cost 3000`,
		Args: oneModel,
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case len(f.sizes) == 0 || slices.Min(f.sizes) == 0:
				return nestquad.BadInput("give the study's positive sizes, as in --size 50,150 or --size 50:500:50")
			case !(f.fixedCost >= 0 && f.unitCost >= 0 && f.fixedCost+f.unitCost < largestAmount):
				return nestquad.BadInput("a study's costs must be zero or positive; got %g and %g", f.fixedCost, f.unitCost)
			case f.costed() && !cmd.Flags().Changed("population"):
				return nestquad.BadInput("a study's costs are set against its value to a population; add --population PEOPLE, the number each year")
			}
			slices.Sort(f.sizes)
			return f.run(cmd, a, func(q *inquiry) error { return q.analyseModel(cmd.Context(), a, args[0]) })
		},
	}
	f.register(cmd)
	cmd.Flags().Var(&f.sizes, "size", "the study's sizes, as 50,150 or as first:last:step")
	cmd.Flags().Float64Var(&f.fixedCost, "fixed-cost", 0, "cost of the study, whatever its size")
	cmd.Flags().Float64Var(&f.unitCost, "unit-cost", 0, "further cost for each unit of size, over all arms")
	return cmd
}
