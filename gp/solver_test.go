package gp

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/kernels"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/points"
)

func scattered(n int, bases []measure.Base) *mat.Dense {
	return measure.FromUnit(points.Take(points.NewIID(len(bases), 5), 0, n), bases)
}

// crossed returns every row of a beside every row of b, shuffled.
func crossed(a, b *mat.Dense) *mat.Dense {
	var data []float64
	rows := a.RawMatrix().Rows * b.RawMatrix().Rows
	for _, i := range rand.New(rand.NewPCG(1, 1)).Perm(rows) {
		data = slices.Concat(data, a.RawRowView(i%a.RawMatrix().Rows), b.RawRowView(i/a.RawMatrix().Rows))
	}
	return mat.NewDense(rows, len(data)/rows, data)
}

// twoOutputs returns smooth functions of the nodes, on very different scales.
func twoOutputs(x *mat.Dense) *mat.Dense {
	y := mat.NewDense(x.RawMatrix().Rows, 2, nil)
	for i := range x.RawMatrix().Rows {
		sum := floats.Sum(x.RawRowView(i))
		y.SetRow(i, []float64{math.Cos(sum), 1000 * math.Sin(2*math.Pi*x.At(i, 0))})
	}
	return y
}

func product(f kernels.Family, lengthscales ...float64) kernels.Product {
	return kernels.Product{Family: f, Lengthscales: lengthscales}
}

// bulging is a kernel whose diagonal varies, as a Stein kernel's does.
type bulging struct{ kernels.Kernel }

func (k bulging) Diagonal(dst []float64, x *mat.Dense) {
	for i := range dst {
		dst[i] = math.Exp(6 * x.At(i, 0))
	}
}

func (k bulging) Sections(y *mat.Dense) kernels.Sections {
	plain := k.Kernel.Sections(y)
	return func(dst, x *mat.Dense, from int) {
		plain(dst, x, from)
		dst.Apply(func(i, j int, v float64) float64 { return v * math.Exp(3*(x.At(i, 0)+y.At(from+j, 0))) }, dst)
	}
}

func relativeGap(got, want mat.Matrix) float64 {
	var difference mat.Dense
	difference.Sub(got, want)
	return mat.Norm(&difference, 2) / mat.Norm(want, 2)
}

func TestEverySolverAgreesWithDense(t *testing.T) {
	const n = 420
	unit, line := make([]measure.Base, 2), mixedBases[1:]
	three := []measure.Base{measure.UnitUniform, measure.StandardNormal, measure.UnitUniform}
	smooth := product(kernels.Gaussian, 0.5, 1.5)
	repeated := blas.Pick(scattered(n, line), append(subset(n, n-20), subset(n, 20)...))
	for _, c := range []struct {
		method Method
		kernel kernels.Kernel
		bases  []measure.Base
		nodes  *mat.Dense
		// The gaps allowed in the fit, and in leave-one-out variances.
		fit, leaveOneOut float64
	}{
		{Nystrom, smooth, mixedBases, scattered(n, mixedBases), nystromTolerance, nystromTolerance},
		{Nystrom, product(kernels.Matern52, 2, 4), mixedBases, scattered(n, mixedBases), 2e-2, 2e-2},
		{Nystrom, bulging{smooth}, mixedBases, scattered(n, mixedBases), nystromTolerance, nystromTolerance},
		{Features, smooth, mixedBases, scattered(n, mixedBases), 0.3, 0.3},
		{CG, product(kernels.Matern52, 2, 4), mixedBases, scattered(n, mixedBases), 1e-6, 0.3},
		{CG, product(kernels.Matern12, 0.7), line, repeated, 1e-6, 0.05},
		{Sparse, kernels.Wendland{Smoothness: 1, Supports: []float64{0.2, 0.8}}, mixedBases, scattered(n, mixedBases), 1e-6, 0.05},
		{Markov, product(kernels.Matern12, 0.7), line, repeated, 1e-8, 1e-8},
		{Markov, product(kernels.Matern32, math.Inf(1), 0.7), mixedBases, scattered(n, mixedBases), 1e-8, 1e-8},
		{Markov, product(kernels.Matern52, 0.01), line, repeated, 1e-8, 1e-8},
		{Markov, product(kernels.Matern72, 2), line, repeated, 1e-8, 1e-8},
		{Kronecker, smooth, mixedBases, crossed(scattered(20, unit[:1]), scattered(21, line)), 1e-8, 1e-8},
		{Kronecker, product(kernels.Matern32, 1, 2, 1), three, crossed(scattered(60, mixedBases), scattered(7, unit[:1])), 1e-8, 1e-8},
		{Kronecker, product(kernels.Matern32, 1, 2, 1), three, crossed(crossed(scattered(6, unit[:1]), scattered(10, line)), scattered(7, unit[:1])), 1e-8, 1e-8},
		{FFT, kernels.PeriodicSobolev{Order: 2}, unit, points.Take(points.NewLattice(n, 2, 1), 0, n), 1e-7, 1e-7},
		{FFT, kernels.PeriodicSobolev{Order: 1}, unit, blas.Pick(points.Take(points.NewLattice(419, 2, 1), 0, 419), subset(419, 419)), 1e-7, 1e-7},
	} {
		size := c.nodes.RawMatrix().Rows
		uneven := points.Take(points.NewIID(1, 9), 0, size).RawMatrix().Data
		if c.method == Kronecker || c.method == FFT {
			uneven = slices.Repeat([]float64{2}, size)
		}
		for _, prior := range []Prior{{Nugget: 1e-3, ZeroMean: true}, {Nugget: 0.02, Noise: uneven, Trend: TotalDegree(c.bases, 2)}} {
			prior.Kernel = c.kernel
			t.Run(fmt.Sprint(c.method, c.kernel, prior.ZeroMean), func(t *testing.T) {
				got, want := must(NewDesign(t.Context(), c.nodes, prior, Solver{Method: c.method})), must(NewDesign(t.Context(), c.nodes, prior, Solver{Method: Dense}))
				if !strings.Contains(got.String(), c.method.String()+" solver") {
					t.Errorf("it reports %q", got)
				}
				compare := func(what string, got, want mat.Matrix, tolerance float64) {
					if gap := relativeGap(got, want); !(gap < tolerance) {
						t.Errorf("%s: off by %.2g", what, gap)
					}
				}
				y, x := twoOutputs(c.nodes), measure.FromUnit(points.Take(points.NewSobol(len(c.bases), 1), 0, 8), c.bases)
				p, q := must(got.Condition(t.Context(), y)), must(want.Condition(t.Context(), y))
				compare("mean", p.Mean.At(x), q.Mean.At(x), c.fit)
				compare("amplitudes", blas.Column(p.Amplitudes), blas.Column(q.Amplitudes), c.fit)
				compare("variance", must(p.Variance(t.Context(), x)), must(q.Variance(t.Context(), x)), 3*c.fit)
				compare("covariance", got.Project(x).Covariance(got.Project(x)), want.Project(x).Covariance(want.Project(x)), 3*c.fit)
				residuals, variances, _ := p.LeaveOneOut(t.Context())
				wantResiduals, wantVariances, _ := q.LeaveOneOut(t.Context())
				compare("residuals", residuals, wantResiduals, 3*c.leaveOneOut)
				compare("their variances", blas.Column(variances), blas.Column(wantVariances), c.leaveOneOut)
				checkRules(t, p, y, c.bases, c.fit)
			})
		}
	}
}

// checkRules checks that a design's rules are the integrals of its posterior.
func checkRules(t *testing.T, p *Posterior, y *mat.Dense, bases []measure.Base, tolerance float64) {
	t.Helper()
	d, values := p.Design, mat.Col(nil, 0, y)
	// Under a point mass, the rule is the posterior at that point.
	point := mat.NewDense(1, len(bases), slices.Repeat([]float64{0.4}, len(bases)))
	var trend []float64
	if !d.prior.ZeroMean {
		trend = evaluate(d.prior.Trend, point).RawRowView(0)
	}
	means := func(x *mat.Dense) []float64 { return kernels.Cross(d.prior.Kernel, point, x).RawRowView(0) }
	rule := must(d.RuleFor(t.Context(), means, trend, means(point)[0]))
	if got, want := floats.Dot(rule.Weights, values), p.Mean.At(point).At(0, 0); !(math.Abs(got-want) < tolerance/100) {
		t.Errorf("RuleFor gives %v, the mean %v", got, want)
	}
	if want := d.Project(point).Variances()[0]; !(math.Abs(rule.Variance/want-1) < tolerance) {
		t.Errorf("RuleFor's variance is %v, want %v", rule.Variance, want)
	}
	if _, ok := d.prior.Kernel.(kernels.Separable); !ok {
		return
	}
	got := floats.Dot(must(d.Rule(t.Context(), bases)).Weights, values)
	last := len(bases) - 1
	for _, want := range []float64{p.Mean.Integral(bases)[0], p.Mean.Marginal(bases, []int{last}).Integral(bases[last:])[0]} {
		if !(math.Abs(got-want) < 1e-8) {
			t.Errorf("Rule gives %v, the mean's integral %v", got, want)
		}
	}
}

func TestLowRankRulesStayAccurateAsTheNuggetShrinks(t *testing.T) {
	unit := make([]measure.Base, 2)
	x, y := sample(3000, unit, func(x []float64) float64 { return 1000 + math.Cos(x[0])*math.Cos(x[1]) })
	for _, solver := range []Solver{{Method: Nystrom}, {Method: Nystrom, MaxMemory: 6 << 20}, {Method: Features, Rank: 200}} {
		for _, nugget := range []float64{1e-10, 1e-14, 0} {
			d := must(NewDesign(t.Context(), x, Prior{Kernel: product(kernels.Gaussian, 0.5, 0.5), Nugget: nugget}, solver))
			got := floats.Dot(must(d.Rule(t.Context(), unit)).Weights, y.RawMatrix().Data)
			if gap := got - 1000 - math.Sin(1)*math.Sin(1); !(math.Abs(gap) < 2e-9) || d.Rank() > 200 {
				t.Errorf("%v: off by %.2g", d, gap)
			}
		}
	}
}

func TestAutoChoosesBySizeRankStructureAndMemory(t *testing.T) {
	unit := make([]measure.Base, 2)
	rough := product(kernels.Matern32, 1, 1)
	for _, c := range []struct {
		want   string
		kernel kernels.Kernel
		nodes  *mat.Dense
		memory int64
	}{
		{"dense", product(kernels.Gaussian, 1, 1), scattered(300, unit), 0},
		{"nystrom solver, rank", product(kernels.Gaussian, 1, 1), scattered(5000, unit), 0},
		{"dense", rough, scattered(1100, unit), 0},
		{"(its limit)", rough, scattered(1100, unit), 2 << 20},
		{"markov", product(kernels.Matern32, 1), scattered(20000, unit[:1]), 16 << 20},
		{"kronecker solver, 30 × 40", rough, crossed(scattered(30, unit[:1]), scattered(40, unit[:1])), 0},
		{"dense", rough, blas.Rows(crossed(scattered(25, unit[:1]), scattered(25, unit[:1])), 0, 624), 0},
		{"fft", kernels.PeriodicSobolev{Order: 1}, points.Take(points.NewLattice(1009, 3, 2), 0, 1009), 0},
		{"dense", kernels.PeriodicSobolev{Order: 1}, points.Take(points.NewLattice(601, 3, 2), 0, 600), 0},
		{"sparse", kernels.Wendland{Smoothness: 1, Supports: []float64{0.03, 0.03}}, scattered(5000, unit), 0},
	} {
		if d := must(NewDesign(t.Context(), c.nodes, Prior{Kernel: c.kernel, Nugget: 1e-10}, Solver{MaxMemory: c.memory})); !strings.Contains(d.String(), c.want) {
			t.Errorf("%d nodes: got %q, want %q", d.Len(), d, c.want)
		}
	}
}

func TestStandInKernelsIntegrateAndSaySo(t *testing.T) {
	for _, n := range []int{1, 40, 700} {
		x, y := sample(n, mixedBases, wave)
		for method, says := range map[Method]string{Sparse: "Wendland of smoothness", Features: "features solver, rank"} {
			p := must(Fit(t.Context(), x, y, Search{Points: 64}, Solver{Method: method}))
			gap := p.Mean.Integral(mixedBases)[0] - (math.E-1)*math.Exp(-0.5)
			if !strings.Contains(p.Design.String(), says) || n > 1 && !(math.Abs(gap) < 0.03) {
				t.Errorf("%d nodes, %v: off by %.2g", n, p.Design, gap)
			}
		}
	}
}

func TestRefusalsNameAWayOut(t *testing.T) {
	x := scattered(3000, mixedBases)
	smooth := product(kernels.Gaussian, 1, 1)
	for _, c := range []struct {
		kernel kernels.Kernel
		solver Solver
		want   string
	}{
		{smooth, Solver{Method: Dense, MaxMemory: 10 << 20}, "the nystrom solver would fit"},
		{product(kernels.Matern32, 1, math.Inf(1)), Solver{Method: Dense, MaxMemory: 10 << 20}, "the markov solver would fit"},
		{smooth, Solver{Method: Nystrom, Rank: 2000, MaxMemory: 100 << 20}, "the dense solver would fit"},
		{smooth.Wendland(), Solver{Method: Sparse, MaxMemory: 10 << 20}, "the nystrom solver would fit"},
		{smooth, Solver{MaxMemory: 1000}, "no solver would fit"},
		{smooth, Solver{Rank: -1}, "negative"},
		{smooth, Solver{Method: Markov}, "auto"},
		{smooth, Solver{Method: Kronecker}, "auto"},
		{smooth, Solver{Method: FFT}, "auto"},
		{bulging{smooth}, Solver{Method: Features}, "auto"},
		{bulging{smooth}, Solver{Method: Sparse}, "auto"},
	} {
		if _, err := NewDesign(t.Context(), x, Prior{Kernel: c.kernel}, c.solver); !errors.Is(err, nestquad.ErrBadInput) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v, want %q", c.solver, err, c.want)
		}
	}
}

var generalMethods = []Method{Nystrom, Features, Sparse, CG}

func TestSolversTakeDegenerateNodes(t *testing.T) {
	far := scattered(40, mixedBases)
	far.Set(7, 1, 1e6)
	layouts := map[string]*mat.Dense{
		"one": scattered(1, mixedBases), "two": scattered(2, mixedBases), "all equal": mat.NewDense(40, 2, nil), "an outlier": far,
		"two values": blas.Pick(scattered(2, mixedBases), slices.Repeat([]int{0, 1}, 30)),
	}
	for name, x := range layouts {
		y := twoOutputs(x)
		for _, method := range generalMethods {
			for _, k := range []kernels.Product{product(kernels.Gaussian, 1e-3, 1e-3), product(kernels.Matern32, 1, 1), product(kernels.Matern72, math.Inf(1), math.Inf(1))} {
				for _, nugget := range []float64{0, 1e3} {
					d, err := NewDesign(t.Context(), x, Prior{Kernel: k, Nugget: nugget}, Solver{Method: method, Rank: 64})
					if err != nil {
						t.Errorf("%s, %v, %v, nugget %g: %v", name, method, k, nugget, err)
						continue
					}
					p, rule := must(d.Condition(t.Context(), y)), must(d.Rule(t.Context(), mixedBases))
					residuals, _, _ := p.LeaveOneOut(t.Context())
					all := mat.Sum(residuals) + mat.Sum(must(p.Variance(t.Context(), blas.Rows(x, 0, 1)))) + mat.Sum(p.Mean.At(x)) + rule.Variance
					if sum := floats.Sum(rule.Weights); math.IsNaN(all) || math.IsInf(all, 0) || !(math.Abs(sum-1) < 1e-6) {
						t.Errorf("%s, %v: the weights sum to %v, and the rest to %v", name, d, sum, all)
					}
				}
			}
		}
	}
}

func TestSolversGiveTheSameBitsOnAnyNumberOfCores(t *testing.T) {
	x := scattered(1600, mixedBases)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, method := range generalMethods {
		var weights [2][]float64
		for i, cores := range []int{1, 5} {
			runtime.GOMAXPROCS(cores)
			prior := Prior{Kernel: product(kernels.Matern52, 0.5, 1), Nugget: 0.1}
			weights[i] = must(must(NewDesign(t.Context(), x, prior, Solver{Method: method, Rank: 100})).Rule(t.Context(), mixedBases)).Weights
		}
		if !slices.Equal(weights[0], weights[1]) {
			t.Errorf("%v: the weights differ", method)
		}
	}
}

func TestSolversStopWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, method := range generalMethods {
		_, err := NewDesign(ctx, scattered(2000, mixedBases), Prior{Kernel: product(kernels.Gaussian, 1, 1)}, Solver{Method: method})
		if !errors.Is(err, context.Canceled) {
			t.Errorf("%v: got %v", method, err)
		}
	}
}

func TestAppendWorksAfterAnySolver(t *testing.T) {
	x, y := sample(50, mixedBases, wave)
	prior := Prior{Kernel: product(kernels.Matern52, 0.5, 1), Nugget: 1e-8}
	d := must(NewDesign(t.Context(), blas.Rows(x, 0, 49), prior, Solver{Method: Nystrom}))
	if err := d.Append(t.Context(), x.RawRowView(49), 1); err != nil {
		t.Fatal(err)
	}
	if gap := relativeGap(must(d.Condition(t.Context(), y)).Mean.At(x), y); !(gap < 1e-5) {
		t.Errorf("the mean misses the values by %.2g", gap)
	}
}

func ExampleSolver() {
	bases := []measure.Base{measure.UnitUniform, measure.UnitUniform}
	nodes := points.Take(points.NewSobol(2, 1), 0, 20000)
	prior := Prior{Kernel: kernels.Product{Family: kernels.Gaussian, Lengthscales: []float64{0.5, 0.5}}, Nugget: 1e-10}
	design, err := NewDesign(context.Background(), nodes, prior, Solver{MaxMemory: 100 << 20})
	if err != nil {
		panic(err)
	}
	integral := 0.0
	for i, w := range must(design.Rule(context.Background(), bases)).Weights {
		integral += w * math.Exp(nodes.At(i, 0)+nodes.At(i, 1))
	}
	fmt.Printf("%s: %.7f\n", design.Solver(), integral)
	// Output: nystrom: 2.9524924
}
