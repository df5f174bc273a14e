package main

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/internal/report"
	"github.com/nestquad/nestquad/voi"
)

// voiFlags are the flags of evppi and evsi.
type voiFlags struct {
	model      modelFlags
	memory     memoryFlag
	of         []string
	rank, csv  bool
	wtps       listFlag
	population voi.Population
	report     string

	sizes               listFlag // these three belong to evsi
	fixedCost, unitCost float64
}

func (f *voiFlags) register(cmd *cobra.Command) {
	f.model.register(cmd)
	f.memory.register(cmd)
	flags := cmd.Flags()
	flags.StringArrayVar(&f.of, "of", nil, "a `group` of parameters to value together, as a,b (repeatable)")
	flags.BoolVar(&f.rank, "rank", false, "also value every parameter alone")
	flags.Var(&f.wtps, "wtp", "willingness to pay for a unit of effect: 20000, 20000,30000 or first:last:step")
	flags.Float64Var(&f.population.PerYear, "population", 0, "people who face the decision each year")
	flags.Float64Var(&f.population.Years, "horizon", 1, "years for which the decision stands")
	flags.Float64Var(&f.population.Discount, "discount", 0, "discount rate a year, such as 0.035")
	flags.BoolVar(&f.csv, "csv", false, "print the results as CSV")
	flags.StringVar(&f.report, "report", "", "write one offline page with charts to this .html `file`")
}

func (f *voiFlags) costed() bool { return f.fixedCost > 0 || f.unitCost > 0 }

// check returns the discounted number of people, or 0 if there is no population.
func (f *voiFlags) check(cmd *cobra.Command, a *app) (people float64, err error) {
	if f.csv && a.json {
		return 0, nestquad.BadInput("--csv and --json each choose a format; give one")
	}
	if f.report != "" {
		if err := report.CheckPagePath(f.report); err != nil {
			return 0, err
		}
	}
	switch changed := cmd.Flags().Changed; {
	case changed("population"):
		return f.population.Size()
	case changed("horizon") || changed("discount"):
		return 0, nestquad.BadInput("--horizon and --discount need --population PEOPLE, the number each year")
	}
	return 0, nil
}

// A listFlag is distinct numbers, none negative: 50,150 or 50:500:50. It is repeatable.
type listFlag []float64

const (
	longestList   = 200
	largestAmount = 1e30
)

func (l *listFlag) String() string { return strings.Trim(fmt.Sprint(*l), "[]") }
func (*listFlag) Type() string     { return "numbers" }

func (l *listFlag) Set(text string) error {
	if grouped, _ := regexp.MatchString(`,0\d|[1-9]\d*\.000\b`, text); grouped {
		return errors.New("commas separate numbers, so write each without a thousands mark, such as 20000")
	}
	for item := range strings.SplitSeq(text, ",") {
		var parts []float64
		for part := range strings.SplitSeq(item, ":") {
			v, err := strconv.ParseFloat(strings.TrimSpace(part), 64)
			if err != nil || !(v >= 0 && v < largestAmount) {
				return errors.New("give numbers that are not negative, as 50,150 or as first:last:step")
			}
			parts = append(parts, v)
		}
		if len(parts) == 1 {
			parts = append(parts, parts[0], 1)
		}
		if len(parts) != 3 || parts[1] < parts[0] || parts[2] == 0 {
			return errors.New("a range is first:last:step, rising, such as 50:500:50")
		}
		steps := math.Floor((parts[1]-parts[0])/parts[2] + 1e-9)
		if steps+float64(len(*l)) >= longestList {
			return fmt.Errorf("give at most %d numbers", longestList)
		}
		for i := range int(steps) + 1 {
			l.add(parts[0] + float64(i)*parts[2])
		}
	}
	return nil
}

// add rounds away what steps such as 0.1 leave behind.
func (l *listFlag) add(v float64) {
	if v, _ = strconv.ParseFloat(plainNumber(v), 64); !slices.Contains(*l, v) {
		*l = append(*l, v)
	}
}

func plainNumber(v float64) string { return report.Significant(v, 14) }
