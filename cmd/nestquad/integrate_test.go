package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/internal/table"
)

type integral struct {
	Of string
	nestquad.Result
}

// stanFiles returns a chain on independent N(1, 1) and N(0, 4), in which every
// third row repeats, as Stan writes it, and its scores under the given header.
func stanFiles(t *testing.T, header string, sign float64) (samples, scores string) {
	rng := rand.New(rand.NewPCG(1, 1))
	draws, gradients := "# model = demo\nlp__,mu,beta.1,square\n# Adaptation terminated\n# 1, 1\n", header+"\n"
	var mu, beta float64
	for i := range 300 {
		if i%3 != 2 {
			mu, beta = 1+rng.NormFloat64(), 2*rng.NormFloat64()
		}
		draws += fmt.Sprintf("-1,%.6g,%.6g,%.6g\n", mu, beta, beta*beta)
		gradients += fmt.Sprintf("%.6g,%.6g\n", -sign*beta/4, sign*(1-mu))
	}
	return tempFile(t, "draws.csv", draws+"#\n#  Elapsed Time: 0.1 seconds\n"), tempFile(t, "scores.csv", gradients)
}

func TestIntegrateReweightsStanOutput(t *testing.T) {
	samples, scores := stanFiles(t, "grad_beta.1,MU", 1)
	weights := filepath.Join(t.TempDir(), "weights.csv")
	got := invokeJSON[integral](t, "integrate", "--samples", samples, "--scores", scores, "--of", "mu,square", "--weights", weights)
	for k, exact := range []float64{1, 4} {
		if r := got[k]; math.Abs(r.Estimate-exact) > 1e-4 || r.Interval.HalfWidth() > 1e-4 || r.Method != "stein" || r.Evaluations != 300 {
			t.Errorf("got %+v in %v, want %v", r, r.Interval, exact)
		}
	}
	written, err := table.ReadFile(weights, table.Options{})
	if err != nil || written.Rows() != 300 || math.Abs(mat.Sum(written.Data.ColView(1))-1) > 1e-6 {
		t.Errorf("weights: %v", err)
	}
	wantRefusal(t, "exists", "integrate", "--samples", samples, "--weights", samples)
	plain := invokeJSON[integral](t, "integrate", "--samples", samples)
	if len(plain) != 3 || plain[0].Of != "mu" || plain[0].Method != "mean" || !plain[0].Interval.Contains(1) {
		t.Errorf("got %+v", plain)
	}
	if text := invoke(t, "integrate", "--samples", samples, "--scores", scores).stdout; strings.Count(text, "stein") != 3 {
		t.Errorf("printed\n%s", text)
	}
}

func TestIntegrateRefusesScoresThatDoNotFit(t *testing.T) {
	for want, c := range map[string]struct {
		header string
		sign   float64
	}{"match none": {"beta.1,nu", 1}, "more than one": {"g_mu,p_mu", 1}, "potential": {"beta.1,mu", -1}} {
		samples, scores := stanFiles(t, c.header, c.sign)
		wantRefusal(t, want, "integrate", "--samples", samples, "--scores", scores)
	}
	samples, _ := stanFiles(t, "", 1)
	wantRefusal(t, "rows", "integrate", "--samples", samples, "--scores", tempFile(t, "short.csv", "mu\n1\n"))
	wantRefusal(t, "no column", "integrate", "--samples", samples, "--of", "sigma")
	wantRefusal(t, "samples", "integrate", "--of", "mu")
}

func TestIntegrateUnderAModel(t *testing.T) {
	samples, _ := stanFiles(t, "", 1)
	rows := "x,y\n"
	for i := range 40 {
		rows += fmt.Sprintf("%v,%v\n", float64(i)/39, math.Exp(float64(i)/39))
	}
	model := tempFile(t, "m.yaml", "variables:\n  x: beta(2, 1)\noutputs: [y]\n")
	if r := invokeJSON[integral](t, "integrate", "--samples", tempFile(t, "runs.csv", rows), "--of", "y", "--model", model)[0]; !r.Interval.Contains(2) || r.Interval.HalfWidth() > 1e-4 {
		t.Errorf("got %+v in %v", r, r.Interval)
	}
	wantRefusal(t, `no column "x"`, "integrate", "--samples", samples, "--model", model)
}

func TestIntegratePassesOnNotesAndSkipsUnusedColumns(t *testing.T) {
	samples := tempFile(t, "draws.csv", "site,a,b\nx,1,NA\ny,2,5\nz,6,5\n")
	if r := invokeJSON[integral](t, "integrate", "--samples", samples, "--of", "a")[0]; r.Estimate != 3 || !strings.Contains(fmt.Sprint(r.Warnings), `"site" holds text`) {
		t.Errorf("got %+v", r)
	}
	wantRefusal(t, `column "b": "NA"`, "integrate", "--samples", samples)
}
