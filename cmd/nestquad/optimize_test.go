package main

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nestquad/nestquad/sur"
)

func TestOptimizeFindsBraninsMinimum(t *testing.T) {
	for _, criterion := range []string{"ei", "lookahead"} {
		best := invokeJSON[sur.Optimum](t, "optimize", examplePath("design/branin"), "--budget", "40", "--criterion", criterion)[0]
		if math.Abs(best.Estimate-0.397887) > 0.005 || len(best.At) != 2 || best.Evaluations != 40 || len(best.Trace) < 10 {
			t.Errorf("%s: got %+v", criterion, best)
		}
	}
}

func TestFailureCoversTheFourBranches(t *testing.T) {
	p := invokeJSON[sur.Probability](t, "failure", examplePath("design/four-branches"), "--above", "0", "--budget", "60")[0]
	if !p.Interval.Contains(4.4573e-3) || math.Abs(p.Estimate/4.4573e-3-1) > 0.03 {
		t.Errorf("got %+v in %v", p.Result, p.Interval)
	}
}

func TestDesignsResumeFromAJournal(t *testing.T) {
	t.Chdir(filepath.Dir(tempFile(t, "model.yaml", "variables: {x: 'uniform(0, 4)'}\noutputs: [y]")))
	const program = `tee -a given | awk -F, 'NR == 1 { print "y"; next } { printf "%.17g\n", ($1 - 1)^2 + ($2 % 101)/1000 }'`
	args := []string{"optimize", "model.yaml", "--simulator", program, "--journal", "journal", "--batch", "2", "--budget"}
	invokeJSON[sur.Optimum](t, append(args, "16")...)
	best := invokeJSON[sur.Optimum](t, append(args, "24")...)[0]
	given, _ := os.ReadFile("given")
	if rows := strings.Count(string(given), "\n") - strings.Count(string(given), "seed"); rows != 24 {
		t.Errorf("the simulator ran %d rows, want 24", rows)
	}
	if math.Abs(best.At["x"]-1) > 0.1 || !best.Interval.Contains(0.05+(best.At["x"]-1)*(best.At["x"]-1)) {
		t.Errorf("got %+v at %v", best.Result, best.At)
	}
}

func TestDesignPlots(t *testing.T) {
	skewed := tempFile(t, "m.yaml", "variables: {a: 'gamma(2, 1)', b: 'uniform(0, 1)'}\noutputs: {y: a + b}")
	for want, args := range map[string][]string{
		"Posterior median":     {"optimize", examplePath("design/branin")},
		"95% band":             {"optimize", examplePath("design/newsvendor"), "--maximize"},
		"as a standard normal": {"failure", skewed, "--below", "1", "--criterion", "misclassification"},
	} {
		path := filepath.Join(t.TempDir(), "plot.svg")
		got := invoke(t, append(args, "--budget", "10", "--plot", path)...)
		if svg, _ := os.ReadFile(path); got.status != 0 || !strings.Contains(string(svg), want) || !strings.Contains(string(svg), "expected gain") {
			t.Errorf("%q: %+v, and no %q in the plot", args, got, want)
		}
	}
}

func TestDesignRefusals(t *testing.T) {
	branin := examplePath("design/branin")
	wantRefusal(t, "no default budget", "optimize", branin)
	wantRefusal(t, "2000", "optimize", branin, "--budget", "4096")
	wantRefusal(t, "ei, kg", "optimize", branin, "--budget", "9", "--criterion", "ucb")
	wantRefusal(t, "needs --criterion lookahead", "optimize", branin, "--budget", "9", "--method", "nmc")
	wantRefusal(t, "uniform(lo, hi)", "optimize", examplePath("design/beam"), "--budget", "9")
	wantRefusal(t, "exactly one", "optimize", examplePath("two-treatments"), "--budget", "9")
	wantRefusal(t, "--above", "failure", branin, "--budget", "9")
	wantRefusal(t, "finite", "failure", branin, "--budget", "9", "--above", "nan")
}
