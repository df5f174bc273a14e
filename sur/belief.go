package sur

import (
	"context"
	"encoding/binary"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/gp"
	"github.com/nestquad/nestquad/measure"
)

// A Belief is the posterior of the function, over base coordinates: the unit
// interval for a uniform variable, and the normal score for any other. It is
// safe for concurrent use, and valid until its Loop is told more.
//
// For an Optimizer or an Excursion without noise, it may be of a logarithm of the
// function that keeps the best value or the level. Study.Predict undoes that.
type Belief struct {
	space     *space
	posterior *gp.Posterior
	values    []float64
	amplitude float64
	noisy     bool
	seed      uint64
}

var dense = gp.Solver{Method: gp.Dense}

// Nodes returns the points observed so far, which the caller must not change.
func (b *Belief) Nodes() *mat.Dense { return b.posterior.Design.Nodes() }

// Bases lists the axes of the base coordinates.
func (b *Belief) Bases() []measure.Base { return slices.Clone(b.space.bases) }

// Variables maps rows of base coordinates to the variables that the Loop chooses.
func (b *Belief) Variables(x *mat.Dense) (*mat.Dense, error) {
	variables, err := b.space.variables(x, nil)
	if err != nil {
		return nil, err
	}
	return blas.Columns(variables, b.space.columns), nil
}

// At returns the law of the function at the rows of x, as sites of equal weight.
func (b *Belief) At(x *mat.Dense) *Field {
	f := b.marginals(x)
	f.Weights = slices.Repeat([]float64{1 / float64(f.Len())}, f.Len())
	f.Observed = make([]bool, f.Len())
	nodes := indexRows(b.Nodes())
	for i := range f.Observed {
		_, f.Observed[i] = nodes[rowKey(x.RawRowView(i))]
	}
	return f
}

// marginals is At without Weights and Observed, which candidates do not need.
func (b *Belief) marginals(x *mat.Dense) *Field {
	design := b.posterior.Design
	f := &Field{Points: x, Mean: b.mean(x), belief: b, projection: design.Project(x)}
	f.Variance, f.Noise = f.projection.Variances(), make([]float64, f.Len())
	floor := b.floor()
	for i, v := range f.Variance {
		f.Variance[i] = max(b.amplitude*v-floor, 0)
	}
	if b.noisy {
		floats.ScaleTo(f.Noise, b.amplitude*design.Prior().Nugget, b.space.relativeNoise(x))
	}
	return f
}

func (b *Belief) mean(x *mat.Dense) []float64 { return b.posterior.Mean.At(x).RawMatrix().Data }

// floor is the variance that regularisation and rounding leave at a point that
// is known exactly. It is taken off, so that repeating such a point gains nothing.
func (b *Belief) floor() float64 {
	design := b.posterior.Design
	jitter := design.Lambda() * float64(design.Len())
	if b.noisy {
		jitter = max(jitter-design.Prior().Nugget, 0)
	}
	return b.amplitude * (jitter + 16*0x1p-52*float64(design.Len()))
}

// candidateTile keeps a block of candidates in the second-level cache.
const candidateTile = 256

// apply returns score at each row of x. score must not keep its Field.
func (b *Belief) apply(score func(*Field) []float64, x *mat.Dense) []float64 {
	scores := make([]float64, x.RawMatrix().Rows)
	blas.Tiles(len(scores), candidateTile, func(from, to int) {
		candidates := b.marginals(blas.Rows(x, from, to))
		defer candidates.projection.Release()
		copy(scores[from:], score(candidates))
	})
	return scores
}

// widened returns b with its standard deviations multiplied by factor.
func (b *Belief) widened(factor float64) *Belief {
	wide := *b
	wide.amplitude *= factor * factor
	return &wide
}

// fork returns a copy that can suppose observations without changing b.
func (b *Belief) fork(ctx context.Context) (*Belief, error) {
	design, err := gp.NewDesign(ctx, b.Nodes(), b.posterior.Design.Prior(), dense)
	if err != nil {
		return nil, err
	}
	forked := *b
	forked.values = slices.Clone(b.values)
	forked.posterior, err = design.Condition(ctx, blas.Column(forked.values))
	return &forked, err
}

// suppose adds an observation at x that equals the posterior mean: the kriging
// believer of Ginsbourger, Le Riche and Carraro (2010).
func (b *Belief) suppose(ctx context.Context, x []float64) (err error) {
	design, point := b.posterior.Design, asRow(x)
	b.values = append(b.values, b.mean(point)[0])
	if err := design.Append(ctx, x, b.space.relativeNoise(point)[0]); err != nil {
		return err
	}
	b.posterior, err = design.Condition(ctx, blas.Column(b.values))
	return err
}

func asRow(x []float64) *mat.Dense { return mat.NewDense(1, len(x), x) }

func rowKey(row []float64) string {
	key := make([]byte, 0, 8*len(row))
	for _, v := range row {
		key = binary.LittleEndian.AppendUint64(key, math.Float64bits(v))
	}
	return string(key)
}

// indexRows maps each distinct row of x to its first index.
func indexRows(x *mat.Dense) map[string]int {
	index := make(map[string]int, x.RawMatrix().Rows)
	for i := x.RawMatrix().Rows - 1; i >= 0; i-- {
		index[rowKey(x.RawRowView(i))] = i
	}
	return index
}
