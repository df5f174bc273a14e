package main

import (
	"fmt"
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/internal/report"
	"github.com/nestquad/nestquad/voi"
)

const (
	barsShown   = 25
	planePoints = 1000
)

// page is the report, at the first willingness to pay.
func (q *inquiry) page(seed uint64, warnings []string) report.Page {
	perfect := q.findings("evpi", 0, q.perfect)
	value, span := report.Estimate(perfect[0].Estimate, perfect[0].Interval)
	p := report.Page{
		Title:    "Value of information: " + filepath.Base(q.source),
		Summary:  []string{q.verdict(0), fmt.Sprintf("Resolving all uncertainty is worth %s for each decision (95%% interval: %s).", value, span)},
		Warnings: warnings,
	}
	if q.costed() {
		p.Summary = append(p.Summary, q.studyVerdict(0))
	}
	p.Sections = append(p.Sections, q.optionsSection())
	if q.sample != nil {
		p.Sections = append(p.Sections, q.studySection())
	}
	p.Sections = append(p.Sections, q.rankingSection(perfect))
	method := "An emulator was fitted to the model's incremental net benefits. The intervals cover its error and that of the integration."
	if perfect[0].Status == nestquad.StatusData {
		method = "The incremental net benefits were regressed on each group of parameters. The intervals include the table's own sampling error."
	}
	p.Sections = append(p.Sections, report.Section{Heading: "Method", Text: method, Rows: append([][]string{{"source", q.source}}, q.facts(seed)...)})
	return p
}

func (q *inquiry) wtpAxis() report.Axis {
	return report.Axis{Label: "willingness to pay", Marks: q.grid[:1]}
}

func (q *inquiry) optionsSection() report.Section {
	s := standingsTable(q.standings[0])
	s.Heading = "The decision today"
	costs, effects := q.analysis.Plane(planePoints)
	if costs == nil {
		return s
	}
	s.Text = "The best option has the highest expected net benefit, and need not be the likeliest to be best. " +
		"On the plane, a point below the dashed line is cost-effective."
	first := q.standings[0][0].Option
	acceptability := report.Chart{Title: "Acceptability", X: q.wtpAxis(), Y: report.Axis{Label: "chance of being best", Range: &[2]float64{0, 1}}}
	plane := report.Chart{
		Title: "Cost-effectiveness against " + first,
		X:     report.Axis{Label: "incremental effect", Zero: true}, Y: report.Axis{Label: "incremental cost", Zero: true},
	}
	for k, standing := range q.standings[0] {
		curve := report.Series{Name: standing.Option}
		for _, w := range q.rising(len(q.grid)) {
			curve.X, curve.Y = append(curve.X, q.grid[w]), append(curve.Y, q.standings[w][k].Probability)
		}
		cloud := report.Series{Name: standing.Option, Style: report.Cloud, X: mat.Col(nil, k, effects), Y: mat.Col(nil, k, costs)}
		if k == 0 {
			cloud = report.Series{Name: first, Style: report.Points, X: []float64{0}, Y: []float64{0}}
		}
		acceptability.Series, plane.Series = append(acceptability.Series, curve), append(plane.Series, cloud)
	}
	ends := []float64{mat.Min(effects), mat.Max(effects)}
	plane.Series = append(plane.Series, report.Series{Style: report.Guide, X: ends, Y: []float64{q.grid[0] * ends[0], q.grid[0] * ends[1]}})
	s.Charts = []report.Chart{acceptability, plane}
	return s
}

func extendSeries(s *report.Series, x float64, amount voi.Amount) {
	interval := nestquad.Interval{amount.Estimate, amount.Estimate}
	if amount.Interval != nil {
		interval = *amount.Interval
	}
	s.X, s.Y = append(s.X, x), append(s.Y, amount.Estimate)
	s.Low, s.High = append(s.Low, interval[0]), append(s.High, interval[1])
}

func (q *inquiry) rankingSection(perfect []finding) report.Section {
	found := slices.Concat(perfect, q.findings("evppi", 0, q.partial...), q.findings("evppi", 0, q.ranked...))
	s := q.findingsTable(0, found)
	s.Heading = "What is worth learning"
	s.Text = "The expected gain from learning each parameter exactly before deciding (EVPPI), with its 95% interval. " +
		"Grey bars cannot be told from noise. A group's value is not the sum of its members'."
	ranking := report.Chart{Title: "Ranking", X: report.Axis{Label: "value for each decision"}}
	for _, f := range found[:min(len(found), barsShown)] {
		ranking.Bars = append(ranking.Bars, report.Bar{Label: f.label(), Value: f.Estimate, Interval: f.Interval, Muted: f.Noise})
	}
	if s.Charts = []report.Chart{ranking}; len(q.grid) < 2 {
		return s
	}
	curves := q.partial
	if curves == nil {
		curves = q.ranked[:min(len(q.ranked), curvesShown)]
	}
	chart := report.Chart{Title: "Value against willingness to pay", X: q.wtpAxis(), Y: report.Axis{Label: "value for each decision", Zero: true}}
	for i, curve := range slices.Concat([][]voi.Value{q.perfect}, curves) {
		series := report.Series{Name: found[i].label()}
		for _, w := range q.rising(len(q.grid)) {
			extendSeries(&series, q.grid[w], curve[w].Total(1, 0))
		}
		chart.Series = append(chart.Series, series)
	}
	s.Charts = append(s.Charts, chart)
	return s
}

func (q *inquiry) studySection() report.Section {
	found := q.studyFindings(0)
	s := q.findingsTable(0, found)
	s.Heading, s.Text = "The study", "The expected gain from seeing the study's results before deciding (EVSI)."
	value, net := report.Series{Style: report.LinePoints}, report.Series{Style: report.LinePoints}
	size := report.Axis{Label: "size of the study", Zero: true}
	for _, f := range found {
		if extendSeries(&value, f.Size, f.Total(1, 0)); f.NetBenefit != nil {
			extendSeries(&net, f.Size, *f.NetBenefit)
		}
		if f.BestSize {
			size.Marks = []float64{f.Size}
		}
	}
	s.Charts = []report.Chart{{Title: "Value against size", X: size, Y: report.Axis{Label: "value for each decision", Zero: true}, Series: []report.Series{value}}}
	if q.costed() {
		s.Charts = append(s.Charts, report.Chart{
			Title: "Expected net benefit of sampling", X: size,
			Y: report.Axis{Label: "value to the population, less cost", Zero: true}, Series: []report.Series{net},
		})
	}
	return s
}
