package main

import (
	"cmp"
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/gp"
	"github.com/nestquad/nestquad/internal/table"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/voi"
)

// An inquiry is one run of evppi or evsi: what was asked, and what was found.
type inquiry struct {
	*voiFlags
	source  string
	people  float64 // discounted; 0 without a population
	groups  [][]string
	studies [][]measure.Variable // one for each size
	// grid is the willingnesses to pay that were asked for, then those for the report's
	// curves. It is nil if the outputs are net benefits.
	grid     listFlag
	analysis *voi.Analysis

	// Each of these has a value for at least the willingnesses to pay that were asked for.
	perfect                 []voi.Value
	partial, ranked, sample [][]voi.Value
	standings               [][]voi.Standing
}

// run checks the flags, has analyse make the analysis, and answers every question from it.
func (f *voiFlags) run(cmd *cobra.Command, a *app, analyse func(*inquiry) error) (err error) {
	q := &inquiry{voiFlags: f}
	if q.people, err = f.check(cmd, a); err != nil {
		return err
	}
	for _, list := range f.of {
		if q.groups = append(q.groups, table.SplitNames(list)); q.groups[len(q.groups)-1] == nil {
			return nestquad.BadInput("--of needs one or more names, as in --of a,b")
		}
	}
	if err := analyse(q); err != nil {
		return err
	}
	if err := q.answer(cmd.Context()); err != nil {
		return err
	}
	if err := q.print(a); err != nil || f.report == "" {
		return err
	}
	for _, curve := range q.ranked {
		a.warn(curve[0].Warnings...)
	}
	return q.page(a.seed, a.warned).Save(f.report)
}

// curveSteps lead the report's curves from 0 to twice the willingness to pay.
const curveSteps = 40

// price sets the grid, for outputs that are costs and effects.
func (q *inquiry) price() error {
	first := slices.IndexFunc(q.wtps, func(wtp float64) bool { return wtp > 0 })
	if first < 0 {
		return nestquad.BadInput("costs and effects need a positive willingness to pay, as in --wtp 20000")
	}
	q.wtps[0], q.wtps[first] = q.wtps[first], q.wtps[0]
	q.grid = slices.Clone(q.wtps)
	for i := 0; i <= curveSteps && q.report != "" && len(q.wtps) < curveSteps/4; i++ {
		q.grid.add(slices.Max(q.wtps) * float64(2*i) / curveSteps)
	}
	return nil
}

// asked is the number of willingnesses to pay that the results are printed for.
func (q *inquiry) asked() int { return max(1, len(q.wtps)) }

// analyseModel finds every fault that it can before it spends the budget.
func (q *inquiry) analyseModel(ctx context.Context, a *app, path string) error {
	budget, err := q.model.budget(false, 0)
	if err != nil {
		return err
	}
	m, err := q.model.open(ctx, a, path)
	if err != nil {
		return err
	}
	q.source = path
	if wtp, ok := m.Constant("wtp"); ok && m.Options != nil && q.wtps == nil {
		q.wtps = listFlag{wtp}
	}
	if m.Options != nil {
		err = q.price()
	} else if q.wtps != nil {
		err = nestquad.BadInput("%s has no options with costs and effects, so its outputs are net benefits and --wtp does not apply; --set changes a constant", path)
	}
	if err != nil {
		return err
	}
	derived, err := m.Derived(slices.Concat(q.groups...))
	if err != nil {
		return err
	}
	for _, size := range q.sizes {
		data, err := m.StudyData(size)
		if err != nil {
			return err
		}
		q.studies = append(q.studies, data)
	}
	q.analysis, err = voi.FromModel(ctx, voi.Model{Measure: m.Measure, G: m.G, Derived: derived}, m.Decision(q.grid...),
		voi.Options{Budget: budget, Seed: a.seed, Solver: gp.Solver{MaxMemory: int64(q.memory)}, Progress: m.Progress})
	return err
}

// curvesShown is how many of the leading parameters get a curve in a report without groups.
const curvesShown = 4

func (q *inquiry) answer(ctx context.Context) (err error) {
	q.standings = q.analysis.Acceptability()
	if q.perfect, err = q.analysis.EVPICurve(ctx); err != nil {
		return err
	}
	for _, group := range q.groups {
		curve, err := q.analysis.EVPPICurve(ctx, group...)
		if err != nil {
			return err
		}
		q.partial = append(q.partial, curve)
	}
	for _, data := range q.studies {
		curve := make([]voi.Value, 1)
		if q.asked() > 1 {
			curve, err = q.analysis.EVSICurve(ctx, data...)
		} else {
			curve[0], err = q.analysis.EVSI(ctx, data...)
		}
		if err != nil {
			return err
		}
		q.sample = append(q.sample, curve)
	}
	if !q.rank && q.report == "" {
		return nil
	}
	ranking, err := q.analysis.Ranking(ctx)
	for place, v := range ranking {
		curve := []voi.Value{v}
		if q.rank && q.asked() > 1 || len(q.grid) > 1 && q.groups == nil && place < curvesShown {
			if curve, err = q.analysis.EVPPICurve(ctx, v.Of...); err != nil {
				return err
			}
		}
		q.ranked = append(q.ranked, curve)
	}
	return err
}

// A finding is one result, as a line of JSON has it.
type finding struct {
	Measure string `json:"measure"` // evppi, evsi or evpi
	voi.Value
	Size       float64        `json:"size,omitempty"`
	Population *voi.Amount    `json:"population,omitempty"`
	NetBenefit *voi.Amount    `json:"enbs,omitempty"`
	BestSize   bool           `json:"best_size,omitempty"`
	Options    []voi.Standing `json:"options,omitempty"`
}

func (q *inquiry) findings(kind string, w int, curves ...[]voi.Value) (found []finding) {
	for _, curve := range curves {
		f := finding{Measure: kind, Value: curve[w]}
		if q.people > 0 {
			f.Population = new(f.Total(q.people, 0))
		}
		found = append(found, f)
	}
	return found
}

func (q *inquiry) studyFindings(w int) []finding {
	found, netBenefits := q.findings("evsi", w, q.sample...), make([]voi.Amount, len(q.sample))
	for i := range found {
		if found[i].Size = q.sizes[i]; q.costed() {
			netBenefits[i] = found[i].Total(q.people, q.fixedCost+q.unitCost*q.sizes[i])
			found[i].NetBenefit = &netBenefits[i]
		}
	}
	if best := voi.BestStudy(netBenefits); best >= 0 {
		found[best].BestSize = true
	}
	return found
}

// results lists what is printed for one willingness to pay. The EVPI, which bounds the rest, is last.
func (q *inquiry) results(w int) []finding {
	found := slices.Concat(q.studyFindings(w), q.findings("evppi", w, q.partial...))
	if q.rank {
		found = append(found, q.findings("evppi", w, q.ranked...)...)
	}
	found = append(found, q.findings("evpi", w, q.perfect)...)
	found[len(found)-1].Options = q.standings[w]
	return found
}

// rising lists the first count places of the grid, in the order of their willingness to pay.
func (q *inquiry) rising(count int) []int {
	places := make([]int, count)
	for w := range places {
		places[w] = w
	}
	slices.SortFunc(places, func(v, w int) int { return cmp.Compare(q.grid[v], q.grid[w]) })
	return places
}
