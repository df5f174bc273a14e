package quad

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/gp"
	"github.com/nestquad/nestquad/internal/emulator"
	"github.com/nestquad/nestquad/kernels"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/points"
)

// DataOptions steer FromData and Reweight. The zero value fits everything,
// the level of any noise included.
type DataOptions struct {
	// Degree makes the rule exact for polynomials up to that total degree (Bayes–Sard).
	Degree int
	// Search fixes parts of the kernel, or gives each value's relative noise. Its
	// Trend and ZeroMean are not read.
	Search gp.Search
	Solver gp.Solver
	Seed   uint64 // of the points on which Reweight integrates its fit
}

// choose fits a kernel to each column of y in turn, and hands over the design.
// The gap of a reach withdraws the intervals.
func (opt DataOptions) choose(ctx context.Context, bases []measure.Base, x, y *mat.Dense, gap string, take func(d *gp.Design, y *mat.Dense) (Posterior, error)) ([]Posterior, error) {
	n, dim := x.Dims()
	if err := checkNoise(opt.Search.Noise, x); err != nil {
		return nil, err
	}
	if opt.Degree < 0 || affordableDegree(dim, opt.Degree, n) < opt.Degree {
		return nil, nestquad.BadInput("%d points in %d dimensions allow a degree from 0 to %d; got %d", n, dim, affordableDegree(dim, n, n), opt.Degree)
	}
	search := opt.Search
	search.Trend, search.ZeroMean = nil, false
	if opt.Degree > 0 {
		search.Trend = gp.TotalDegree(bases, opt.Degree)
		search.Points = max(search.Points, 256, 3*search.Trend.Len())
	}
	posteriors := make([]Posterior, y.RawMatrix().Cols)
	for k := range posteriors {
		column := blas.Columns(y, []int{k})
		fit, err := gp.Fit(ctx, x, column, search, opt.Solver)
		if err == nil {
			posteriors[k], err = take(fit.Design, column)
		}
		if err != nil {
			return nil, err
		}
		if p := &posteriors[k]; gap != "" && p.Interval != nil {
			p.Interval = nil
			p.Warn("%s: no interval is given", gap)
		}
	}
	return posteriors, nil
}

// FromData is Bayesian quadrature on evaluations that already exist: row i of y
// holds the outputs at row i of x, a point of the measure whose axes are bases.
// The points may lie anywhere and may repeat, and the values may be noisy.
func FromData(ctx context.Context, bases []measure.Base, x, y *mat.Dense, opt DataOptions) ([]Posterior, error) {
	if err := checkRows(x, y); err != nil {
		return nil, err
	}
	if dim := x.RawMatrix().Cols; dim != len(bases) {
		return nil, nestquad.BadInput("the points have %d columns, and the measure %d axes", dim, len(bases))
	}
	names := make([]string, len(bases))
	for a := range names {
		names[a] = fmt.Sprint("column ", a+1)
	}
	atoms := measure.FromUnit(points.Take(points.NewIID(len(bases), opt.Seed), 0, 4096), bases)
	reach := reachOf(x, atoms, names)
	return opt.choose(ctx, bases, x, y, reach.gap, func(d *gp.Design, y *mat.Dense) (Posterior, error) {
		rule, err := d.Rule(ctx, bases)
		if err != nil {
			return Posterior{}, err
		}
		return (&BayesianRule{Rule{x, rule.Weights}, rule.Variance, d, reach.enclosing}).only(ctx, y)
	})
}

func (r *BayesianRule) only(ctx context.Context, y *mat.Dense) (Posterior, error) {
	posteriors, err := r.Posterior(ctx, y)
	if err != nil {
		return Posterior{}, err
	}
	return posteriors[0], nil
}

// Reweight is FromData for any distribution: the columns of x are joint's
// variables in their own units. The rows need not have been drawn from joint, so
// old runs can serve new assumptions. The kernel's mean comes from Sobol points,
// whose error is part of the interval. There is no interval where the rows leave
// out much of a variable's distribution.
func Reweight(ctx context.Context, joint *measure.Joint, x, y *mat.Dense, opt DataOptions) ([]Posterior, error) {
	if err := checkRows(x, y); err != nil {
		return nil, err
	}
	if joint == nil || x.RawMatrix().Cols != len(joint.Names()) {
		return nil, nestquad.BadInput("reweighting needs a measure, and a column of x for each of its variables")
	}
	const probes = 1 << 10
	length := 1 << 13
	for length > probes && length*len(joint.Names()) > 1<<20 {
		length /= 2
	}
	free := scrambles{bases: joint.Bases(), count: 8, seed: opt.Seed}
	base, _ := free.take(0, length)
	atoms, err := joint.Map(base)
	if err != nil {
		return nil, err
	}
	reach := reachOf(x, atoms, joint.Names())
	centre, spread := columnScales(atoms)
	x, atoms = standardised(x, centre, spread), standardised(atoms, centre, spread)
	equal := equalWeights(atoms)
	bases := slices.Repeat([]measure.Base{measure.StandardNormal}, len(joint.Names()))
	return opt.choose(ctx, bases, x, y, reach.gap, func(d *gp.Design, y *mat.Dense) (Posterior, error) {
		trend := mat.NewDense(len(equal.Weights), d.Prior().Trend.Len(), nil)
		d.Prior().Trend.Fill(trend, atoms)
		kernelMeans := func(x *mat.Dense) []float64 {
			return kernels.Combination(ctx, d.Prior().Kernel, x, atoms, equal.Weights)
		}
		rule, err := d.RuleFor(ctx, kernelMeans, equal.Apply(trend), 1)
		if err != nil {
			return Posterior{}, err
		}
		// The double integral would need every pair of atoms. The posterior
		// covariance between two independent scrambles has the same mean.
		first, second := d.Project(blas.Rows(atoms, 0, probes)), d.Project(blas.Rows(atoms, length, length+probes))
		variance := max(0, mat.Sum(first.Covariance(second))/(probes*probes))
		p, err := (&BayesianRule{Rule{x, rule.Weights}, variance, d, reach.enclosing}).only(ctx, y)
		if p.Seed = opt.Seed; err != nil || p.Interval == nil {
			return p, err
		}
		fit, err := d.Condition(ctx, y)
		if err != nil {
			return Posterior{}, err
		}
		means := make([]float64, free.count)
		for from := 0; from < free.count*length && ctx.Err() == nil; from += probes {
			means[from/length] += mat.Sum(fit.Mean.At(blas.Rows(atoms, from, from+probes))) / float64(length)
		}
		sampling := emulator.StudentFactor(float64(free.count-1)) * stat.StdDev(means, nil) / math.Sqrt(float64(free.count))
		p.Interval = nestquad.Around(p.Estimate, math.Hypot(p.Interval.HalfWidth(), sampling))
		return p, ctx.Err()
	})
}

// columnScales returns the mean and the standard deviation, or 1 if that is 0, of each column.
func columnScales(m *mat.Dense) (centre, spread []float64) {
	for a := range m.RawMatrix().Cols {
		mean, sd := stat.PopMeanStdDev(mat.Col(nil, a, m), nil)
		centre, spread = append(centre, mean), append(spread, cmp.Or(sd, 1))
	}
	return centre, spread
}

func standardised(m *mat.Dense, centre, spread []float64) *mat.Dense {
	x := mat.DenseCopyOf(m)
	for i := range x.RawMatrix().Rows {
		for a, v := range x.RawRowView(i) {
			x.Set(i, a, (v-centre[a])/spread[a])
		}
	}
	return x
}

// A reach says how well some rows cover a measure.
type reach struct {
	// gap describes a variable of which they leave out more than a sample would, or is "".
	gap string
	// enclosing is set if no variable passes their range by more than a tenth of it.
	enclosing bool
}

// reachOf compares the rows of x with atoms, a large sample from the measure.
func reachOf(x, atoms *mat.Dense, names []string) reach {
	n, dim := x.Dims()
	// The share outside a sample's range passes (9 + log dim)/n along some axis about once in 1,000.
	allowed, r := min(max((9+math.Log(float64(dim)))/float64(n), 0.02), 0.5), reach{enclosing: true}
	for a, name := range names {
		seen, all := mat.Col(nil, a, x), mat.Col(nil, a, atoms)
		lo, hi := floats.Min(seen), floats.Max(seen)
		r.enclosing = r.enclosing && max(lo-floats.Min(all), floats.Max(all)-hi) <= (hi-lo)/10
		switch outside := float64(floats.Count(func(v float64) bool { return v < lo || v > hi }, all)) / float64(len(all)); {
		case lo == hi && outside > 0:
			r.gap = fmt.Sprintf("%s is %v in every row, which says nothing about its other values", name, lo)
		case outside > allowed:
			r.gap = fmt.Sprintf("the rows have %s only from %.4g to %.4g, and %.0f%% of its distribution lies outside that", name, lo, hi, 100*outside)
		}
	}
	return r
}
