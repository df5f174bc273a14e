package emulator

import (
	"math"
	"math/bits"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/points"
)

// A Function is a fitted function with draws of its error.
type Function interface {
	// At returns the outputs at the rows of base, whose variables are values.
	At(base, values *mat.Dense) *mat.Dense
	// WithPaths is At followed by Paths draws of the error.
	WithPaths(base, values *mat.Dense) *mat.Dense
	// Cost is the work for each point, in units of one kernel value.
	Cost() int
}

// Finest returns e, unless e came from Conditional and its fit to J is the weak
// link. Then it returns a slower Function that integrates afresh at each θ.
func (e *Emulator) Finest() Function {
	if e.unfitted != nil {
		return e.unfitted
	}
	return e
}

// Replicates returns nil unless j is noisy at each θ. Then it returns a matrix with
// paths: the mean of independent values of j, and each one's difference from it.
func Replicates(j Function, base, theta *mat.Dense) *mat.Dense {
	u, ok := j.(*unfitted)
	if !ok || u.known != nil {
		return nil
	}
	outputs := len(u.fitted.parts)
	n := base.RawMatrix().Rows
	y := mat.NewDense(n, (1+Paths)*outputs, nil)
	mean := mat.NewDense(n, outputs, nil)
	for b := range Paths {
		other, inner := *u, *u.inner
		inner.seed, other.inner = points.Split(inner.seed, b), &inner
		values := other.At(base, theta)
		PathBlock(y, 1+b).Copy(values)
		mean.Add(mean, values)
	}
	mean.Scale(1./Paths, mean)
	PathBlock(y, 0).Copy(mean)
	for b := range Paths {
		path := PathBlock(y, 1+b)
		path.Sub(path, mean)
	}
	return y
}

// unfitted is J by inner QMC at each θ, under a scramble that θ determines.
type unfitted struct {
	fitted *Emulator
	inner  *innerSampler
	count  int
	known  *sync.Map // for a discrete θ, the means at each value seen; otherwise nil
}

func newUnfitted(fitted *Emulator, inner *innerSampler, count int, discrete bool) *unfitted {
	u := &unfitted{fitted: fitted, inner: inner, count: 1 << max(4, bits.Len(uint(count)))}
	if discrete {
		u.known = new(sync.Map)
	}
	return u
}

func hashOf(seed uint64, values []float64) uint64 {
	for _, v := range values {
		if v == 0 { // −0 too
			v = 0
		}
		seed = points.Split(seed, int(math.Float64bits(v)>>1), int(math.Float64bits(v)&1))
	}
	return seed
}

func (u *unfitted) Cost() int {
	if u.known != nil {
		return u.fitted.Cost() + 200
	}
	return u.fitted.Cost() + u.count*u.inner.cost
}

func (u *unfitted) At(base, theta *mat.Dense) *mat.Dense {
	return u.fitted.addParents(u.overwrite(u.fitted.partsAt(base, theta), base, theta))
}

func (u *unfitted) WithPaths(base, theta *mat.Dense) *mat.Dense {
	return u.fitted.addParents(u.overwrite(u.fitted.partsWithPaths(base, theta), base, theta))
}

// overwrite replaces the fitted values in y, which may have paths. Where the
// variables cannot be computed, they stay.
func (u *unfitted) overwrite(y, base, theta *mat.Dense) *mat.Dense {
	outputs := len(u.fitted.parts)
	withPaths := y.RawMatrix().Cols > outputs
	blas.Tiles(y.RawMatrix().Rows, 64, func(from, to int) {
		for t := from; t < to; t++ {
			row := y.RawRowView(t)
			for i, m := range u.meansAt(base.RawRowView(t), theta.RawRowView(t), withPaths) {
				k := u.inner.indices[i]
				row[k] = m.mean
				for b := 0; withPaths && b < Paths; b++ {
					row[(1+b)*outputs+k] = m.errors[b]
				}
			}
		}
	})
	return y
}

func (u *unfitted) meansAt(base, theta []float64, withPaths bool) []innerMean {
	few := 0
	if withPaths || u.known != nil {
		few = max(32, u.count/16)
	}
	seed := hashOf(u.inner.seed, theta)
	integrate := func() []innerMean {
		means, _ := u.inner.integrate(base, u.count, few, seed)
		return means
	}
	if u.known == nil {
		return integrate()
	}
	once, ok := u.known.Load(seed)
	if !ok {
		once, _ = u.known.LoadOrStore(seed, sync.OnceValue(func() []innerMean {
			// Every θ of this value shares one sample, so its error does not average out.
			means := integrate()
			for i, m := range means {
				for b, sign := range Signs(1, seed).RawRowView(0) {
					means[i].errors[b] += sign * (m.mean - m.firstHalf)
				}
			}
			return means
		}))
	}
	return once.(func() []innerMean)()
}
