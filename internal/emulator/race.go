package emulator

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/gp"
	"github.com/nestquad/nestquad/internal/moments"
)

// A race picks the regression that predicts one output best on held-out points.
type race struct {
	y, importance []float64
	probe         Probe
	effort        Effort
	earlier       []standing // of a race on fewer points, if there was one

	last bool // the output is J itself
	// handicap, if set, is how much better than a logarithm any other link must do.
	handicap float64

	variation float64 // the score of a constant
	entries   []*candidate
}

// A standing is what later races need to know of a candidate.
type standing struct {
	view   viewID
	prior  *gp.Prior // nil for polynomials alone
	hybrid bool
	chart  *chart
	cost   float64
}

const (
	// exact is the share of the variation below which a fit cannot usefully improve.
	exact = 1e-18
	// integrationNoise is the share that integrating without a closed form adds.
	integrationNoise = 1e-9
	// smooth is the share below which polynomials leave nothing for creases to find.
	smooth = 1e-7
	// unexplained is the share above which curved creases are tried, in up to curvedDim axes.
	unexplained, curvedDim = 1e-3, 5
	// hopeless is how far behind a view must be to be left out of the next race.
	hopeless = 300
	// racePoints is how many points the views' polynomials compete on. A leader with
	// fewTerms or fewer was stopped by noise, so it is fitted again to all of them.
	racePoints, fewTerms = 4096, 80
	// screeningDim is the dimension above which kernels see only the axes that
	// the polynomials found to matter.
	screeningDim = 12
)

// cost is a candidate's score, with a handicap that breaks ties towards closed forms.
// With nothing left to integrate out, it breaks them towards few terms, which
// hold up best beyond the points.
func (r *race) cost(c *candidate) float64 {
	score := c.score
	if c.link.kind != logarithm {
		score *= max(1, r.handicap)
	} else if c.view.id().creased { // creases can bend a logarithm far between the points
		score *= min(max(1, r.handicap), 3)
	}
	if r.last {
		return score * (1 + 0.03*float64(min(c.mean.Len(), 20)))
	}
	if c.view.id().closedForm() {
		return score
	}
	// Few points reach little of the tails, so there an exact fit is worth the noise.
	few := min(1, float64(len(r.y))/512)
	return 1.15*score + few*few*few*few*integrationNoise*r.variation
}

// score is the sum of the squared residuals, each times its importance.
func (r *race) score(residuals []float64) (score float64) {
	for i, v := range residuals {
		score += r.importance[i] * v * v
	}
	return score
}

func (r *race) enter(ctx context.Context, count int, fit func(i int) (*candidate, error)) error {
	entered := make([]*candidate, count)
	err := blas.Try(ctx, count, func(i int) (err error) {
		if entered[i], err = fit(i); entered[i] == nil {
			return err
		}
		if err := entered[i].judge(r.y, r.importance); err != nil {
			return err
		}
		entered[i].score *= r.wildness(entered[i])
		return nil
	})
	if err != nil {
		return err
	}
	r.entries = append(r.entries, slices.DeleteFunc(entered, func(c *candidate) bool { return c == nil })...)
	slices.SortStableFunc(r.entries, func(a, b *candidate) int { return cmp.Compare(r.cost(a), r.cost(b)) })
	return nil
}

// wildness is 1 plus how far a candidate strays beyond the values seen, in mean
// square over their variance. It multiplies the score, so a fit that is exact on
// a heavy tail still wins. A wary one restrains itself.
func (r *race) wildness(c *candidate) float64 {
	lo, hi := floats.Min(r.y), floats.Max(r.y)
	if r.probe.Base == nil || lo == hi || c.wary() {
		return 1
	}
	excess := part{chart: c.view.chart, link: c.link, mean: c.mean}.at(r.probe.Base, r.probe.Values)
	for i, v := range excess {
		excess[i] = max(0, lo-v, v-hi)
	}
	if wildness := 1 + math.Pow(moments.RMS(excess, r.probe.Weights)/moments.StdDev(r.y, nil), 2); wildness < 1e100 {
		return wildness
	}
	return 1e100
}

// settled reports whether the leader's error is down to what its kind allows.
func (r *race) settled() bool {
	if leader := r.entries[0]; !leader.view.id().closedForm() {
		// A few jumps that explain every value leave only their places in doubt.
		if leader.bands != nil && leader.design == nil && len(leader.view.chart.creases) <= 4 && leader.misfit <= 10*integrationNoise*r.variation {
			return true
		}
		return leader.score <= 1e-3*integrationNoise*r.variation
	}
	return r.entries[0].score <= exact*r.variation
}

func (r *race) run(ctx context.Context, views []*view) error {
	mean := stat.Mean(r.y, r.importance)
	for i, v := range r.y {
		r.variation += r.importance[i] * (v - mean) * (v - mean)
	}
	if r.earlier != nil {
		views = slices.DeleteFunc(views, func(v *view) bool {
			i := slices.IndexFunc(r.earlier, func(s standing) bool { return s.view.plain() == v.id() })
			return i >= 0 && r.earlier[i].cost > hopeless*r.earlier[0].cost && !v.id().closedForm() && (r.handicap == 0 || v.link.kind != logarithm)
		})
	}
	err := r.enter(ctx, len(views), func(i int) (*candidate, error) {
		return polynomialCandidate(ctx, views[i], min(r.effort.TrendPoints, racePoints))
	})
	if err != nil || r.settled() {
		return err
	}
	for _, curved := range []bool{false, true} {
		rough := r.roughViews(curved)
		err := r.enter(ctx, len(rough), func(i int) (*candidate, error) { return r.creasedCandidate(ctx, rough[i], curved) })
		if err != nil || r.settled() {
			return err
		}
	}
	contenders, plans := r.kernelPlans()
	leader := r.entries[0]
	return r.enter(ctx, len(plans)+1, func(i int) (*candidate, error) {
		switch {
		case i < len(plans):
			return kernelCandidate(ctx, contenders[i], plans[i])
		case min(len(leader.view.rows), r.effort.TrendPoints) > racePoints && leader.trend.Basis.Len() <= fewTerms:
			return polynomialCandidate(ctx, leader.view, r.effort.TrendPoints)
		}
		return nil, nil
	})
}

// roughViews returns the polynomial fits to which flat creases, or curved ones,
// might add something.
func (r *race) roughViews(curved bool) (rough []*candidate) {
	leader := r.entries[0]
	if !r.effort.Creases || leader.score < smooth*r.variation || len(r.y) < 128 || curved && leader.misfit < unexplained*r.variation {
		return nil
	}
	best := slices.IndexFunc(r.earlier, func(s standing) bool { return s.view.creased && s.view.curved == curved })
	for _, c := range r.entries {
		id := c.view.id()
		if id.creased || id.logged || id.link != identity && id.link != bounded && (c != leader && r.handicap == 0 || id.link != logarithm) {
			continue
		}
		id.creased, id.curved = true, curved
		if r.earlier == nil || best < 0 && rough == nil || best >= 0 && r.earlier[best].view == id && r.earlier[best].cost < 10*r.earlier[0].cost {
			rough = append(rough, c)
		}
	}
	return rough
}

func (r *race) creasedCandidate(ctx context.Context, plain *candidate, curved bool) (*candidate, error) {
	axes := span(0, len(plain.view.bases))
	if len(axes) > screeningDim || curved && len(axes) > curvedDim {
		if axes = plain.leadingAxes(); len(axes) == 0 || len(axes) > 2*screeningDim || curved && len(axes) > curvedDim {
			return nil, nil
		}
	}
	var earlier *chart
	id := plain.view.id()
	id.creased, id.curved = true, curved
	if i := slices.IndexFunc(r.earlier, func(s standing) bool { return s.view == id }); i >= 0 {
		earlier = r.earlier[i].chart
	}
	v, err := plain.view.withCreases(ctx, axes, curved, earlier)
	if v == nil || err != nil {
		return nil, err
	}
	return polynomialCandidate(ctx, v, min(r.effort.TrendPoints, racePoints))
}

// kernelPlans lists the kernel fits worth trying, once the polynomials have run:
// a kernel alone in the most promising views, and one on top of the best polynomials.
func (r *race) kernelPlans() (views []*view, plans []kernelPlan) {
	add := func(c *candidate, hybrid bool) {
		plan := kernelPlan{effort: r.effort}
		if len(c.view.bases) > screeningDim {
			plan.axes = c.leadingAxes()
		}
		if hybrid {
			plan.trend = c.trend
		}
		if i := r.earlierKernel(c.view.id(), hybrid); i >= 0 {
			if r.earlier[i].cost > hopeless*r.earlier[0].cost {
				return
			}
			if !c.view.id().creased { // the creases, and so the axes, may have changed
				plan.start = r.earlier[i].prior
			}
		}
		views, plans = append(views, c.view), append(plans, plan)
	}
	if leader := r.entries[0]; r.effort.Kernels > 0 && leader.trend.Basis.Len() > 2 && 3*leader.trend.Basis.Len() < 2*min(r.effort.KernelPoints, len(leader.view.rows)) {
		add(leader, true)
	}
	ranked := slices.DeleteFunc(slices.Clone(r.entries), func(c *candidate) bool { return c.view.id().creased })
	slices.SortStableFunc(ranked, func(a, b *candidate) int {
		return cmp.Compare(uint(r.earlierKernel(a.view.id(), false)), uint(r.earlierKernel(b.view.id(), false)))
	})
	for _, c := range ranked[:min(len(ranked), r.effort.Kernels)] {
		add(c, false)
	}
	return views, plans
}

// earlierKernel returns the place of a kernel fit in the earlier race, or −1.
func (r *race) earlierKernel(id viewID, hybrid bool) int {
	return slices.IndexFunc(r.earlier, func(s standing) bool { return s.view == id && s.prior != nil && s.hybrid == hybrid })
}

func (r *race) standings() []standing {
	standings := make([]standing, len(r.entries))
	for i, c := range r.entries {
		standings[i] = standing{view: c.view.id(), chart: new(c.view.chart), cost: r.cost(c)}
		if c.design != nil {
			standings[i].prior, standings[i].hybrid = new(c.design.Prior()), c.trend != nil
		}
	}
	return standings
}
