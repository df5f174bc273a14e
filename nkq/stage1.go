package nkq

import (
	"context"
	"math"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/gp"
	"github.com/nestquad/nestquad/internal/emulator"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/points"
)

// A firstStage turns values of g into inner expectations, with error paths.
type firstStage struct {
	bases  []measure.Base
	search func(n int) gp.Search
	solver gp.Solver
	seed   uint64

	prior       *gp.Prior // fitted to the first values that arrive
	description string
}

// fitPoints is how many nodes the likelihood of one stage looks at.
const fitPoints = 512

// pilotColumns is how many outer nodes' values the inner kernel is fitted to.
const pilotColumns = 32

// priorFor returns the prior for a rule of n nodes. On the first call it fits one
// to values, which holds blocks with a row for each of the nodes.
func (s *firstStage) priorFor(ctx context.Context, n int, nodes, values *mat.Dense, blocks int) (gp.Prior, error) {
	search := s.search(n)
	if s.prior == nil {
		size, outputs := nodes.RawMatrix().Rows, values.RawMatrix().Cols
		columns := min(blocks, pilotColumns)
		y := mat.NewDense(size, columns*outputs, nil)
		for c := range columns {
			t := (2*c + 1) * blocks / (2 * columns)
			blas.Block(y, 0, c*outputs, size, outputs).Copy(blas.Rows(values, t*size, (t+1)*size))
		}
		prior, err := chooseOn(ctx, nodes, y, search)
		if err != nil {
			return prior, err
		}
		s.prior = &prior
	}
	prior := *s.prior
	if search.Nugget != nil {
		prior.Nugget = *search.Nugget
	}
	return prior, nil
}

func chooseOn(ctx context.Context, x, y *mat.Dense, search gp.Search) (gp.Prior, error) {
	search.Points = fitPoints
	return gp.Choose(ctx, x, y, search)
}

// sharedRule returns the rule on the first n of nodes.
func (s *firstStage) sharedRule(ctx context.Context, n int, nodes, values *mat.Dense) (*Rule, error) {
	prior, err := s.priorFor(ctx, n, nodes, values, values.RawMatrix().Rows/nodes.RawMatrix().Rows)
	if err != nil {
		return nil, err
	}
	rule, err := NewRule(ctx, blas.Rows(nodes, 0, n), s.bases, prior, s.solver)
	if err == nil && s.description == "" {
		s.description = rule.description
	}
	return rule, err
}

// independent writes to dst, with paths, the integral of each block of values on
// its own nodes. Block t belongs to outer node first+t.
func (s *firstStage) independent(ctx context.Context, dst, values *mat.Dense, first int, nodes func(t int) *mat.Dense) error {
	blocks, outputs := dst.RawMatrix().Rows, values.RawMatrix().Cols
	n := values.RawMatrix().Rows / blocks
	typical := blocks / 2
	prior, err := s.priorFor(ctx, n, nodes(first+typical), blas.Rows(values, typical*n, (typical+1)*n), 1)
	if err != nil {
		return err
	}
	errs := mat.NewDense(blocks, outputs, nil)
	// Fresh nodes do not average out what every set misses, such as the far tails.
	// A few sets' weighted leave-one-out residuals measure that part.
	stride := (blocks + biasProbes - 1) / biasProbes
	biases := mat.NewDense((blocks+stride-1)/stride, outputs, nil)
	designs := sync.Pool{New: func() any { return new(gp.Design) }} // one Gram matrix a worker
	err = blas.Try(ctx, blocks, func(t int) error {
		design := designs.Get().(*gp.Design)
		defer designs.Put(design)
		if err := design.Reset(ctx, nodes(first+t), prior, s.solver); err != nil {
			return err
		}
		if first+t == 0 {
			s.description = design.String()
		}
		rule, err := design.Rule(ctx, s.bases)
		if err != nil {
			return err
		}
		y := blas.Rows(values, t*n, (t+1)*n)
		posterior, err := design.Condition(ctx, y)
		if err != nil {
			return err
		}
		if t%stride == 0 {
			residuals, _, err := posterior.LeaveOneOut(ctx)
			if err != nil {
				return err
			}
			blas.AddProduct(blas.Rows(biases, t/stride, t/stride+1), 1, mat.NewDense(1, n, rule.Weights), residuals)
		}
		for k, amplitude := range posterior.Amplitudes {
			dst.Set(t, k, floats.Dot(rule.Weights, mat.Col(nil, k, y)))
			errs.Set(t, k, caution(design.Nodes())*math.Sqrt(amplitude*rule.Variance))
		}
		return nil
	})
	emulator.Perturb(dst, errs, points.Split(s.seed, first))
	shared, bias := mat.NewDense(1, (1+emulator.Paths)*outputs, nil), mat.NewDense(1, outputs, nil)
	bias.Apply(func(_, k int, _ float64) float64 { return stat.Mean(mat.Col(nil, k, biases), nil) }, bias)
	emulator.Perturb(shared, bias, s.seed)
	for t := range blocks {
		floats.Add(dst.RawRowView(t), shared.RawRowView(0))
	}
	return err
}

const biasProbes = 8
