// Command simulator measures how package simulator scales with jobs, and what it
// costs a row. Run it from the repository's root; it needs python3 on PATH.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/simulator"
)

func main() {
	slowRows := flag.Int("slow", 512, "rows for the simulator that sleeps; 0 skips it")
	fastRows := flag.Int("fast", 1<<18, "rows for the simulator that only copies; 0 skips it")
	flag.Parse()
	dir, err := os.MkdirTemp("", "nestquad")
	if err != nil {
		log.Fatal(err)
	}
	if err := errors.Join(scaling(dir, *slowRows), overhead(dir, *fastRows), os.RemoveAll(dir)); err != nil {
		log.Fatal(err)
	}
}

func scaling(dir string, rows int) error {
	if rows == 0 {
		return nil
	}
	seconds := map[int]float64{}
	for _, jobs := range []int{1, 8} {
		var err error
		seconds[jobs], err = timeRun(rows, simulator.Config{
			Model: simulator.Model{Variables: names("x", 2), Outputs: []string{"y"}},
			Route: simulator.Command("python3 bench/simulator/sleep.py"),
			Jobs:  jobs, Journal: filepath.Join(dir, fmt.Sprint("jobs", jobs)),
		})
		if err != nil {
			return err
		}
	}
	fmt.Printf("%d rows of 50 ms: 1 job %.2f s, 8 jobs %.2f s, ratio %.2f\n", rows, seconds[1], seconds[8], seconds[1]/seconds[8])
	return nil
}

// overhead times whole runs of a simulator that copies inputs to outputs, so its
// figures are upper bounds on our own cost.
func overhead(dir string, rows int) error {
	if rows == 0 {
		return nil
	}
	for _, shape := range []struct{ variables, outputs int }{{2, 1}, {13, 4}, {50, 10}} {
		config := simulator.Config{
			Model:   simulator.Model{Variables: names("x", shape.variables), Outputs: names("y", shape.outputs)},
			Route:   simulator.Command(fmt.Sprintf("cut -d, -f1-%d | tr x y", shape.outputs)),
			Journal: filepath.Join(dir, fmt.Sprint("variables", shape.variables)),
		}
		fresh, err := timeRun(rows, config)
		if err != nil {
			return err
		}
		resumed, err := timeRun(rows, config)
		if err != nil {
			return err
		}
		fmt.Printf("%d rows, %d in and %d out: %.1f µs a row with the journal, %.1f µs to resume\n",
			rows, shape.variables, shape.outputs, 1e6*fresh/float64(rows), 1e6*resumed/float64(rows))
	}
	return nil
}

func names(prefix string, n int) (list []string) {
	for k := range n {
		list = append(list, fmt.Sprint(prefix, k+1))
	}
	return list
}

// timeRun returns the seconds from Open to Close, for a simulator whose outputs are its first inputs.
func timeRun(rows int, config simulator.Config) (float64, error) {
	random := rand.New(rand.NewPCG(1, 1))
	points, outputs := mat.NewDense(rows, len(config.Model.Variables), nil), mat.NewDense(rows, len(config.Model.Outputs), nil)
	points.Apply(func(int, int, float64) float64 { return random.NormFloat64() }, points)
	ctx, start := context.Background(), time.Now()
	g, err := simulator.Open(ctx, config)
	if err != nil {
		return 0, err
	}
	err = errors.Join(g.Evaluate(ctx, outputs, points), g.Close())
	seconds := time.Since(start).Seconds()
	if err == nil && !mat.Equal(outputs, points.Slice(0, rows, 0, g.Outputs())) {
		err = errors.New("the outputs differ from the inputs")
	}
	return seconds, err
}
