package kernels_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/kernels"
	"github.com/nestquad/nestquad/measure"
)

// A cubature is a measure as weighted points, built without any kernel mean.
type cubature struct {
	points  [][]float64
	weights []float64
}

// line is a composite Gauss–Legendre rule for a base measure. Panels end at
// multiples of 1/8, so it stays accurate for kernels with kinks there.
func line(base measure.Base) (c cubature) {
	low, high, width := 0.0, 1.0, 0.125
	if base == measure.StandardNormal {
		low, high, width = -7, 7, 0.5
	}
	x, w := make([]float64, 6), make([]float64, 6)
	for ; low < high; low += width {
		quad.Legendre{}.FixedLocations(x, w, low, low+width)
		for i, v := range x {
			if base == measure.StandardNormal {
				w[i] *= math.Exp(-v*v/2) / math.Sqrt(2*math.Pi)
			}
			c.points, c.weights = append(c.points, []float64{v}), append(c.weights, w[i])
		}
	}
	return c
}

func (c cubature) times(other cubature) (product cubature) {
	for i, p := range c.points {
		for j, q := range other.points {
			product.points, product.weights = append(product.points, slices.Concat(p, q)), append(product.weights, c.weights[i]*other.weights[j])
		}
	}
	return product
}

// mapped moves each point, and multiplies its weight by the factor that f returns.
func (c cubature) mapped(f func(p []float64) ([]float64, float64)) (moved cubature) {
	for i, p := range c.points {
		q, factor := f(p)
		moved.points, moved.weights = append(moved.points, q), append(moved.weights, factor*c.weights[i])
	}
	return moved
}

func matrixOf(rows ...[]float64) *mat.Dense {
	return mat.NewDense(len(rows), len(rows[0]), slices.Concat(rows...))
}

type pair struct {
	kernels.Embedding
	measure   cubature
	probes    *mat.Dense
	tolerance float64
}

func separableKernels() []kernels.Separable {
	all := []kernels.Separable{kernels.Brownian{}, kernels.Brownian{Offset: 0.7}}
	for order := range 3 {
		all = append(all, kernels.PeriodicSobolev{Order: order + 1})
	}
	for smoothness := range 4 {
		all = append(all, kernels.Wendland{Smoothness: smoothness, Supports: []float64{1.5, 2.5}})
	}
	for _, family := range kernels.Families() {
		all = append(all, kernels.Product{Family: family, Lengthscales: []float64{0.6, 1.7}})
	}
	return all
}

// dictionary lists every kernel–measure pair. A new one goes here or in separableKernels.
func dictionary(t *testing.T) map[string]pair {
	embed := func(e kernels.Embedding, err error) kernels.Embedding {
		if err != nil {
			t.Fatal(err)
		}
		return e
	}
	const u, n = measure.UnitUniform, measure.StandardNormal
	pairs, probes := map[string]pair{}, matrixOf([]float64{0.5, 0}, []float64{1, 0.5}, []float64{-1.5, 2}, []float64{0, 1})
	for i, k := range separableKernels() {
		for _, bases := range [][]measure.Base{{u, n}, {n, u}} {
			pairs[fmt.Sprintf("%d %v %v %v", i, k, bases[0], bases[1])] = pair{kernels.Embed(k, bases), line(bases[0]).times(line(bases[1])), probes, 1e-7}
		}
	}

	gaussian, plane := kernels.Product{Family: kernels.Gaussian, Lengthscales: []float64{0.6, 1.7}}, line(n).times(line(n))
	normal := func(share, m0, m1, a, b, c float64) (kernels.Normal, cubature) { // the covariance's factor is [a 0; b c]
		return kernels.Normal{Weight: 5 * share, Mean: []float64{m0, m1}, Covariance: mat.NewSymDense(2, []float64{a * a, a * b, a * b, b*b + c*c})},
			plane.mapped(func(p []float64) ([]float64, float64) { return []float64{m0 + a*p[0], m1 + b*p[0] + c*p[1]}, share })
	}
	lone, loneRule := normal(1, 0.3, -1, 1.2, -0.9, 0.5)
	first, firstRule := normal(0.3, 1, 0, 0.4, 0.7, 1)
	flat, flatRule := normal(0.7, -1, 2, 0.8, 1.1, 0)
	pairs["normal"] = pair{embed(kernels.EmbedNormals(gaussian, lone)), loneRule, probes, 1e-8}
	pairs["mixture"] = pair{
		embed(kernels.EmbedNormals(gaussian, first, flat)),
		cubature{slices.Concat(firstRule.points, flatRule.points), slices.Concat(firstRule.weights, flatRule.weights)}, probes, 1e-8,
	}

	matern, box := kernels.Product{Family: kernels.Matern32, Lengthscales: []float64{0.3, 0.9}}, line(u).times(line(u))
	pairs["empirical"] = pair{embed(kernels.EmbedEmpirical(context.Background(), matern, matrixOf(box.points...), box.weights)), box, probes, 1e-12}
	unit := []measure.Base{u, u}
	pairs["sum"] = pair{kernels.Embed(matern, unit).Plus(0.4, kernels.Embed(kernels.Brownian{}, unit)), box, probes, 1e-7}
	pairs["product"] = pair{
		kernels.Embed(kernels.Brownian{}, unit[:1]).Times(1, kernels.Embed(gaussian.Restrict([]int{1}), []measure.Base{n})),
		line(u).times(line(n)), probes, 1e-8,
	}

	circle := line(u).mapped(func(p []float64) ([]float64, float64) {
		return []float64{math.Cos(2 * math.Pi * p[0]), math.Sin(2 * math.Pi * p[0])}, 1
	})
	sphere := circle.times(line(u)).mapped(func(p []float64) ([]float64, float64) {
		sin, cos := math.Sincos(math.Pi * p[2])
		return []float64{p[0] * sin, p[1] * sin, cos}, math.Pi / 2 * sin
	})
	pairs["circle"] = pair{kernels.EmbedSphere(2), circle, matrixOf([]float64{1, 0}, []float64{0, -1}), 1e-10}
	pairs["sphere"] = pair{kernels.EmbedSphere(3), sphere, matrixOf([]float64{0, 0, 1}, []float64{0.6, 0, 0.8}), 1e-4}

	// A banana: x is standard normal, and y is normal about x²/4.
	scored := func(x, y float64) []float64 { return []float64{x, y, -x + (y-x*x/4)*x/2, x*x/4 - y} }
	banana := plane.mapped(func(p []float64) ([]float64, float64) { return scored(p[0], p[1]+p[0]*p[0]/4), 1 })
	for _, k := range []kernels.Stein{{Lengthscale: 1.5}, {Lengthscale: 1.5, Gaussian: true}} {
		pairs[k.String()] = pair{k.Embedding(), banana, matrixOf(scored(0.3, -1), scored(-2, 0.5), scored(1, 1)), 1e-7}
	}
	return pairs
}

func TestEveryPairMatchesNumericalIntegration(t *testing.T) {
	for name, p := range dictionary(t) {
		t.Run(name, func(t *testing.T) {
			points := matrixOf(p.measure.points...)
			cross := kernels.Cross(p.Kernel, p.probes, points)
			for i, got := range p.Means(p.probes) {
				if want := floats.Dot(cross.RawRowView(i), p.measure.weights); !(math.Abs(got-want) < p.tolerance) {
					t.Errorf("mean at %v is %v, want %v", p.probes.RawRowView(i), got, want)
				}
			}
			if want := floats.Dot(p.Means(points), p.measure.weights); !(math.Abs(p.Integral-want) < p.tolerance) {
				t.Errorf("double integral is %v, want %v", p.Integral, want)
			}
		})
	}
}

func TestEveryKernelIsSymmetricAndPositive(t *testing.T) {
	for name, p := range dictionary(t) {
		const n = 45 // more than one band of Gram
		var rows []int
		for i := range n {
			rows = append(rows, i*7919%len(p.measure.points))
		}
		x, gram, diagonal := blas.Pick(matrixOf(p.measure.points...), rows), mat.NewSymDense(n, nil), make([]float64, n)
		kernels.Gram(gram, p.Kernel, x)
		p.Kernel.Diagonal(diagonal, x)
		if !mat.EqualApprox(gram, kernels.Cross(p.Kernel, x, x), 1e-11) || !mat.EqualApprox(mat.NewDiagDense(n, diagonal), mat.DenseCopyOf(gram).DiagView(), 1e-11) {
			t.Errorf("%s: Gram, Cross and Diagonal disagree", name)
		}
		var eigen mat.EigenSym
		if !eigen.Factorize(gram, false) || eigen.RawValues()[0] < -1e-11*floats.Max(diagonal) {
			t.Errorf("%s: not positive semi-definite", name)
		}
	}
}

func TestEmbedNormalsRefusesBadComponents(t *testing.T) {
	k, unit := kernels.Product{Family: kernels.Gaussian, Lengthscales: []float64{1, 2}}, mat.NewDiagDense(2, []float64{1, 1})
	for name, components := range map[string][]kernels.Normal{
		"none":       nil,
		"dimension":  {{Mean: []float64{0}, Covariance: unit}},
		"indefinite": {{Mean: []float64{0, 0}, Covariance: mat.NewSymDense(2, []float64{1, 1.1, 1.1, 1})}},
		"NaN":        {{Mean: []float64{0, math.NaN()}, Covariance: unit}},
		"no weights": {{Mean: []float64{0, 0}, Covariance: unit}, {Mean: []float64{1, 0}, Covariance: unit}},
	} {
		if _, err := kernels.EmbedNormals(k, components...); err == nil {
			t.Errorf("%s: accepted", name)
		}
	}
}
