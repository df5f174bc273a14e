package sur

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	gonum "gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/floats"
	lapack "gonum.org/v1/gonum/lapack/gonum"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/gp"
)

// A Field is the Gaussian law of the function ξ at finitely many sites. It is
// safe for concurrent use, and nothing that it holds or returns may be changed.
type Field struct {
	Points   *mat.Dense // a row for each site, in base coordinates
	Mean     []float64
	Variance []float64
	Noise    []float64 // the variance that an observation adds to ξ
	// Σ Weights[i]·h(site i) stands for the mean of h under the variables'
	// distribution. Candidates have neither Weights nor Observed.
	Weights  []float64
	Observed []bool

	belief     *Belief
	projection *gp.Projection
	supposed   *observation // set on a Field made by After

	covarianceOnce, pathsOnce sync.Once
	covariance, paths         *mat.Dense
}

// An observation is one more value at a site of an earlier Field.
type observation struct {
	before  *Field
	site    int
	outcome float64
	slopes  []float64
}

// Len is the number of sites.
func (f *Field) Len() int { return len(f.Mean) }

// Covariance returns the covariance matrix of ξ at the sites.
func (f *Field) Covariance() *mat.Dense {
	f.covarianceOnce.Do(func() {
		if o := f.supposed; o != nil {
			slopes := mat.NewVecDense(f.Len(), o.slopes)
			f.covariance = &mat.Dense{}
			f.covariance.RankOne(o.before.Covariance(), -1, slopes, slopes)
			return
		}
		f.covariance = f.projection.Covariance(f.projection)
		sds := f.deviations()
		for i, sd := range sds {
			row := f.covariance.RawRowView(i)
			scaleWithin(row, f.belief.amplitude, sds, sd)
			row[i] = f.Variance[i]
		}
	})
	return f.covariance
}

func (f *Field) deviations() []float64 {
	sds := make([]float64, f.Len())
	for i, v := range f.Variance {
		sds[i] = math.Sqrt(v)
	}
	return sds
}

// scaleWithin scales row, and holds entry i within ±bounds[i]·factor, which
// rounding can break where variances vanish.
func scaleWithin(row []float64, scale float64, bounds []float64, factor float64) {
	for i, bound := range bounds {
		v := scale * row[i]
		if bound *= factor; math.Abs(v) > bound {
			v = math.Copysign(bound, v)
		}
		row[i] = v
	}
}

// precision is one over the standard deviation of an observation at site i, or
// zero if the observation would teach nothing.
func (f *Field) precision(i int) float64 {
	if f.Variance[i] == 0 {
		return 0
	}
	return 1 / math.Sqrt(f.Variance[i]+f.Noise[i])
}

// Slopes returns a row b for each candidate. An observation there that falls z
// standard deviations from its prediction moves the mean at site i by b[i]·z,
// and takes b[i]² off the variance. Neither Field may come from After.
func (f *Field) Slopes(candidates *Field) *mat.Dense {
	slopes, sds := candidates.projection.Covariance(f.projection), f.deviations()
	for c := range candidates.Len() {
		precision := candidates.precision(c)
		scaleWithin(slopes.RawRowView(c), f.belief.amplitude*precision, sds, math.Sqrt(candidates.Variance[c])*precision)
	}
	return slopes
}

// eachCandidate is the GainFunc of a gain that depends only on the Slopes.
func (f *Field) eachCandidate(gain func(slopes []float64) float64) GainFunc {
	return func(candidates *Field) []float64 {
		slopes, gains := f.Slopes(candidates), make([]float64, candidates.Len())
		blas.Tiles(len(gains), 32, func(from, to int) {
			for c := from; c < to; c++ {
				gains[c] = gain(slopes.RawRowView(c))
			}
		})
		return gains
	}
}

func (f *Field) siteSlopes(site int) []float64 {
	return floats.ScaleTo(make([]float64, f.Len()), f.precision(site), f.Covariance().RawRowView(site))
}

// After returns the law once an observation at the given site has fallen z
// standard deviations above its prediction.
func (f *Field) After(site int, z float64) *Field {
	slopes := f.siteSlopes(site)
	next := &Field{
		Points: f.Points, Mean: floats.AddScaledTo(make([]float64, f.Len()), f.Mean, z, slopes),
		Variance: make([]float64, f.Len()), Noise: f.Noise, Weights: f.Weights, Observed: slices.Clone(f.Observed),
		belief: f.belief, supposed: &observation{f, site, z, slopes},
	}
	for i, b := range slopes {
		if v := f.Variance[i] - b*b; v > 1e-14*f.Variance[i] {
			next.Variance[i] = v
		}
	}
	next.Observed[site] = true
	return next
}

// pathCount is the number of sample paths that Paths holds.
const pathCount = 512

// Paths returns sample paths of ξ, one in each row. After conditions the same
// paths, so differences between outcomes carry little sampling error.
func (f *Field) Paths() *mat.Dense {
	f.pathsOnce.Do(func() {
		o := f.supposed
		if o == nil {
			f.paths = f.draw(pathCount)
			return
		}
		f.paths = mat.DenseCopyOf(o.before.Paths())
		for s, own := range o.before.pathOutcomes(o.site) {
			floats.AddScaled(f.paths.RawRowView(s), o.outcome-own, o.slopes)
		}
	})
	return f.paths
}

// pathOutcomes returns the standardised observation that each path would give at a site.
func (f *Field) pathOutcomes(site int) []float64 {
	depth := uint64(1)
	for o := f.supposed; o != nil; o = o.before.supposed {
		depth++
	}
	random := rand.New(rand.NewPCG(f.belief.seed, depth))
	outcomes, noise, precision := mat.Col(nil, site, f.Paths()), math.Sqrt(f.Noise[site]), f.precision(site)
	for s, v := range outcomes {
		outcomes[s] = (v - f.Mean[site] + noise*random.NormFloat64()) * precision
	}
	return outcomes
}

// draw returns an even number of paths, in antithetic pairs.
func (f *Field) draw(count int) *mat.Dense {
	paths := mat.NewDense(count, f.Len(), nil)
	if root := f.root(); root != nil {
		normals, random := make([]float64, count/2*root.RawMatrix().Rows), rand.New(rand.NewPCG(f.belief.seed, 0))
		for i := range normals {
			normals[i] = random.NormFloat64()
		}
		blas.AddProduct(blas.Rows(paths, 0, count/2), 1, mat.NewDense(count/2, root.RawMatrix().Rows, normals), root)
	}
	for s := range count / 2 {
		floats.SubTo(paths.RawRowView(count/2+s), f.Mean, paths.RawRowView(s))
		floats.Add(paths.RawRowView(s), f.Mean)
	}
	return paths
}

// root returns R with RᵀR the covariance, or nil if that is zero. Crowded sites
// make it singular, so the factorisation pivots, and stops at the rounding level.
func (f *Field) root() *mat.Dense {
	n, tolerance := f.Len(), max(f.belief.floor(), 1e-10*floats.Max(f.Variance))
	if floats.Max(f.Variance) <= tolerance {
		return nil
	}
	u, pivots := mat.DenseCopyOf(f.Covariance()), make([]int, n)
	rank, _ := lapack.Implementation{}.Dpstrf(gonum.Upper, n, u.RawMatrix().Data, n, pivots, tolerance, make([]float64, 2*n))
	root := mat.NewDense(rank, n, nil)
	for i := range rank {
		from, to := u.RawRowView(i), root.RawRowView(i)
		for j := i; j < n; j++ {
			to[pivots[j]] = from[j]
		}
	}
	return root
}

// including returns a Field in which every candidate is a site, and their
// indices there. New sites have no weight.
func (f *Field) including(candidates *Field) (*Field, []int) {
	index, at := indexRows(f.Points), make([]int, candidates.Len())
	var added []int
	for c := range at {
		key := rowKey(candidates.Points.RawRowView(c))
		if _, ok := index[key]; !ok {
			index[key], added = f.Len()+len(added), append(added, c)
		}
		at[c] = index[key]
	}
	if added == nil {
		return f, at
	}
	joined := f.belief.At(blas.Stack(f.Points, blas.Pick(candidates.Points, added)))
	clear(joined.Weights[copy(joined.Weights, f.Weights):])
	return joined, at
}
