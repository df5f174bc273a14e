package main

import (
	"strings"
	"testing"

	"github.com/nestquad/nestquad"
)

func TestPrintResult(t *testing.T) {
	r := nestquad.Result{Estimate: 3.0736514, Interval: &nestquad.Interval{3.07, 3.0773}, Evaluations: 1024, Method: "nkq", Status: nestquad.StatusBudget, Seed: 1}
	withProbe(t, func(a *app, _ *modelFlags, _ []string) error {
		a.progress()(1, 2)
		a.warn(r.Warnings...)
		return a.printResult(r, struct {
			nestquad.Result
			At float64 `json:"at"`
		}{r, 2}, nestquad.Choice{Name: "at", Value: "2"})
	})
	if got := invoke(t, "probe"); !strings.HasPrefix(got.stdout, "estimate      3.0737\n95% interval  3.0700 to 3.0773\nat            2\n") || got.stderr != "" {
		t.Errorf("got %+v", got)
	}
	line := invokeJSON[map[string]any](t, "probe")[0]
	if warnings, ok := line["warnings"].([]any); !ok || len(warnings) != 0 || line["seconds"] == nil || line["at"] != 2.0 || line["estimate"] != r.Estimate {
		t.Errorf("got %v", line)
	}
	r.Interval, r.Warnings = nil, []string{`"warnings":null`}
	if got := invoke(t, "probe", "--json"); got.stderr != "warning: \"warnings\":null\n" || !strings.Contains(got.stdout, `"interval":null`) || !strings.Contains(got.stdout, `["\"warnings\":null"]`) {
		t.Errorf("got %+v", got)
	}
}
