package main

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/internal/report"
	"github.com/nestquad/nestquad/nkq"
)

// The most outer variables and outputs that a plot shows.
const plottedVariables, plottedOutputs = 6, 6

// plotSurface draws J with a 95% band along each outer variable, over its
// central 99%, with the others at their medians.
func plotSurface(path string, m model, j *nkq.Surface) error {
	const steps = 201
	bases, names := m.Measure.Bases()[:m.Measure.OuterDim()], m.Measure.OuterNames()
	axisOf := map[string]int{}
	for column, name := range m.Measure.Names() {
		axisOf[name] = m.Measure.Infos()[column].Axis
	}
	var charts []report.Chart
	for column, name := range names[:min(len(names), plottedVariables)] {
		axis := axisOf[name]
		if axis < 0 {
			continue
		}
		slice := mat.NewDense(steps, len(bases), nil)
		slice.Apply(func(_, a int, _ float64) float64 { return bases[a].FromUnit(0.5) }, slice)
		slice.SetCol(axis, floats.Span(make([]float64, steps), bases[axis].FromUnit(0.005), bases[axis].FromUnit(0.995)))
		values, err := j.At(slice)
		if err != nil {
			return err
		}
		chart := report.Chart{Title: "Fitted inner expectation, with a 95% band", X: report.Axis{Label: name}, Y: report.Axis{Label: "J"}}
		if len(names) > 1 {
			chart.X.Label += " (other outer variables at their medians)"
		}
		for k, output := range m.Outputs[:min(len(m.Outputs), plottedOutputs)] {
			mean, stdErr := mat.Col(nil, k, values.J), mat.Col(nil, k, values.StdErr)
			chart.Series = append(chart.Series, report.Series{
				Name: output, X: mat.Col(nil, column, values.Theta), Y: mean,
				Low: floats.AddScaledTo(make([]float64, steps), mean, -2, stdErr), High: floats.AddScaledTo(make([]float64, steps), mean, 2, stdErr),
			})
		}
		charts = append(charts, chart)
	}
	return report.Save(path, charts...)
}
