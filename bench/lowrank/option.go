package main

import (
	"fmt"
	"math"

	"github.com/nestquad/nestquad/gp"
	"github.com/nestquad/nestquad/internal/modelfile"
	"github.com/nestquad/nestquad/nkq"
)

// optionShock is "nestquad run --method nkq --inner 20000 --outer 2000 --max-memory 1GB", over a few seeds.
func optionShock() {
	const exact = 3.0736514097363
	model := must(modelfile.Load("examples/option-shock.yaml"))
	for seed := uint64(1); seed <= 5; seed++ {
		options := nkq.Options{Method: nkq.NKQ, Inner: 20_000, Outer: 2_000, Seed: seed, Solver: gp.Solver{MaxMemory: 1e9}}
		var result nkq.Result
		seconds := fastest(1, func() { result = must(nkq.Estimate(ctx, must(model.Problem(model.G)), options)) })
		fmt.Printf("seed %d: error %.1e, interval %v, %.1f s, peak memory %.0f MB\n  %v\n", seed, math.Abs(result.Estimate-exact), result.Interval, seconds, peakMegabytes(), result.Choices)
	}
}
