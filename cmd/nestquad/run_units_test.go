package main

import (
	"fmt"
	"math"
	"testing"

	"github.com/nestquad/nestquad"
)

func TestTheUnitsOfVariablesDoNotMoveTheAnswer(t *testing.T) {
	path := tempFile(t, "units.yaml", `
constants: {a: 1, b: 1}
variables:
  t: lognormal(log(a), 0.5)
  x: normal(b*t/a, b)
outer: [t]
outputs: {y: (x/b)^2}
f: y - 1
`)
	exact := math.Exp(0.5)
	for _, method := range []string{"auto", "nkq", "nqmc"} {
		run := func(a, b float64) nestquad.Result {
			return invokeJSON[nestquad.Result](t, "run", path, "--method", method, "--budget", "128", "--set", fmt.Sprintf("a=%g,b=%g", a, b))[0]
		}
		plain := run(1, 1)
		for _, unit := range []float64{1e12, 1e-12} {
			got := run(unit, 1/unit)
			if !got.Interval.Contains(exact) || math.Abs(got.Estimate-plain.Estimate) > plain.Interval.HalfWidth()/2 {
				t.Errorf("%s in units of %g: got %v in %v; in units of 1, %v in %v", method, unit, got.Estimate, got.Interval, plain.Estimate, plain.Interval)
			}
		}
	}
}
