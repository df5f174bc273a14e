package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/internal/report"
)

// printResult prints r and its warnings. With --json it prints whole, which points to r or to
// a struct that embeds it. Otherwise details, which say in words what whole adds, follow the interval.
func (a *app) printResult(r nestquad.Result, whole any, details ...nestquad.Choice) error {
	if a.warn(r.Warnings...); a.json {
		return a.printJSON(whole)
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
// has its own, and writes absent warnings as []. A pointer to a result gains the cautions.
func (a *app) printJSON(v any) error {
	if result, ok := v.(interface{ Warn(string, ...any) }); ok {
		for _, caution := range a.cautions {
			result.Warn("%s", caution)
		}
	}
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
		if !slices.Contains(a.warned, warning) {
			a.warned = append(a.warned, warning)
			fmt.Fprintln(a.stderr, "warning:", report.Plain(warning))
		}
	}
}

// caution warns of something in the input, which every result in JSON then repeats.
func (a *app) caution(warnings ...string) {
	a.warn(warnings...)
	a.cautions = append(a.cautions, warnings...)
}

// note tells the user of something that is neither a result nor a warning.
func (a *app) note(message string) { fmt.Fprintln(a.stderr, report.Plain(message)) }

// printIntegrals prints a result for each named quantity.
func (a *app) printIntegrals(names []string, results []nestquad.Result) error {
	var rows [][]string
	for k, r := range results {
		whole := struct {
			Of string `json:"of"`
			nestquad.Result
		}{names[k], r}
		if len(results) > 1 {
			r.Warnings = slices.Clone(r.Warnings)
			for i, warning := range r.Warnings {
				if slices.ContainsFunc(results, func(other nestquad.Result) bool { return !slices.Contains(other.Warnings, warning) }) {
					r.Warnings[i] = names[k] + ": " + warning
				}
			}
		}
		if a.json || len(results) == 1 {
			if err := a.printResult(r, &whole, nestquad.Choice{Name: "of", Value: names[k]}); err != nil {
				return err
			}
			continue
		}
		a.warn(r.Warnings...)
		value, span := report.Estimate(r.Estimate, r.Interval)
		rows = append(rows, []string{names[k], value, span, fmt.Sprint(r.Evaluations), string(r.Status), r.Method})
	}
	if rows == nil {
		return nil
	}
	return report.Table(a.stdout, []string{"of", "estimate", "95% interval", "evaluations", "status", "method"}, rows)
}
