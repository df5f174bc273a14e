package main

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nestquad/nestquad"
)

const optionValue, powerValue = 3.0736514097363, 0.41156462585034

func TestRunPricesTheOption(t *testing.T) {
	for flags, limit := range map[string]float64{
		"--budget 512":                                                          2e-3,
		"--method nkq --inner 32 --outer 32":                                    0.02,
		"--method nkq --inner 64 --outer 64 --solver nystrom":                   0.02,
		"--kernel Matern32 --lengthscale 1 --lambda 1e-9 --inner 64 --outer 64": 0.02,
		"--method mlkq":                                                         0.02, "--method nqmc": 0.2, "--method nmc": 1, "--method mlmc": 1,
	} {
		got := invokeJSON[nestquad.Result](t, append([]string{"run", examplePath("option-shock")}, strings.Fields(flags)...)...)[0]
		if math.Abs(got.Estimate-optionValue) > limit || !got.Interval.Contains(optionValue) || got.Seed != 1 || got.Status != nestquad.StatusBudget {
			t.Errorf("%s: %+v, interval %v", flags, got, got.Interval)
		}
	}
}

func TestRunMeetsAToleranceAndDrawsJ(t *testing.T) {
	plot := filepath.Join(t.TempDir(), "j.svg")
	got := invokeJSON[nestquad.Result](t, "run", examplePath("power-1"), "--rel-tol", "1e-5", "--plot", plot)[0]
	if got.Status != nestquad.StatusTolerance || got.Evaluations > 1024 || math.Abs(got.Estimate/powerValue-1) > 1e-5 {
		t.Errorf("%+v", got)
	}
	if drawn, err := os.ReadFile(plot); err != nil || !strings.Contains(string(drawn), ">t1<") {
		t.Errorf("the plot has no axis t1: %v", err)
	}
}

func TestRunGivesValueAtRiskAndShortfall(t *testing.T) {
	text, err := os.ReadFile(examplePath("large-loss"))
	if err != nil {
		t.Fatal(err)
	}
	path := tempFile(t, "loss.yaml", strings.Replace(string(text), "step(loss - 2.326)", "loss", 1))
	for flag, exact := range map[string]float64{"--quantile": 2.3263478740408408, "--shortfall": 2.665214220345808} {
		if got := invokeJSON[nestquad.Result](t, "run", path, flag, "0.99", "--budget", "256")[0]; !got.Interval.Contains(exact) || got.Interval.HalfWidth() > 1e-3 {
			t.Errorf("%s: %v, want %v", flag, got.Interval, exact)
		}
	}
}

func TestRunRefusesBadFlagsAndModels(t *testing.T) {
	for flags, want := range map[string]string{
		"--method best": "nqmc", "--kernel cubic": "matern52", "--points grid": "sobol", "--tol 0": "positive",
		"--inner 100 --outer 100 --budget 4096": "10000", "--quantile 99": "between 0 and 1", "--lambda -1": "lambda",
		"--method nmc --plot j.png": "fitted J", "--plot j.doc": ".png", "--quantile 0.9 --shortfall 0.9": "shortfall",
		"--inner 40000 --outer 8 --solver dense": "nystrom",
	} {
		wantRefusal(t, want, append([]string{"run", examplePath("power-1")}, strings.Fields(flags)...)...)
	}
	const two = "variables:\n  a: normal(0, 1)\n  b: normal(0, 1)\n"
	for model, want := range map[string]string{
		two + "outer: [a]\noutputs: {g: a + c}":                                                                       `"c"`,
		two + "outer: [a]\noutputs: {g: log(b)}":                                                                      "b = -",
		two + "outer: [a]\noutput: {g: b}":                                                                            "outputs",
		two + "  c: normal(0, -1)\nouter: [a]\noutputs: {g: c}":                                                       "sd",
		two + "  c: normal(0, a)\nouter: [a]\noutputs: {g: c}":                                                        "model.yaml, line 4",
		two + "  c: normal(b, 1)\nouter: [c]\noutputs: {g: a}":                                                        "inner variable b",
		two + "outer: [a]\noutputs: {g: a + b}\nf: log(g)":                                                            "f is not finite",
		two + "  c: normal(0, 1)\ncorrelation: [[a, b, 0.9], [b, c, 0.9], [a, c, -0.9]]\nouter: [a]\noutputs: {g: b}": "positive definite",
	} {
		wantRefusal(t, want, "run", tempFile(t, "model.yaml", model), "--budget", "64")
	}
}

func TestCompareReproducesThePapersRates(t *testing.T) {
	plot := filepath.Join(t.TempDir(), "errors.png")
	exponents := map[string]float64{}
	for _, c := range invokeJSON[comparison](t, "compare", examplePath("power-1"), "--exact", "0.41156462585034",
		"--points", "iid", "--stage2", "paper", "--methods", "nmc,nkq", "--repeats", "40", "--plot", plot) {
		exponents[c.Method] = *c.Exponent
	}
	if math.Abs(exponents["nmc"]-4) > 1 || exponents["nkq"] > 1 {
		t.Errorf("cost exponents %v", exponents)
	}
	if _, err := os.Stat(plot); err != nil {
		t.Error(err)
	}
}

func TestCompareSaysWhenItHasNoExactValue(t *testing.T) {
	got := invoke(t, "compare", examplePath("power-1"), "--budget", "256", "--methods", "nqmc", "--repeats", "2")
	if got.status != 0 || !strings.Contains(got.stderr, "measured against 0.41156") || !strings.Contains(got.stdout, "nqmc") {
		t.Errorf("%+v", got)
	}
}
