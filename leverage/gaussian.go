package leverage

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/points"
)

// GaussianUnderNormal returns the densities, in closed form, of the Gaussian
// kernel with the given lengthscales under the standard normal.
func GaussianUnderNormal(lengthscales ...float64) Family {
	return func(lambda float64) (Density, error) {
		if err := checkLambda(lambda); err != nil {
			return nil, err
		}
		if len(lengthscales) == 0 {
			return nil, nestquad.BadInput("the density needs a lengthscale for each axis")
		}
		g := &gaussianDensity{lambda: lambda}
		for _, lengthscale := range lengthscales {
			if !(lengthscale >= shortestLengthscale) {
				return nil, nestquad.BadInput("the density needs lengthscales of %g or more; got %g", shortestLengthscale, lengthscale)
			}
			stretch := math.Sqrt(1 + 4/(lengthscale*lengthscale))
			g.axes = append(g.axes, hermiteAxis{ratio: (stretch - 1) / (stretch + 1), narrowing: math.Sqrt(stretch)})
		}
		// Many axes have many small eigenvalues: lump more of them, if need be.
		for _, try := range []struct {
			lumpBelow float64
			most      int
		}{{1e-3, 1 << 14}, {3e-2, 1 << 16}, {0.3, 1 << 21}} {
			g.terms, g.cumulative = nil, nil
			if g.expand(-1, 0, 1, try.lumpBelow*lambda, try.most) == nil {
				return g, nil
			}
		}
		return nil, nestquad.BadInput("at λ = %g the kernel has too many eigenvalues that matter; take a larger λ", lambda)
	}
}

const shortestLengthscale = 0.01

// A hermiteAxis is the Mercer expansion of one axis (Zhu et al. 1998). With B the
// ratio and s the narrowing, eigenvalue k is (1 − B)·B^k, and e_k² times the normal
// density is s·ψ_k(s·x)², where ψ_k is Hermite's function.
type hermiteAxis struct {
	ratio, narrowing float64
	degrees          int // the highest that a term uses, plus one
}

// The density is a mixture with a component for each product of eigenfunctions,
// held as a tree with a level for each axis. A branch whose eigenvalues are all
// far below λ is one leaf: there μ/(μ + λ) is close to a multiple of μ, and
// Σ μ·e(x)² over an axis is k(x, x) = 1.
type gaussianDensity struct {
	lambda     float64
	axes       []hermiteAxis
	terms      []term    // parents first
	cumulative []float64 // of the terms' shares of d(λ)
}

type term struct {
	parent, axis, degree int
	lumped               bool    // it stands for this degree and all higher, and any on later axes
	gain                 float64 // 1/(μ + λ) at a leaf, and 0 elsewhere
}

var errTooManyTerms = errors.New("too many terms")

// expand adds the children of a term whose eigenvalues multiply to mass.
func (g *gaussianDensity) expand(parent, axis int, mass, least float64, most int) error {
	a, top := &g.axes[axis], 1.0
	for _, later := range g.axes[axis:] {
		top *= 1 - later.ratio
	}
	// mass is that of this degree and all higher, and mass·top their largest eigenvalue.
	for degree := 0; len(g.terms) < most; degree, mass = degree+1, mass*a.ratio {
		t, share := term{parent: parent, axis: axis, degree: degree, lumped: mass*top < least}, mass*(1-a.ratio)
		if t.lumped {
			t.gain, share = 1/(g.lambda+mass*top/2), mass
		} else if axis == len(g.axes)-1 {
			t.gain = 1 / (g.lambda + share)
		}
		a.degrees = max(a.degrees, degree+1)
		g.terms, g.cumulative = append(g.terms, t), append(g.cumulative, g.DegreesOfFreedom()+share*t.gain)
		if t.lumped {
			return nil
		}
		if t.gain == 0 {
			if err := g.expand(len(g.terms)-1, axis+1, share, least, most); err != nil {
				return err
			}
		}
	}
	return errTooManyTerms
}

func (g *gaussianDensity) Lambda() float64 { return g.lambda }

func (g *gaussianDensity) DegreesOfFreedom() float64 {
	if len(g.cumulative) == 0 {
		return 0
	}
	return g.cumulative[len(g.cumulative)-1]
}

func (g *gaussianDensity) At(x *mat.Dense) []float64 {
	q := make([]float64, x.RawMatrix().Rows)
	blas.Tiles(len(q), 64, func(from, to int) {
		products, parts, tails := make([]float64, len(g.terms)), make([][]float64, len(g.axes)), make([][]float64, len(g.axes))
		for i := from; i < to; i++ {
			for a, axis := range g.axes {
				parts[a], tails[a] = axis.parts(x.At(i, a))
			}
			for j, t := range g.terms {
				if products[j] = parts[t.axis][t.degree]; t.lumped {
					products[j] = tails[t.axis][t.degree]
				}
				if t.parent >= 0 {
					products[j] *= products[t.parent]
				}
				q[i] += t.gain * products[j] / g.DegreesOfFreedom()
			}
		}
	})
	return q
}

// parts returns μ_k·e_k(x)² for each degree k, which sum to 1, and their sums from k up.
func (a hermiteAxis) parts(x float64) (parts, tails []float64) {
	parts = make([]float64, a.degrees+2+int(-40/math.Log(a.ratio)))
	t := a.narrowing * x
	hermite(parts, t, math.Sqrt(a.ratio), (x*x-t*t)/4+math.Log(a.narrowing*(1-a.ratio))/2)
	tails = make([]float64, len(parts)+1)
	for k := len(parts) - 1; k >= 0; k-- {
		parts[k] *= parts[k]
		tails[k] = tails[k+1] + parts[k]
	}
	if beyond := 1 - tails[0]; beyond > 1e-10 { // far out, the parts peak at higher degrees
		for k := range tails {
			tails[k] += beyond
		}
	}
	return parts, tails
}

// hermite sets dst[k] to exp(logScale)·decay^k·He_k(t)/√k!. The scale is carried
// as a logarithm, since it underflows where the polynomials overflow.
func hermite(dst []float64, t, decay, logScale float64) {
	const large = 1e100
	previous, current, scale := 0.0, 1.0, math.Exp(logScale)
	for k := range dst {
		dst[k] = scale * current
		previous, current = current, decay*(t*current-decay*math.Sqrt(float64(k))*previous)/math.Sqrt(float64(k+1))
		if math.Abs(current) > large {
			previous, current, logScale = previous/large, current/large, logScale+math.Log(large)
			scale = math.Exp(logScale)
		}
	}
}

func (g *gaussianDensity) Sample(n int, seed uint64) *mat.Dense {
	dim := len(g.axes)
	x, uniforms := mat.NewDense(n, dim, nil), points.Take(points.NewIID(dim+2, seed), 0, n)
	blas.Tiles(n, 32, func(from, to int) {
		for i := from; i < to; i++ {
			u, point := uniforms.RawRowView(i), x.RawRowView(i)
			leaf := pick(g.cumulative, u[dim])
			for a := g.terms[leaf].axis + 1; a < dim; a++ {
				point[a] = distuv.UnitNormal.Quantile(u[a])
			}
			for j := leaf; j >= 0; j = g.terms[j].parent {
				t := g.terms[j]
				axis := g.axes[t.axis]
				if t.lumped { // the degrees from here up fall geometrically
					t.degree += int(math.Log(u[dim+1]) / math.Log(axis.ratio))
				}
				point[t.axis] = hermiteQuantile(t.degree, u[t.axis]) / axis.narrowing
			}
		}
	})
	return x
}

// hermiteQuantile inverts the distribution function of the density ψ_k², which
// is Φ(t) − Σ_(j=1…k) ψ_j(t)·ψ_(j−1)(t)/√j, by bisection.
func hermiteQuantile(k int, u float64) float64 {
	psi := make([]float64, k+1)
	t, step := 0.0, math.Sqrt(float64(k))+5
	for range 44 {
		hermite(psi, t, 1, -t*t/4-math.Log(2*math.Pi)/4)
		below := distuv.UnitNormal.CDF(t)
		for j := 1; j <= k; j++ {
			below -= psi[j] * psi[j-1] / math.Sqrt(float64(j))
		}
		t, step = t+math.Copysign(step, u-below), step/2
	}
	return t
}
