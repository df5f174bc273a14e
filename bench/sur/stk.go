package main

import (
	"context"
	_ "embed"
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/gp"
	"github.com/nestquad/nestquad/kernels"
	"github.com/nestquad/nestquad/points"
	"github.com/nestquad/nestquad/sur"
)

//go:embed octave/step.m
var stkScript string

// knowledgeCandidates keeps STK's knowledge gradient to a second; step.m repeats it.
const knowledgeCandidates = 500

// stkStudy times a step from the raw data: the factorisation, then the criterion
// at every candidate. The kernel is Gaussian, the one form that the two share in
// several dimensions. The sites of the knowledge gradient are the data.
func stkStudy() {
	fmt.Fprintln(table, "dim\tdata\tcandidates\tcriterion\tours, ms\tSTK, ms\tratio\tlargest difference over largest value")
	for _, c := range []struct {
		dim, n, candidates int
		lengthscale        float64
	}{{2, 30, 1000, 0.15}, {6, 100, 2000, 0.4}, {6, 300, 10000, 0.3}} {
		x, candidates := points.Take(points.NewSobol(c.dim, 1), 0, c.n), points.Take(points.NewSobol(c.dim, 2), 0, c.candidates)
		y := make([]float64, c.n)
		for i := range y {
			y[i] = hartmann.f(x.RawRowView(i))
		}
		theirs := runSTK(slices.Concat([]float64{float64(c.dim), float64(c.n), float64(c.candidates), c.lengthscale}, x.RawMatrix().Data, y, candidates.RawMatrix().Data))
		prior := gp.Prior{Kernel: kernels.Product{Family: kernels.Gaussian, Lengthscales: slices.Repeat([]float64{c.lengthscale}, c.dim)}}
		for k, h := range []sur.Optimizer{sur.ExpectedImprovement{}, sur.KnowledgeGradient{}} {
			if k == 1 {
				candidates = blas.Rows(candidates, 0, knowledgeCandidates)
			}
			count := candidates.RawMatrix().Rows
			var gains []float64
			seconds := math.Inf(1)
			for range 10 {
				start := time.Now()
				gains = step(h, prior, x, y, candidates)
				seconds = min(seconds, time.Since(start).Seconds())
			}
			peer := theirs[k*(1+c.candidates):][:1+count]
			fmt.Fprintf(table, "%d\t%d\t%d\t%v\t%.2f\t%.1f\t%.1f\t%.1g\n", c.dim, c.n, count, h, 1000*seconds, 1000*peer[0], peer[0]/seconds,
				floats.Distance(gains, peer[1:], math.Inf(1))/floats.Max(gains))
		}
	}
}

func step(h sur.Optimizer, prior gp.Prior, x *mat.Dense, y []float64, candidates *mat.Dense) []float64 {
	loop := must(sur.NewLoop(cube(x.RawMatrix().Cols, 0, 1), h, sur.Options{Exact: true, Prior: &prior, Amplitude: 1}))
	check(loop.Tell(x, y))
	return sur.Gains(h, must(loop.Belief(context.Background())).At(x), candidates)
}

// runSTK exchanges numbers with step.m as raw doubles.
func runSTK(input []float64) []float64 {
	dir := must(os.MkdirTemp("", "stk"))
	check(os.WriteFile(filepath.Join(dir, "input"), must(binary.Append(nil, binary.NativeEndian, input)), 0o600))
	command := exec.Command("octave", "--no-gui", "--quiet", "--eval", stkScript)
	command.Dir, command.Stderr = dir, os.Stderr
	data := must(command.Output())
	check(os.RemoveAll(dir))
	output := make([]float64, len(data)/8)
	must(binary.Decode(data, binary.NativeEndian, output))
	return output
}
