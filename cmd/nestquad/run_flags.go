package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/nestquad/nestquad/gp"
	"github.com/nestquad/nestquad/kernels"
	"github.com/nestquad/nestquad/nkq"
)

// kernelFlags steer kernel quadrature, in run and in compare.
type kernelFlags struct {
	points, stage2, solver string
	independent            bool
	families               []string
	lengthscales           []float64
	lambda                 float64
	memory                 memoryFlag
}

func (f *kernelFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.points, "points", "designed", "nodes of nkq: designed, iid or sobol")
	flags.BoolVar(&f.independent, "independent", false, "draw fresh inner nodes for each outer one")
	flags.StringVar(&f.stage2, "stage2", "smooth", "smooth (fit J, then apply f) or paper (quadrature of f at the nodes)")
	flags.StringSliceVar(&f.families, "kernel", nil, "gaussian, matern12, matern32, matern52 or matern72 (default: fitted)")
	flags.Float64SliceVar(&f.lengthscales, "lengthscale", nil, "one for all axes, or one for each with the outer axes first (default: fitted)")
	flags.Lookup("lengthscale").DefValue = ""
	flags.Float64Var(&f.lambda, "lambda", 0, "the λ of K + NλI (default: fitted)")
	flags.StringVar(&f.solver, "solver", "auto", "auto, dense, nystrom, features, sparse, or another in docs/solvers.md")
	f.memory.register(cmd)
}

func (f *kernelFlags) options(cmd *cobra.Command) (nkq.Options, error) {
	points, pointsErr := nkq.ParsePoints(f.points)
	stage2, stage2Err := nkq.ParseStage2(f.stage2)
	solver, solverErr := gp.ParseMethod(f.solver)
	o := nkq.Options{
		Points: points, Stage2: stage2, Independent: f.independent,
		Solver: gp.Solver{Method: solver, MaxMemory: int64(f.memory)},
		Kernel: nkq.Kernel{Lengthscales: f.lengthscales},
	}
	if cmd.Flags().Changed("lambda") {
		o.Kernel.Lambda = &f.lambda
	}
	for _, name := range f.families {
		family, err := kernels.ParseFamily(name)
		if err != nil {
			return o, err
		}
		o.Kernel.Families = append(o.Kernel.Families, family)
	}
	return o, cmp.Or(pointsErr, stage2Err, solverErr)
}
