// Command lowrank measures the solvers for large budgets, beside SciPy and
// scikit-learn where they do the same job, and draws the plots of docs/solvers.md.
//
//	go run ./bench/lowrank [-plots docs/img] [-only "gaussian, d = 2"] STUDY
package main

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"maps"
	"math"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/gp"
	"github.com/nestquad/nestquad/kernels"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/points"
)

//go:embed peer.py
var peerScript string

var ctx = context.Background()

var studies = map[string]func(){
	"dense": againstDense, "million": million, "features": featureSpeed, "structured": structured, "auto": auto,
	"table": noisyTable, "option": optionShock, "landmarks": landmarks,
	"rates": rates, "density": density, "scores": scores,
}

func main() {
	only := flag.String("only", "", "in dense, million and auto, keep the kernels whose label holds this `text`")
	flag.Parse()
	if flag.NArg() != 1 || studies[flag.Arg(0)] == nil {
		log.Fatalf("name one study: %v", slices.Sorted(maps.Keys(studies)))
	}
	standardKernels = slices.DeleteFunc(standardKernels, func(k kernels.Product) bool { return !strings.Contains(label(k), *only) })
	fmt.Println(blas.Backend())
	studies[flag.Arg(0)]()
}

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

// askPeer sends a request to peer.py and returns its named figures.
func askPeer(request map[string]any) (figures map[string]float64) {
	command := exec.Command("python3", "-c", peerScript)
	command.Stdin, command.Stderr = bytes.NewReader(must(json.Marshal(request))), os.Stderr
	return *must(&figures, json.Unmarshal(must(command.Output()), &figures))
}

// fastest returns the least time that task takes in the given number of runs.
func fastest(runs int, task func()) float64 {
	best := math.Inf(1)
	for range runs {
		runtime.GC()
		start := time.Now()
		task()
		best = min(best, time.Since(start).Seconds())
	}
	return best
}

// peakMegabytes is the most that the Go runtime has held from the system. BLAS's own buffers add a few more.
func peakMegabytes() float64 {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.Sys) / 1e6
}

func isotropic(family kernels.Family, dim int, lengthscale float64) kernels.Product {
	return kernels.Product{Family: family, Lengthscales: slices.Repeat([]float64{lengthscale}, dim)}
}

// standardKernels covers two dimensions and two smoothnesses, for the unit cube.
var standardKernels = []kernels.Product{
	isotropic(kernels.Gaussian, 2, 0.3), isotropic(kernels.Matern52, 2, 0.6),
	isotropic(kernels.Gaussian, 8, 1.5), isotropic(kernels.Matern52, 8, 3),
}

func label(k kernels.Product) string { return fmt.Sprintf("%v, d = %d", k.Family, len(k.Lengthscales)) }

func uniformNodes(n, dim int, seed uint64) *mat.Dense {
	return points.Take(points.NewIID(dim, seed), 0, n)
}

func normalBases(dim int) []measure.Base {
	return slices.Repeat([]measure.Base{measure.StandardNormal}, dim)
}

// integrand is smooth, has mean 1 on the unit cube, and is no polynomial.
func integrand(x []float64) float64 {
	product, rate := 1.0, 4/float64(len(x))
	for _, v := range x {
		product *= math.Cos(rate*v-0.5) * rate / (math.Sin(rate-0.5) + math.Sin(0.5))
	}
	return product
}

// A trial is one timed computation of weights.
type trial struct {
	design         *gp.Design
	seconds, error float64
}

func (t trial) String() string {
	return fmt.Sprintf("%-9s rank %7d  Nλ %.0e  %8.3f s  error %.1e", t.design.Solver(), t.design.Rank(), t.design.Lambda()*float64(t.design.Len()), t.seconds, t.error)
}

// integrate times the weights at x on the unit cube, and applies them to f, whose mean is 1.
func integrate(runs int, x *mat.Dense, prior gp.Prior, solver gp.Solver, f func([]float64) float64) (t trial) {
	var rule gp.Rule
	t.seconds = fastest(runs, func() {
		t.design = must(gp.NewDesign(ctx, x, prior, solver))
		rule = must(t.design.Rule(ctx, make([]measure.Base, x.RawMatrix().Cols)))
	})
	terms := make([]float64, len(rule.Weights))
	for i, w := range rule.Weights {
		terms[i] = w * f(x.RawRowView(i))
	}
	t.error = math.Abs(floats.SumCompensated(terms) - 1)
	return t
}
