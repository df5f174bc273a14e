package main

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/internal/report"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/sur"
)

// A designPicture draws a study, which found either an optimum or a probability.
type designPicture struct {
	model       model
	study       sur.Study
	optimum     *sur.Optimum
	probability *sur.Probability
}

func (p designPicture) charts() ([]report.Chart, error) {
	var posterior report.Chart
	var err error
	switch len(p.study.Names) {
	case 1:
		posterior, err = p.curve()
	case 2:
		posterior, err = p.surface()
	default:
		return []report.Chart{p.trace()}, nil
	}
	return []report.Chart{p.trace(), posterior}, err
}

func (p designPicture) trace() report.Chart {
	var counts, uncertainties, gains []float64
	for _, s := range p.study.Trace {
		counts, uncertainties, gains = append(counts, float64(s.Evaluations)), append(uncertainties, s.Uncertainty), append(gains, s.Gain)
	}
	// Expected improvement can fall by hundreds of decades, which would flatten the rest.
	for i, gain := range gains {
		if gain < 1e-12*floats.Max(uncertainties) {
			gains[i] = 0
		}
	}
	return report.Chart{
		Title: "Uncertainty: " + p.study.Method, X: report.Axis{Label: "evaluations"}, Y: report.Axis{Label: "H", Log: true},
		Series: []report.Series{
			{Name: "H", Style: report.LinePoints, X: counts, Y: uncertainties},
			{Name: "expected gain", Style: report.Points, X: counts, Y: gains},
		},
	}
}

// span is the part of a base axis to draw.
func (p designPicture) span(axis int) [2]float64 {
	if p.study.Belief.Bases()[axis] == measure.UnitUniform {
		return [2]float64{0, 1}
	}
	nodes := mat.Col(nil, axis, p.study.Belief.Nodes())
	return [2]float64{min(-4, floats.Min(nodes)-0.2), max(4, floats.Max(nodes)+0.2)}
}

func (p designPicture) curve() (report.Chart, error) {
	const steps = 400
	span := p.span(0)
	grid := mat.NewDense(steps, 1, floats.Span(make([]float64, steps), span[0], span[1]))
	x, err := p.study.Belief.Variables(grid)
	if err != nil {
		return report.Chart{}, err
	}
	median, low, high := p.study.Predict(grid)
	chart := report.Chart{
		Title: "Posterior", X: report.Axis{Label: p.study.Names[0]}, Y: report.Axis{Label: p.model.Outputs[0]},
		Series: []report.Series{
			{Name: "median and 95% band", X: mat.Col(nil, 0, x), Y: median, Low: low, High: high},
			{Name: "evaluations", Style: report.Points, X: mat.Col(nil, 0, p.study.Points), Y: p.study.Values},
		},
	}
	if p.optimum != nil {
		chart.X.Marks = p.optimum.X
	} else {
		chart.Y.Marks = []float64{p.probability.Level}
	}
	return chart, nil
}

func (p designPicture) surface() (report.Chart, error) {
	const cells = 96
	x, y := p.span(0), p.span(1)
	grid := mat.NewDense(cells*cells, 2, nil)
	for i := range cells * cells {
		grid.SetRow(i, []float64{x[0] + (x[1]-x[0])*(float64(i%cells)+0.5)/cells, y[0] + (y[1]-y[0])*(float64(i/cells)+0.5)/cells})
	}
	chart := report.Chart{X: report.Axis{Label: p.study.Names[0]}, Y: report.Axis{Label: p.study.Names[1]}, Heat: &report.Heat{X: x, Y: y}}
	var z []float64
	if p.optimum != nil {
		z, _, _ = p.study.Predict(grid)
		chart.Title, chart.Heat.Label = "Posterior median", p.model.Outputs[0]
	} else {
		z, chart.Title, chart.Heat.Label = p.probability.Excursion(grid), "Excursion set", "probability"
	}
	chart.Heat.Z = slices.Collect(slices.Chunk(z, cells))

	// The grid is regular in base coordinates, so other variables cannot label it.
	nodes := p.study.Belief.Nodes()
	if p.optimum != nil || !slices.ContainsFunc(p.model.Measure.Infos(), func(v measure.Info) bool { return !v.Linear || v.Correlated }) {
		corners, err := p.study.Belief.Variables(mat.NewDense(2, 2, []float64{x[0], y[0], x[1], y[1]}))
		if err != nil {
			return chart, err
		}
		nodes, chart.Heat.X, chart.Heat.Y = p.study.Points, [2]float64(mat.Col(nil, 0, corners)), [2]float64(mat.Col(nil, 1, corners))
	} else {
		for a, axis := range []*report.Axis{&chart.X, &chart.Y} {
			axis.Label += ", as a standard " + p.study.Belief.Bases()[a].String()
		}
	}
	chart.Series = []report.Series{{Name: "evaluations", Style: report.Points, X: mat.Col(nil, 0, nodes), Y: mat.Col(nil, 1, nodes)}}
	if p.optimum != nil {
		chart.X.Marks, chart.Y.Marks = p.optimum.X[:1], p.optimum.X[1:]
	}
	return chart, nil
}
