package main

import (
	"context"
	"flag"
	"fmt"
	"math"
	"regexp"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/internal/genz"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/points"
	"github.com/nestquad/nestquad/quad"
)

var (
	only      = flag.String("only", "", "run only the cases whose label matches this pattern")
	verbose   = flag.Bool("v", false, "print each run")
	harder    = flag.Float64("harder", 1, "multiply the Genz families' rates by this")
	firstSeed = flag.Uint64("seed", 1, "the first seed of the genz and other studies")
)

// A tally compares Integrate with scrambled Sobol on some integrands.
type tally struct {
	gains, errors, widths []float64
	covered               int
	seconds               float64
}

// add integrates g. Sobol's error is a geometric mean over scrambles, so that only ours is noisy.
func (t *tally) add(joint *measure.Joint, g nestquad.Func, exact float64, budget int, seed uint64) {
	errorOf := func(estimate float64) float64 { return max(math.Abs(estimate/exact-1), 1e-16) }
	start := time.Now()
	r := must(quad.Integrate(context.Background(), joint, g, quad.Options{Budget: budget, Seed: seed}))[0]
	t.seconds += time.Since(start).Seconds()
	plain := make([]float64, 16)
	for s := range plain {
		bases, sum := joint.Bases(), 0.0
		x := must(joint.Map(measure.FromUnit(points.Take(points.NewSobol(len(bases), points.Split(seed, 100, s)), 0, budget), bases)))
		for i := range budget {
			sum += g(x.RawRowView(i))
		}
		plain[s] = errorOf(sum / float64(budget))
	}
	ours := errorOf(r.Estimate)
	if *verbose {
		fmt.Printf("    error %9.2g ± %-8.2g %v\n", r.Estimate/exact-1, r.Interval.HalfWidth()/math.Abs(exact), r.Choices)
	}
	t.gains, t.errors = append(t.gains, stat.GeometricMean(plain, nil)/ours), append(t.errors, ours)
	if r.Interval != nil {
		t.widths = append(t.widths, r.Interval.HalfWidth()/math.Abs(exact)/ours)
	}
	if r.Interval.Contains(exact) {
		t.covered++
	}
}

func (t *tally) merge(other tally) {
	t.gains, t.errors, t.widths = append(t.gains, other.gains...), append(t.errors, other.errors...), append(t.widths, other.widths...)
	t.covered, t.seconds = t.covered+other.covered, t.seconds+other.seconds
}

func (t *tally) print(label string) {
	if n := len(t.gains); n > 0 {
		fmt.Printf("%-30s %9.2g %9.3g %9s %11.2g %8.2f\n", label, stat.GeometricMean(t.errors, nil), stat.GeometricMean(t.gains, nil),
			percent(t.covered, n), stat.GeometricMean(t.widths, nil), t.seconds/float64(n))
	}
}

func printHeader() {
	fmt.Printf("%-30s %9s %9s %9s %11s %8s\n", "geometric means", "error", "gain", "coverage", "width/error", "seconds")
}

// runCase prints and returns the tally of one kind of integrand.
func runCase(name string, joint *measure.Joint, budget int, draw func(seed uint64) (nestquad.Func, float64)) (t tally) {
	label := fmt.Sprintf("%s d=%d n=%d", name, len(joint.Bases()), budget)
	for seed := *firstSeed; seed < *firstSeed+uint64(*runs) && regexp.MustCompile(*only).MatchString(label); seed++ {
		g, exact := draw(seed)
		t.add(joint, g, exact, budget, seed)
	}
	t.print(label)
	return t
}

func genzStudy() {
	printHeader()
	var all, smooth tally
	for _, budget := range []int{256, 4096} {
		for _, dim := range []int{1, 2, 5, 10} {
			var here tally
			for _, family := range genz.Families {
				family.Difficulty *= *harder
				t := runCase(family.Name, genz.Cube(dim), budget, func(seed uint64) (nestquad.Func, float64) { return family.Draw(dim, seed) })
				if all.merge(t); family.Smooth {
					here.merge(t)
				}
			}
			here.print(fmt.Sprintf("  SMOOTH d=%d n=%d", dim, budget))
			smooth.merge(here)
		}
	}
	smooth.print("  ALL SMOOTH")
	all.print("  ALL")
	for _, c := range []struct {
		name  string
		g     nestquad.Func
		exact float64
	}{
		{"exp(x)", func(x []float64) float64 { return math.Exp(x[0]) }, math.E - 1},
		{"sin(30x)", func(x []float64) float64 { return math.Sin(30 * x[0]) }, (1 - math.Cos(30)) / 30},
		{"|x − 0.3|", func(x []float64) float64 { return math.Abs(x[0] - 0.3) }, 0.29},
	} {
		for _, budget := range []int{32, 256, 4096} {
			runCase(c.name, genz.Cube(1), budget, func(uint64) (nestquad.Func, float64) { return c.g, c.exact })
		}
	}
}
