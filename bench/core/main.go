// Command core times Gram assembly, dense weights and a whole nested estimate
// beside the NumPy and SciPy versions in peer.py.
package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"slices"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/gp"
	"github.com/nestquad/nestquad/kernels"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/nkq"
	"github.com/nestquad/nestquad/points"
)

//go:embed peer.py
var peerScript string

const lengthscale, nugget = 0.3, 1e-8

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func bestTime(task func()) float64 {
	best, total := math.Inf(1), 0.0
	for runs := 0; runs < 4 || total < 0.3; runs++ {
		start := time.Now()
		task()
		seconds := time.Since(start).Seconds()
		best, total = min(best, seconds), total+seconds
	}
	return best
}

func main() {
	command := exec.Command("python3", "-c", peerScript)
	command.Stderr = os.Stderr
	output, err := command.Output()
	check(err)
	var peer map[string]float64
	check(json.Unmarshal(output, &peer))
	fmt.Printf("%s\n%-44s %10s %10s %10s\n", blas.Backend(), "best of several runs", "ours, ms", "peer, ms", "peer/ours")
	row := func(label, key string, ours float64) {
		fmt.Printf("%-44s %10.3f %10.3f %10.2f\n", label, 1e3*ours, 1e3*peer[key], peer[key]/ours)
	}

	ctx, bases := context.Background(), make([]measure.Base, 4)
	kernel := kernels.Product{Family: kernels.Gaussian, Lengthscales: slices.Repeat([]float64{lengthscale}, 4)}
	for _, n := range []int{1024, 4096} {
		x, gram := points.Take(points.NewIID(4, 1), 0, n), mat.NewSymDense(n, nil)
		row(fmt.Sprintf("Gram matrix, n = %d", n), fmt.Sprint("gram ", n), bestTime(func() { kernels.Gram(gram, kernel, x) }))
	}
	var seconds float64
	for n := 32; n <= 4096; n *= 2 {
		x, design := points.Take(points.NewIID(4, 1), 0, n), new(gp.Design)
		seconds = bestTime(func() {
			check(design.Reset(ctx, x, gp.Prior{Kernel: kernel, Nugget: nugget, ZeroMean: true}, gp.Solver{Method: gp.Dense}))
			if _, err := design.Rule(ctx, bases); err != nil {
				log.Fatal(err)
			}
		})
		row(fmt.Sprintf("dense weights, n = %d", n), fmt.Sprint("weights ", n), seconds)
	}
	row("the same, against bare dpotrf", "dpotrf 4096", seconds)

	joint, err := measure.New(measure.Spec{
		Variables: []measure.Variable{measure.Var("t", measure.Uniform(0, 1)), measure.Var("x", measure.Uniform(0, 1))},
		Outer:     []string{"t"},
	})
	check(err)
	problem := nkq.Problem{
		Measure: joint,
		G:       nestquad.Func(func(v []float64) float64 { return v[0]*v[0]*math.Sqrt(v[0]) + v[1]*v[1]*math.Sqrt(v[1]) }),
		F:       nkq.OuterFunc(func(j, _ []float64) float64 { return j[0] * j[0] }),
	}
	for _, stage2 := range []nkq.Stage2{nkq.Paper, nkq.Smooth} {
		for i, nodes := range []string{"independent", "shared"} {
			options := nkq.Options{
				Inner: 256, Outer: 256, Points: nkq.IID, Stage2: stage2, Independent: i == 0,
				Kernel: nkq.Kernel{Families: []kernels.Family{kernels.Matern32}, Lengthscales: []float64{lengthscale}, Lambda: new(nugget / 256)},
			}
			row(fmt.Sprintf("N = T = 256, %s nodes, %v", nodes, stage2), "nested", bestTime(func() {
				_, err := nkq.Estimate(ctx, problem, options)
				check(err)
			}))
		}
	}
}
