package main

import (
	"math"
	"testing"

	"github.com/nestquad/nestquad"
)

func TestRunWithoutOuterVariables(t *testing.T) {
	const text = "variables:\n  x: uniform(0, 1)\n  z: normal(0, 1)\noutputs:\n  top: x * exp(x) + z\n  bottom: exp(x)\n"
	each := invokeJSON[integral](t, "run", tempFile(t, "each.yaml", text), "--budget", "128")
	if len(each) != 2 || each[1].Of != "bottom" || !each[0].Interval.Contains(1) || !each[1].Interval.Contains(math.E-1) {
		t.Errorf("got %+v", each)
	}
	path := tempFile(t, "ratio.yaml", text+"f: top / bottom\n")
	ratio := invokeJSON[integral](t, "run", path, "--tol", "1e-6")
	if r := ratio[0]; len(ratio) != 1 || !r.Interval.Contains(1/(math.E-1)) || r.Status != nestquad.StatusTolerance || r.Evaluations > 256 {
		t.Errorf("got %+v in %v", r, r.Interval)
	}
	for _, flags := range [][]string{{"--method", "nmc"}, {"--inner", "8"}, {"--quantile", "0.9"}, {"--kernel", "gaussian"}} {
		wantRefusal(t, "no outer variables", append([]string{"run", path}, flags...)...)
	}
}
