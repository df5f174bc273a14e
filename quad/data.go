package quad

import (
	"cmp"
	"context"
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
)

// A Posterior is a Bayesian estimate of an integral. Its Interval is checked
// against leave-one-out residuals, and is often wider than Variance alone would
// make it: a kernel that is smoother than the integrand is far too sure.
type Posterior struct {
	nestquad.Result
	Variance float64   `json:"variance"`
	Weights  []float64 `json:"-"` // of the nodes
}

// Posterior conditions the rule on each column of values, which has a row for each node.
func (r *BayesianRule) Posterior(ctx context.Context, values *mat.Dense) ([]Posterior, error) {
	if err := checkRows(r.Nodes, values); err != nil {
		return nil, err
	}
	n, prior := r.design.Len(), r.design.Prior()
	freedom := n
	if !prior.ZeroMean {
		freedom -= prior.Trend.Len()
	}
	fit, heldOut, _, err := r.design.HoldOut(ctx, values)
	if err != nil {
		return nil, err
	}
	posteriors := make([]Posterior, len(fit.Amplitudes))
	for k, mean := range r.Apply(values) {
		p := &posteriors[k]
		p.Estimate, p.Variance, p.Weights = mean, fit.Amplitudes[k]*r.Variance, r.Weights
		p.Evaluations, p.Method, p.Status = n, "bayesian quadrature", nestquad.StatusData
		p.Chose("kernel", "%v", r.design)
		y, shares := mat.Col(nil, k, values), mat.Col(nil, k, heldOut)
		if allEqual(y) {
			p.WithdrawInterval()
			continue
		}
		if freedom < 4 {
			p.Warn("%d nodes are too few to measure the error: no interval is given", n)
			continue
		}
		floats.Mul(shares, r.Weights)
		floats.Mul(y, r.Weights)
		sd := max(math.Sqrt(p.Variance), floats.Norm(shares, 2), 16*epsilon*floats.Norm(y, 1))
		p.Interval = nestquad.Around(mean, emulator.StudentFactor(float64(min(freedom, 20)))*sd)
	}
	return posteriors, nil
}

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
func (opt DataOptions) choose(ctx context.Context, bases []measure.Base, x, y *mat.Dense, take func(d *gp.Design, y *mat.Dense) (Posterior, error)) ([]Posterior, error) {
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
	return opt.choose(ctx, bases, x, y, func(d *gp.Design, y *mat.Dense) (Posterior, error) {
		rule, err := d.Rule(ctx, bases)
		if err != nil {
			return Posterior{}, err
		}
		return (&BayesianRule{Rule{x, rule.Weights}, rule.Variance, d}).only(ctx, y)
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
// whose error is part of the interval.
func Reweight(ctx context.Context, joint *measure.Joint, x, y *mat.Dense, opt DataOptions) ([]Posterior, error) {
	if err := checkRows(x, y); err != nil {
		return nil, err
	}
	if joint == nil || x.RawMatrix().Cols != len(joint.Names()) {
		return nil, nestquad.BadInput("reweighting needs a measure, and a column of x for each of its variables")
	}
	const length, probes = 1 << 13, 1 << 10
	free := scrambles{bases: joint.Bases(), count: 8, seed: opt.Seed}
	base, _ := free.take(0, length)
	atoms, err := joint.Map(base)
	if err != nil {
		return nil, err
	}
	centre, spread := columnScales(atoms)
	x, atoms = standardised(x, centre, spread), standardised(atoms, centre, spread)
	equal := equalWeights(atoms)
	bases := slices.Repeat([]measure.Base{measure.StandardNormal}, len(joint.Names()))
	return opt.choose(ctx, bases, x, y, func(d *gp.Design, y *mat.Dense) (Posterior, error) {
		trend := mat.NewDense(len(equal.Weights), d.Prior().Trend.Len(), nil)
		d.Prior().Trend.Fill(trend, atoms)
		rule, err := d.RuleFor(ctx, kernels.Combination(d.Prior().Kernel, atoms, equal.Weights), equal.Apply(trend), 1)
		if err != nil {
			return Posterior{}, err
		}
		// The double integral would need every pair of atoms. The posterior
		// covariance between two independent scrambles has the same mean.
		first, second := d.Project(blas.Rows(atoms, 0, probes)), d.Project(blas.Rows(atoms, length, length+probes))
		variance := max(0, mat.Sum(first.Covariance(second))/(probes*probes))
		p, err := (&BayesianRule{Rule{x, rule.Weights}, variance, d}).only(ctx, y)
		if p.Seed = opt.Seed; err != nil || p.Interval == nil {
			return p, err
		}
		fit, err := d.Condition(ctx, y)
		if err != nil {
			return Posterior{}, err
		}
		fitted, means := fit.Mean.At(atoms).RawMatrix().Data, make([]float64, free.count)
		for r := range means {
			means[r] = stat.Mean(fitted[r*length:][:length], nil)
		}
		sampling := emulator.StudentFactor(float64(free.count-1)) * stat.StdDev(means, nil) / math.Sqrt(float64(free.count))
		p.Interval = nestquad.Around(p.Estimate, math.Hypot(p.Interval.HalfWidth(), sampling))
		return p, nil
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
