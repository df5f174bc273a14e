package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/internal/report"
)

// printResult prints r and its warnings. With --json it prints whole, a struct
// that embeds r, in place of r unless whole is nil. Otherwise details, which
// say in words what whole adds, follow the interval.
func (a *app) printResult(r nestquad.Result, whole any, details ...nestquad.Choice) error {
	a.warn(r.Warnings...)
	if a.json && whole != nil {
		return a.printJSON(whole)
	} else if a.json {
		return a.printJSON(r)
	}
	value, span := report.Estimate(r.Estimate, r.Interval)
	rows := [][]string{{"estimate", value}, {"95% interval", span}}
	add := func(choices []nestquad.Choice) {
		for _, c := range choices {
			rows = append(rows, []string{c.Name, c.Value})
		}
	}
	add(details)
	rows = append(rows, []string{"evaluations", strconv.Itoa(r.Evaluations)}, []string{"status", string(r.Status)}, []string{"method", r.Method})
	add(r.Choices)
	rows = append(rows, []string{"seed", fmt.Sprint(r.Seed)}, []string{"seconds", report.Significant(a.seconds(), 2)})
	return report.Table(a.stdout, nil, rows)
}

// printJSON prints a struct or a map as one line. It adds "seconds", unless v
// has its own, and writes absent warnings as [].
func (a *app) printJSON(v any) error {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return fmt.Errorf("writing the result as JSON: %w", err)
	}
	// Inside a string these quotes would be escaped, so only a key can match.
	text := bytes.ReplaceAll(line.Bytes(), []byte(`"warnings":null`), []byte(`"warnings":[]`))
	var keys map[string]json.RawMessage
	if json.Unmarshal(text, &keys) == nil && len(keys) > 0 && keys["seconds"] == nil {
		text = fmt.Appendf(bytes.TrimSuffix(text, []byte("}\n")), ",\"seconds\":%s}\n", report.Significant(a.seconds(), 3))
	}
	_, err := a.stdout.Write(text)
	return err
}

func (a *app) seconds() float64 { return time.Since(a.started).Seconds() }

// warn prints each warning on standard error, once.
func (a *app) warn(warnings ...string) {
	for _, warning := range warnings {
		if !a.warned[warning] {
			a.warned[warning] = true
			fmt.Fprintln(a.stderr, "warning:", report.Plain(warning))
		}
	}
}
