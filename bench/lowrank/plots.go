package main

import (
	"flag"
	"log"
	"path/filepath"

	"github.com/nestquad/nestquad/internal/report"
)

var plotDirectory = flag.String("plots", "", "draw the study's plot in this `directory`")

// draw saves the curves on logarithmic axes, if plots were asked for.
func draw(name, title, x, y string, curves []*curve) {
	if *plotDirectory == "" {
		return
	}
	chart := report.Chart{Title: title, X: report.Axis{Label: x, Log: true}, Y: report.Axis{Label: y, Log: true}}
	for _, c := range curves {
		chart.Series = append(chart.Series, report.Series{Name: c.name, Style: report.LinePoints, X: c.sizes, Y: c.values})
	}
	if err := report.Save(filepath.Join(*plotDirectory, name+".svg"), chart); err != nil {
		log.Fatal(err)
	}
}
