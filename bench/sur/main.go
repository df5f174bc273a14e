// Command sur measures sequential design: go run ./bench/sur [-seeds N] [-first SEED] [-only NAME] STUDY.
//
//	optimize     regret of each criterion on exact functions
//	noise        knowledge gradient against expected improvement, under noise
//	failure      error and coverage for probabilities of failure
//	acquisition  error against time for the look-ahead value
//	regret       look-ahead's regret against evaluations and seconds
//	stk          one step beside the Octave toolbox STK
package main

import (
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"gonum.org/v1/gonum/stat"
)

var (
	seeds = flag.Int("seeds", 20, "runs of each case")
	first = flag.Uint64("first", 1, "the first seed of optimize, noise, failure and regret")
	only  = flag.String("only", "", "run only the cases whose names contain this")

	table = tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
)

func main() {
	studies := map[string]func(){
		"optimize": optimizeStudy, "noise": noiseStudy, "failure": failureStudy,
		"acquisition": acquisitionStudy, "regret": regretStudy, "stk": stkStudy,
	}
	flag.Parse()
	study, ok := studies[flag.Arg(0)]
	if !ok {
		log.Fatalf("name a study: %s", strings.Join(slices.Sorted(maps.Keys(studies)), ", "))
	}
	study()
	check(table.Flush())
}

func wanted(names ...any) bool { return strings.Contains(fmt.Sprintln(names...), *only) }

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func quantile(p float64, values []float64) float64 {
	return stat.Quantile(p, stat.LinInterp, slices.Sorted(slices.Values(values)), nil)
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}
