package main

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/nkq"
	"github.com/nestquad/nestquad/points"
	"github.com/nestquad/nestquad/sur"
)

// A firstBatch is two of some sites, with its look-ahead value by a long run of nested QMC.
type firstBatch struct {
	sites *sur.Field
	a, b  int
	value float64
}

// firstBatches takes promising pairs from posteriors part-way through runs.
func firstBatches() (batches []firstBatch) {
	ctx := context.Background()
	for k, o := range slices.Repeat([]objective{ackley, dropWave, cosine8, branin, hartmann, camel}, 2) {
		run := must(sur.Optimize(ctx, o.box, nestquad.Func(o.f), sur.ExpectedImprovement{}, sur.Options{Budget: o.budget / 3, Exact: true, Seed: uint64(100 + k)}))
		b := run.Belief
		pool := points.Take(points.NewSobol(len(run.X), 1), 0, 1024)
		order := make([]int, 1024)
		floats.Argsort(sur.Gains(sur.ExpectedImprovement{}, b.At(b.Nodes()), pool), order)
		slices.Reverse(order)
		var x mat.Dense
		x.Stack(blas.Pick(pool, order[:128]), b.Nodes())
		sites := b.At(&x)
		for _, p := range [][2]int{{0, 1}, {2, 20}} {
			value := must(sur.LookAhead{Method: nkq.NQMC, Inner: 1024, Outer: 4096}.Value(ctx, sites, p[0], p[1], 1000))
			batches = append(batches, firstBatch{sites, p[0], p[1], value})
		}
	}
	return batches
}

type measurement struct {
	h              sur.LookAhead
	error, seconds float64
}

func measureLookAhead(h sur.LookAhead, batches []firstBatch) measurement {
	must(h.Value(context.Background(), batches[0].sites, 0, 1, 0)) // computes the weights
	const repeats = 2
	squares, fastest := 0.0, math.Inf(1)
	for r := range repeats {
		start := time.Now()
		for k, c := range batches {
			squares += square(must(h.Value(context.Background(), c.sites, c.a, c.b, points.Split(1, r, k)))/c.value - 1)
		}
		fastest = min(fastest, time.Since(start).Seconds())
	}
	return measurement{h, math.Sqrt(squares / float64(repeats*len(batches))), fastest / float64(len(batches))}
}

// timeFor is the least time at which runs reach an error: by interpolation, or
// else from the most accurate at the Monte Carlo rate, which flatters nested sampling.
func timeFor(target float64, runs []measurement) (seconds float64, extrapolated bool) {
	seconds = math.Inf(1)
	for _, fine := range runs {
		if fine.error > target {
			continue
		}
		seconds = min(seconds, fine.seconds)
		for _, coarse := range runs {
			if coarse.error > target && coarse.seconds < fine.seconds {
				share := math.Log(coarse.error/target) / math.Log(coarse.error/fine.error)
				seconds = min(seconds, coarse.seconds*math.Pow(fine.seconds/coarse.seconds, share))
			}
		}
	}
	if extrapolated = math.IsInf(seconds, 1); extrapolated {
		for _, run := range runs {
			seconds = min(seconds, run.seconds*square(run.error/target))
		}
	}
	return seconds, extrapolated
}

// acquisitionStudy runs on one core, and lets each baseline use its best split of nodes.
func acquisitionStudy() {
	batches := firstBatches()
	runtime.GOMAXPROCS(1)
	sizes := map[nkq.Method][][2]int{
		nkq.NKQ:  {{64, 32}, {128, 64}, {256, 128}},
		nkq.NQMC: {{64, 32}, {64, 64}, {128, 64}, {128, 128}, {256, 128}, {256, 256}, {512, 256}},
		nkq.NMC:  {{128, 64}, {128, 256}, {512, 128}, {256, 512}, {1024, 256}, {512, 1024}, {1024, 2048}},
		nkq.MLMC: {{128, 64}, {256, 128}},
	}
	methods, runs := []nkq.Method{nkq.NKQ, nkq.NQMC, nkq.NMC, nkq.MLMC}, map[nkq.Method][]measurement{}
	fmt.Fprintln(table, "method\tinner\touter\trelative error\tms")
	for _, method := range methods {
		for _, size := range sizes[method] {
			if wanted(method) {
				m := measureLookAhead(sur.LookAhead{Method: method, Inner: size[0], Outer: size[1]}, batches)
				runs[method] = append(runs[method], m)
				fmt.Fprintf(table, "%v\t%d\t%d\t%.2f%%\t%.2f\n", method, size[0], size[1], 100*m.error, 1000*m.seconds)
			}
		}
	}
	fmt.Fprintln(table, "\nerror\ttime over nkq's (> is extrapolated)")
	for _, ours := range runs[nkq.NKQ] {
		fmt.Fprintf(table, "%.2f%%", 100*ours.error)
		for _, method := range methods[1:] {
			seconds, extrapolated := timeFor(ours.error, runs[method])
			fmt.Fprintf(table, "\t%v %s%.1f", method, map[bool]string{true: ">"}[extrapolated], seconds/ours.seconds)
		}
		fmt.Fprintln(table)
	}
}
