package main

import (
	"fmt"
	"strconv"

	"github.com/nestquad/nestquad/internal/report"
)

func printComparison(a *app, curves [][]comparison) error {
	var rows [][]string
	for _, curve := range curves {
		for i, c := range curve {
			if a.json {
				if err := a.printJSON(&c); err != nil {
					return err
				}
				continue
			}
			exponent := ""
			if i == len(curve)-1 {
				exponent = exponentText(c)
			}
			rows = append(rows, []string{
				c.Method, strconv.Itoa(c.Budget), fmt.Sprintf("%.1e", c.Error), fmt.Sprintf("%.0f%%", 100*c.Covered),
				fmt.Sprintf("%.4f", c.Seconds), exponent,
			})
		}
	}
	if a.json {
		return nil
	}
	if err := report.Table(a.stdout, []string{"method", "evaluations", "error", "covered", "seconds", "r"}, rows); err != nil {
		return err
	}
	_, err := fmt.Fprintf(a.stdout, "\nErrors are root mean squares over %d runs. Cost grows as error^−r, so a smaller r is better.\n", curves[0][0].Repeats)
	return err
}

func exponentText(c comparison) string {
	if c.Exponent == nil {
		return "none"
	}
	return fmt.Sprintf("%.2f", *c.Exponent)
}

func plotComparison(path string, curves [][]comparison) error {
	errorAxis := report.Axis{Label: "root mean square error", Log: true}
	byCost := report.Chart{Title: "Error against evaluations", X: report.Axis{Label: "evaluations of g", Log: true}, Y: errorAxis}
	byTime := report.Chart{Title: "Error against time", X: report.Axis{Label: "seconds", Log: true}, Y: errorAxis}
	for _, curve := range curves {
		var costs, seconds, errs []float64
		for _, c := range curve {
			costs, seconds, errs = append(costs, float64(c.Budget)), append(seconds, c.Seconds), append(errs, c.Error)
		}
		name := curve[0].Method
		byCost.Series = append(byCost.Series, report.Series{Name: name + ", r = " + exponentText(curve[0]), Style: report.LinePoints, X: costs, Y: errs})
		byTime.Series = append(byTime.Series, report.Series{Name: name, Style: report.LinePoints, X: seconds, Y: errs})
	}
	return report.Save(path, byCost, byTime)
}
