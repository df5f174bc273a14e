package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/internal/report"
	"github.com/nestquad/nestquad/internal/table"
	"github.com/nestquad/nestquad/voi"
)

func (q *inquiry) print(a *app) error {
	var all []finding
	for _, w := range q.rising(q.asked()) {
		all = append(all, q.results(w)...)
	}
	for i := range all {
		all[i].Seed = a.seed
		a.warn(all[i].Warnings...)
	}
	switch {
	case q.csv:
		return printFindingsCSV(a, all)
	case !a.json:
		return q.printText(a)
	}
	for _, f := range all {
		if err := a.printJSON(&f); err != nil {
			return err
		}
	}
	return nil
}

func printFindingsCSV(a *app, found []finding) error {
	w := table.NewWriter(a.stdout, "measure", "of", "size", "wtp", "estimate", "low", "high", "noise", "best",
		"population", "population_low", "population_high", "enbs", "enbs_low", "enbs_high", "evaluations", "method", "seed")
	cells := func(amount *voi.Amount) []any {
		row := make([]any, 3)
		if amount != nil {
			if row[0] = amount.Estimate; amount.Interval != nil {
				row[1], row[2] = amount.Interval[0], amount.Interval[1]
			}
		}
		return row
	}
	for _, f := range found {
		var size, wtp any
		if f.Size > 0 {
			size = f.Size
		}
		if f.WTP != nil {
			wtp = *f.WTP
		}
		w.Row(slices.Concat([]any{f.Measure, strings.Join(f.Of, ", "), size, wtp}, cells(new(f.Total(1, 0))), []any{f.Noise, f.Best},
			cells(f.Population), cells(f.NetBenefit), []any{f.Evaluations, f.Method, f.Seed})...)
	}
	return w.Flush()
}

func (q *inquiry) printText(a *app) error {
	for _, w := range q.rising(q.asked()) {
		fmt.Fprintf(a.stdout, "%s\n\n", report.Plain(q.verdict(w)))
		for _, s := range []report.Section{standingsTable(q.standings[w]), q.findingsTable(w, q.results(w))} {
			if err := report.Table(a.stdout, s.Header, s.Rows); err != nil {
				return err
			}
			fmt.Fprintln(a.stdout)
		}
		if q.costed() {
			fmt.Fprintf(a.stdout, "%s\n\n", q.studyVerdict(w))
		}
	}
	return report.Table(a.stdout, nil, append(q.facts(a.seed), []string{"seconds", report.Significant(a.seconds(), 2)}))
}

// verdict names the best option today.
func (q *inquiry) verdict(w int) string {
	text := "The best option today is " + q.perfect[w].Best
	if q.grid != nil {
		text += ", at a willingness to pay of " + plainNumber(q.grid[w])
	}
	var rivals []string
	for _, s := range q.standings[w] {
		if s.Interval.Contains(0) {
			rivals = append(rivals, s.Option)
		}
	}
	if rivals != nil {
		text += "; its lead over " + strings.Join(rivals, " and ") + " is within the error"
	}
	return text + "."
}

// studyVerdict names the best size.
func (q *inquiry) studyVerdict(w int) string {
	found := q.studyFindings(w)
	best := slices.IndexFunc(found, func(f finding) bool { return f.BestSize })
	if best < 0 {
		return "At none of these sizes is the study worth its cost."
	}
	value, span := report.Estimate(found[best].NetBenefit.Estimate, found[best].NetBenefit.Interval)
	text := fmt.Sprintf("The best size is %s, with an expected net benefit of %s (%s).", plainNumber(found[best].Size), value, span)
	if best == 0 || best == len(found)-1 {
		text += " It is at an end of the sizes tried, so one beyond may be better."
	}
	return text
}

func standingsTable(standings []voi.Standing) report.Section {
	s := report.Section{Header: []string{"option", "net benefit less the best's", "95% interval", "chance of being best"}}
	for _, standing := range standings {
		value, span := report.Estimate(standing.Increment, standing.Interval)
		if standing.Best {
			span = ""
		}
		s.Rows = append(s.Rows, []string{standing.Option, value, span, fmt.Sprintf("%.0f%%", 100*standing.Probability)})
	}
	return s
}

func (f finding) label() string {
	switch f.Measure {
	case "evpi":
		return "everything (EVPI)"
	case "evsi":
		return "a study of size " + plainNumber(f.Size)
	}
	const mostNames = 8
	if len(f.Of) > mostNames {
		return fmt.Sprintf("%s and %d more", strings.Join(f.Of[:mostNames/2], ", "), len(f.Of)-mostNames/2)
	}
	return strings.Join(f.Of, ", ")
}

func (q *inquiry) findingsTable(w int, found []finding) report.Section {
	s := report.Section{Header: []string{"learning", "value", "95% interval", "of EVPI", "population", "net of cost", "note"}}
	total := func(amount *voi.Amount) (value string) {
		if amount != nil {
			value, _ = report.Estimate(amount.Estimate, amount.Interval)
		}
		return value
	}
	for _, f := range found {
		value, span := report.Estimate(f.Estimate, f.Interval)
		var share, note string
		if whole := q.perfect[w].Estimate; whole > 0 {
			share = fmt.Sprintf("%.0f%%", min(100, 100*f.Estimate/whole))
		}
		if f.BestSize {
			note = "best size"
		} else if f.Noise && f.Interval != nil {
			note = "cannot be told from noise"
		}
		s.Rows = append(s.Rows, []string{f.label(), value, span, share, total(f.Population), total(f.NetBenefit), note})
	}
	for j := range slices.Backward(s.Header) {
		if !slices.ContainsFunc(s.Rows, func(row []string) bool { return row[j] != "" }) {
			s.Header = slices.Delete(s.Header, j, j+1)
			for i, row := range s.Rows {
				s.Rows[i] = slices.Delete(row, j, j+1)
			}
		}
	}
	return s
}

// facts say how the results were made.
func (q *inquiry) facts(seed uint64) (rows [][]string) {
	about, count := q.perfect[0], "evaluations"
	if about.Status == nestquad.StatusData {
		count = "rows"
	}
	if q.people > 0 {
		rows = append(rows, []string{"population", fmt.Sprintf("%s: %s a year for %s years, discounted at %s%%", report.Significant(q.people, 6),
			plainNumber(q.population.PerYear), plainNumber(q.population.Years), plainNumber(100*q.population.Discount))})
	}
	rows = append(rows, []string{count, fmt.Sprint(about.Evaluations)}, []string{"method", about.Method})
	for _, c := range about.Choices {
		rows = append(rows, []string{c.Name, c.Value})
	}
	return append(rows, []string{"seed", fmt.Sprint(seed)})
}
