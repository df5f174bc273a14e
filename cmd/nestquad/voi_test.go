package main

import (
	"encoding/csv"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestEVPPIOfTwoTreatments(t *testing.T) {
	got := invokeJSON[finding](t, "evppi", examplePath("two-treatments"), "--of", "x5, x14", "--of", "x5", "--budget", "1024")
	if len(got) != 3 || got[2].Measure != "evpi" || got[2].Best != "nb2" || got[0].Evaluations != 1024 {
		t.Fatalf("got %+v", got)
	}
	for k, want := range []float64{247.912, 22.460} {
		if math.Abs(got[k].Estimate-want) > 0.2 {
			t.Errorf("%v: got %v, want %v", got[k].Of, got[k].Estimate, want)
		}
	}
}

const trialModel = `
constants: {wtp: 100}
variables: {effect: "normal(1, 1)"}
outputs: {zero: 0, price: 100, gain: effect}
options:
  <script>old: {cost: zero, effect: zero}
  new: {cost: price, effect: gain}
study:
  average: normal(effect, 3/sqrt(size))
`

func TestEVSIFindsTheBestSize(t *testing.T) {
	page := filepath.Join(t.TempDir(), "trial.html")
	got := invokeJSON[finding](t, "evsi", tempFile(t, "trial.yaml", trialModel), "--size", "81,9,27", "--budget", "32", "--report", page,
		"--population", "10", "--horizon", "2", "--discount", "0.25", "--fixed-cost", "50", "--unit-cost", "2")
	for k, size := range []float64{9, 27, 81} {
		f, want := got[k], 100*math.Sqrt(size/(size+9)/(2*math.Pi))
		if f.Size != size || math.Abs(f.Estimate-want) > 0.05 || math.Abs(f.NetBenefit.Estimate-(18*want-50-2*size)) > 1 || f.BestSize != (size == 27) {
			t.Errorf("size %v: got %+v, want %v", size, f, want)
		}
	}
	text, err := os.ReadFile(page)
	if err != nil || strings.Count(string(text), "<svg") != 6 || strings.Contains(string(text), "<script") || !strings.Contains(string(text), "The best size is 27") {
		t.Errorf("the page has %d charts, or a script, or no best size; error %v", strings.Count(string(text), "<svg"), err)
	}
}

// psaFiles writes parameters, costs, and effects whose columns are in the other order.
func psaFiles(t *testing.T) (params, costs, effects string) {
	p, c, e := "\"\";\"rr[1,2]\";\"=idle\"\n", "Sim,cost Status Quo,cost New\n", "qaly_new\tqaly_status_quo\n"
	source := rand.New(rand.NewPCG(1, 1))
	for i := range 500 {
		rr := source.NormFloat64()
		p += strings.ReplaceAll(fmt.Sprintf("\"%d\";%.6f;%.6f\n", i+1, rr, source.Float64()), ".", ",")
		c += fmt.Sprintf("%d,10,%.6f\n", i+1, 20+source.NormFloat64())
		e += fmt.Sprintf("%.6f\t5\n", 6+rr)
	}
	return tempFile(t, "p.csv", p), tempFile(t, "c.csv", c), tempFile(t, "e.tsv", e)
}

func TestEVPPIFromTables(t *testing.T) {
	params, costs, effects := psaFiles(t)
	args := []string{"evppi", "--params", params, "--costs", costs, "--effects", effects, "--wtp", "20,0"}
	got := invokeJSON[finding](t, append(args, "--of", "RR[1,2]")...)
	if len(got) != 4 || *got[0].WTP != 0 || got[0].Best != "Status Quo" || got[2].Best != "New" || !got[2].Interval.Contains(3.956) {
		t.Errorf("got %+v", got)
	}
	rows, err := csv.NewReader(strings.NewReader(invoke(t, append(args, "--csv")...).stdout)).ReadAll()
	if err != nil || len(rows) != 7 || rows[4][1] != "rr[1,2]" || rows[5][1] != "'=idle" || rows[5][7] != "true" {
		t.Errorf("got %q and %v", rows, err)
	}
	if text := invoke(t, args...).stdout; !strings.Contains(text, "best option today is New") || !strings.Contains(text, "cannot be told from noise") {
		t.Errorf("got %s", text)
	}
}

func TestVOIRefusals(t *testing.T) {
	params, costs, effects := psaFiles(t)
	trial, plain := tempFile(t, "trial.yaml", trialModel), examplePath("two-treatments")
	for want, args := range map[string][]string{
		"either a MODEL":       {"evppi", trial, "--nb", costs},
		"--wtp 20000":          {"evppi", "--params", params, "--costs", costs, "--effects", effects},
		"already hold":         {"evppi", "--params", params, "--nb", costs, "--wtp", "5"},
		"applies to a MODEL":   {"evppi", "--params", params, "--nb", costs, "--budget", "64"},
		"has 2":                {"evppi", "--params", params, "--nb", tempFile(t, "nb.csv", "a,b\n1,5\n7,3\n")},
		`no column "z"`:        {"evppi", "--params", params, "--nb", costs, "--of", "z"},
		`quantity "z"`:         {"evppi", trial, "--of", "z"},
		"one or more names":    {"evppi", trial, "--of", ","},
		"thousands mark":       {"evppi", trial, "--wtp", "20,000"},
		"does not apply":       {"evppi", plain, "--wtp", "5"},
		"must end in .html":    {"evppi", trial, "--report", trial},
		"need --population":    {"evppi", trial, "--horizon", "5"},
		"declares no study":    {"evsi", plain, "--size", "5"},
		"positive sizes":       {"evsi", trial},
		"add --population":     {"evsi", trial, "--size", "5", "--unit-cost", "3"},
		"at size 2.5":          {"evsi", examplePath("voi/screening"), "--size", "2.5"},
		"at most 200":          {"evsi", trial, "--size", "1:1e9:1"},
		"each choose a format": {"evppi", trial, "--csv", "--json"},
	} {
		wantRefusal(t, want, args...)
	}
}

func TestListFlag(t *testing.T) {
	var list listFlag
	if err := list.Set("5, 0.1:0.3:0.1,5"); err != nil || !slices.Equal(list, listFlag{5, 0.1, 0.2, 0.3}) {
		t.Errorf("got %v and %v", list, err)
	}
}
