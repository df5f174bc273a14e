// Command voi measures the accuracy and speed of package voi. Run it from the
// repository's root:
//
//	go run ./bench/voi [-runs N] models   errors and coverage from models
//	go run ./bench/voi [-runs N] tables   the same from tables, beside mgcv
//	go run ./bench/voi [-rows N] [-params FILE -nb FILE] speed   one table, beside mgcv
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"log"
	"math"
	"strings"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/nestquad/nestquad/internal/modelfile"
	"github.com/nestquad/nestquad/voi"
)

var (
	runs   = flag.Int("runs", 0, "seeds or tables for each problem (default 10 models, 50 tables)")
	rows   = flag.Int("rows", 0, "rows of each table (default 1000, or 10000 for speed)")
	only   = flag.String("only", "", "run only the problems whose file has this in its name")
	alone  = flag.Bool("alone", false, "leave mgcv out")
	params = flag.String("params", "", "for speed, the R package voi's chemo_pars as CSV, in place of simulated rows")
	nb     = flag.String("nb", "", "and its chemo_nb")
)

func main() {
	flag.Parse()
	study, ok := map[string]func(problem){"models": studyModel, "tables": studyTables}[flag.Arg(0)]
	switch {
	case flag.Arg(0) == "speed":
		studySpeed()
	case !ok:
		log.Fatal("name a study: models, tables or speed")
	default:
		for _, p := range problems {
			if strings.Contains(p.path, *only) {
				study(p)
			}
		}
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

// A score collects the results for one quantity.
type score struct {
	errors             []float64
	covered, halfWidth float64
}

func (s *score) add(v voi.Value, q quantity) {
	s.errors = append(s.errors, v.Estimate-q.truth)
	s.halfWidth += v.Interval.HalfWidth()
	if v.Interval[0] <= q.truth+q.slack && q.truth-q.slack <= v.Interval[1] {
		s.covered++
	}
}

func (s score) rmse() float64 { return floats.Norm(s.errors, 2) / math.Sqrt(float64(len(s.errors))) }

var scoreHeader = fmt.Sprintf("%-24s %9s %9s %9s %9s %10s %8s", "", "truth", "bias", "rmse", "worst", "half-width", "coverage")

func (s score) row(q quantity) string {
	n := float64(len(s.errors))
	return fmt.Sprintf("%-24s %9.3f %9.2g %9.3g %9.3g %10.3g %7.0f%%",
		q, q.truth, floats.Sum(s.errors)/n, s.rmse(), floats.Norm(s.errors, math.Inf(1)), s.halfWidth/n, 100*s.covered/n)
}

func (q quantity) of(a *voi.Analysis, m *modelfile.Model) voi.Value {
	switch ctx := context.Background(); {
	case q.size > 0:
		return must(a.EVSI(ctx, must(m.StudyData(q.size))...))
	case q.group == "":
		return must(a.EVPI(ctx))
	default:
		return must(a.EVPPI(ctx, strings.Split(q.group, ",")...))
	}
}

func studyModel(p problem) {
	m, seeds := must(modelfile.Load(p.path)), cmp.Or(*runs, 10)
	scores, seconds := make([]score, len(p.quantities)), make([]float64, 1+len(p.quantities))
	for seed := range seeds {
		start := time.Now()
		a := must(voi.FromModel(context.Background(), m.Uncertain(m.G), m.Decision(p.wtp), voi.Options{Budget: p.budget, Seed: uint64(seed + 1)}))
		seconds[0] += time.Since(start).Seconds() / float64(seeds)
		for k, q := range p.quantities {
			start = time.Now()
			scores[k].add(q.of(a, m), q)
			seconds[1+k] += time.Since(start).Seconds() / float64(seeds)
		}
	}
	fmt.Printf("\n%s: %d evaluations, %d seeds, %.2f s to fit\n%s %8s\n", p.path, p.budget, seeds, seconds[0], scoreHeader, "seconds")
	for k, q := range p.quantities {
		fmt.Printf("%s %8.2f\n", scores[k].row(q), seconds[1+k])
	}
}
