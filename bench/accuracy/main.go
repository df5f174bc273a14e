// Command accuracy measures error, coverage and time on folders of model files
// whose exact values stand in reference.json.
//
//	go run ./bench/accuracy -budget 1024 examples bench/accuracy/tuning bench/accuracy/likelihoods bench/accuracy/unseen
//
// Gain is the error of nested QMC at its best split over ours, capped at 1,000.
// Width is the median half-width of the interval over our error.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"maps"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"runtime/pprof"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/nestquad/nestquad/internal/modelfile"
	"github.com/nestquad/nestquad/nkq"
)

type reference struct {
	Exact  float64       `json:"exact"`
	Within float64       `json:"exact_within"`
	QMC    map[int]split `json:"nested_qmc"`
}

type split struct {
	Inner int     `json:"inner"`
	Outer int     `json:"outer"`
	RMSE  float64 `json:"rmse"`
}

var verbose = flag.Bool("v", false, "print every run")

type summary struct{ rmse, covered, width, seconds float64 }

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func study(p nkq.Problem, o nkq.Options, ref reference, seeds int) (s summary, err error) {
	var halfWidths, seconds []float64
	for seed := range seeds {
		o.Seed = uint64(seed + 1)
		start := time.Now()
		result, err := nkq.Estimate(context.Background(), p, o)
		if err != nil {
			return s, fmt.Errorf("seed %d: %w", o.Seed, err)
		}
		if *verbose && o.Budget > 0 { // not while seeking the best split
			fmt.Printf("  seed %d: error %.2g ± %.2g %v\n", o.Seed, result.Estimate-ref.Exact, result.Interval.HalfWidth(), result.Choices)
		}
		halfWidths, seconds = append(halfWidths, result.Interval.HalfWidth()), append(seconds, time.Since(start).Seconds())
		s.rmse = math.Hypot(s.rmse, (result.Estimate-ref.Exact)/math.Sqrt(float64(seeds)))
		if i := result.Interval; i != nil && i[0]-ref.Within <= ref.Exact && ref.Exact <= i[1]+ref.Within {
			s.covered += 1 / float64(seeds)
		}
	}
	s.rmse = max(s.rmse, ref.Within)
	s.width, s.seconds = median(halfWidths)/s.rmse, median(seconds)
	return s, nil
}

// bestSplit tries nested QMC at every power of two, on 200 seeds. Splits too
// coarse for f to be defined do not count.
func bestSplit(p nkq.Problem, ref reference, budget int) split {
	best := split{RMSE: math.Inf(1)}
	for inner := 2; inner <= budget/8; inner *= 2 {
		s, err := study(p, nkq.Options{Method: nkq.NQMC, Inner: inner, Outer: budget / inner}, ref, 200)
		if err == nil && s.rmse < best.RMSE {
			best = split{inner, budget / inner, s.rmse}
		}
	}
	return best
}

func main() {
	budget := flag.Int("budget", 1024, "evaluations of g")
	seeds := flag.Int("seeds", 20, "runs of each problem")
	method := flag.String("method", "auto", "the estimator")
	only := flag.String("only", "", "a regular expression for the problems' names")
	save := flag.Bool("save", false, "store in reference.json the nested QMC errors that it lacked")
	profile := flag.String("cpuprofile", "", "write a CPU profile to this file")
	flag.Parse()
	if *profile != "" {
		must(0, pprof.StartCPUProfile(must(os.Create(*profile))))
		defer pprof.StopCPUProfile()
	}
	options, wanted := nkq.Options{Method: must(nkq.ParseMethod(*method)), Budget: *budget}, must(regexp.Compile(*only))
	for _, folder := range flag.Args() {
		path := filepath.Join(folder, "reference.json")
		var references map[string]reference
		must(0, json.Unmarshal(must(os.ReadFile(path)), &references))
		fmt.Printf("%-24s %9s %7s %8s %7s %8s\n", filepath.Base(folder), "error", "gain", "covered", "width", "seconds")
		var gains, covered, widths []float64
		for _, name := range slices.Sorted(maps.Keys(references)) {
			if !wanted.MatchString(name) {
				continue
			}
			model, ref := must(modelfile.Load(filepath.Join(folder, name+".yaml"))), references[name]
			problem := must(model.Problem(model.G))
			if _, ok := ref.QMC[*budget]; !ok {
				known := map[int]split{*budget: bestSplit(problem, ref, *budget)}
				maps.Copy(known, ref.QMC)
				ref.QMC = known
				references[name] = ref
			}
			s, err := study(problem, options, ref, *seeds)
			if err != nil {
				fmt.Printf("%-24s %v\n", name, err)
				continue
			}
			gain := min(1000, ref.QMC[*budget].RMSE/s.rmse)
			gains, covered, widths = append(gains, gain), append(covered, s.covered), append(widths, s.width)
			fmt.Printf("%-24s %9.2g %7.1f %7.0f%% %7.1f %8.2f\n", name, s.rmse, gain, 100*s.covered, s.width, s.seconds)
		}
		if gains != nil {
			fmt.Printf("gain %.1f, worst %.2f; covered %.0f%%, worst %.0f%%; width %.1f\n\n", stat.GeometricMean(gains, nil),
				slices.Min(gains), 100*stat.Mean(covered, nil), 100*slices.Min(covered), median(widths))
		}
		if *save {
			must(0, os.WriteFile(path, append(must(json.MarshalIndent(references, "", " ")), '\n'), 0o644))
		}
	}
}
