package sur

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/nkq"
	"github.com/nestquad/nestquad/points"
)

// LookAhead chooses two points at a time, for the improvement that they and the
// best two after them are expected to bring (Chen, Naslidnyk and Briol 2025):
//
//	E[ r₁ + max over second batches of E(r₂ | the first batch's outcome) ].
//
// Its H is that of ExpectedImprovement.
type LookAhead struct {
	Maximize bool
	// Method estimates the nested expectation: nkq.NKQ, which is the default,
	// or NMC, NQMC or MLMC.
	Method nkq.Method
	// Inner and Outer are the numbers of nodes; 0 is 128 and 64. MLMC spends their product.
	Inner, Outer int
}

const (
	defaultInner = 128
	defaultOuter = 64
	mostRuleSize = 1024
	mostSamples  = 1 << 26
)

func (LookAhead) String() string        { return "two-step look-ahead" }
func (h LookAhead) sense() sense        { return senseOf(h.Maximize) }
func (h LookAhead) plan(b *Belief) plan { return ExpectedImprovement{h.Maximize}.plan(b) }

// Uncertainty implements Functional.
func (h LookAhead) Uncertainty(f *Field) float64 {
	return ExpectedImprovement{h.Maximize}.Uncertainty(f)
}

func (h LookAhead) nodes() (inner, outer int) {
	return cmp.Or(h.Inner, defaultInner), cmp.Or(h.Outer, defaultOuter)
}

func (h LookAhead) check() error {
	inner, outer := h.nodes()
	switch {
	case !slices.Contains([]nkq.Method{nkq.Auto, nkq.NKQ, nkq.NMC, nkq.NQMC, nkq.MLMC}, h.Method):
		return nestquad.BadInput("look-ahead is estimated by nkq, nmc, nqmc or mlmc")
	case min(inner, outer) < 4 || inner > mostSamples/outer:
		return nestquad.BadInput("look-ahead takes at least 4 nodes in each stage, and %d pairs of them; got %d inner and %d outer", mostSamples, inner, outer)
	case h.Method <= nkq.NKQ && max(inner, outer) > mostRuleSize:
		return nestquad.BadInput("look-ahead by kernel quadrature takes at most %d nodes in each stage; got %d inner and %d outer", mostRuleSize, inner, outer)
	}
	return nil
}

// Value returns the acquisition value of evaluating the sites a and b first. The
// second batch is chosen among the sites. Kernel quadrature ignores the seed.
func (h LookAhead) Value(ctx context.Context, sites *Field, a, b int, seed uint64) (float64, error) {
	if err := h.check(); err != nil {
		return 0, err
	}
	first := newFirstBatch(sites, h.sense(), a, b)
	inner, outer := h.nodes()
	switch h.Method {
	case nkq.MLMC:
		result, err := nkq.Estimate(ctx, first.problem(), nkq.Options{Method: nkq.MLMC, Budget: inner * outer, Seed: seed})
		return result.Estimate, err
	case nkq.NMC, nkq.NQMC:
		kind := nkq.IID
		if h.Method == nkq.NQMC {
			kind = nkq.Sobol
		}
		return first.value(ctx, samplingRule(kind, outer, seed), func(t int) rule { return samplingRule(kind, inner, points.Split(seed, t)) })
	}
	innerRule, innerErr := kernelRule(inner)
	outerRule, outerErr := kernelRule(outer)
	if err := cmp.Or(innerErr, outerErr); err != nil {
		return 0, err
	}
	return first.value(ctx, outerRule, func(int) rule { return innerRule })
}

// batch compares first batches made of the summits of expected improvement, now
// and once the highest is believed.
func (h LookAhead) batch(ctx context.Context, p plan, b *Belief) ([][]float64, float64, error) {
	leads, _ := p.search(ctx, b)
	believer, err := b.fork(ctx)
	if err != nil {
		return nil, 0, err
	}
	if err := believer.suppose(ctx, leads.RawRowView(0)); err != nil {
		return nil, 0, err
	}
	p.logGains, p.scores = h.sense().over(floats.Max(h.sense().of(believer.mean(believer.Nodes()))), logImprovement), nil
	partners, _ := p.search(ctx, believer)
	summits := distinct(blas.Stack(leads, partners))
	sites := b.At(distinct(blas.Stack(summits, p.sites.Points)))

	var batches [][2]int
	useful := func(i int) bool { return sites.Variance[i] > 0 && b.informs(sites.Points.RawRowView(i), 0) }
	for i := range min(2, leads.RawMatrix().Rows) {
		for j := i + 1; j < summits.RawMatrix().Rows; j++ {
			if useful(i) && useful(j) && floats.Distance(summits.RawRowView(i), summits.RawRowView(j), 2) > 1e-4 {
				batches = append(batches, [2]int{i, j})
			}
		}
	}
	if batches == nil {
		return nil, 0, nil
	}
	values := make([]float64, len(batches))
	if err := blas.Try(ctx, len(batches), func(k int) (err error) {
		// One seed for all, so that sampling errors largely cancel in the comparison.
		values[k], err = h.Value(ctx, sites, batches[k][0], batches[k][1], points.Split(b.seed, seedQuadrature))
		return err
	}); err != nil {
		return nil, 0, err
	}
	best := floats.MaxIdx(values)
	return [][]float64{mat.Row(nil, batches[best][0], summits), mat.Row(nil, batches[best][1], summits)}, values[best], nil
}
