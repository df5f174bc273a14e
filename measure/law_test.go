package measure

import (
	"errors"
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/nestquad/nestquad"
)

type reference interface {
	CDF(float64) float64
	Survival(float64) float64
	Mean() float64
	Variance() float64
}

// truncated is the standard normal on (lo, hi), scaled by sd and shifted by mean.
type truncated struct{ mean, sd, lo, hi float64 }

func normalMass(lo, hi float64) float64 {
	if lo > 0 {
		return normalMass(-hi, -lo)
	}
	return distuv.UnitNormal.CDF(hi) - distuv.UnitNormal.CDF(lo)
}

func (d truncated) CDF(x float64) float64 {
	return normalMass(d.lo, (x-d.mean)/d.sd) / normalMass(d.lo, d.hi)
}
func (d truncated) Survival(x float64) float64 { return 1 - d.CDF(x) }
func (d truncated) moment(k float64) float64 {
	at := func(z float64) float64 { return math.Pow(max(-99, min(z, 99)), k) * distuv.UnitNormal.Prob(z) }
	return (at(d.lo) - at(d.hi)) / normalMass(d.lo, d.hi)
}
func (d truncated) Mean() float64 { return d.mean + d.sd*d.moment(0) }
func (d truncated) Variance() float64 {
	return d.sd * d.sd * (1 + d.moment(1) - d.moment(0)*d.moment(0))
}

type lawCase struct {
	args []float64
	want reference
}

var inf = math.Inf(1)

// contracts has, for each law, arguments with their reference, and arguments to refuse.
var contracts = map[string]struct {
	cases   []lawCase
	refused [][]float64
}{
	"normal":      {[]lawCase{{[]float64{3, 2}, distuv.Normal{Mu: 3, Sigma: 2}}}, [][]float64{{0, -1}, {inf, 1}}},
	"lognormal":   {[]lawCase{{[]float64{1, 0.5}, distuv.LogNormal{Mu: 1, Sigma: 0.5}}}, [][]float64{{0, -1}}},
	"uniform":     {[]lawCase{{[]float64{-1, 3}, distuv.Uniform{Min: -1, Max: 3}}}, [][]float64{{2, 1}, {0, inf}}},
	"exponential": {[]lawCase{{[]float64{4}, distuv.Exponential{Rate: 4}}}, [][]float64{{0}}},
	"weibull":     {[]lawCase{{[]float64{0.7, 3}, distuv.Weibull{K: 0.7, Lambda: 3}}}, [][]float64{{0, 1}, {1, -1}}},
	"student":     {[]lawCase{{[]float64{7, 1, 2}, distuv.StudentsT{Nu: 7, Mu: 1, Sigma: 2}}}, [][]float64{{0, 0, 1}, {3, 0, -1}}},
	"bernoulli":   {[]lawCase{{[]float64{0.3}, distuv.Bernoulli{P: 0.3}}}, [][]float64{{1.1}, {-0.1}}},
	"gamma": {[]lawCase{
		{[]float64{0.3, 2}, distuv.Gamma{Alpha: 0.3, Beta: 2}}, {[]float64{4, 0.5}, distuv.Gamma{Alpha: 4, Beta: 0.5}}, {[]float64{900, 3}, distuv.Gamma{Alpha: 900, Beta: 3}},
		{[]float64{21000, 1}, distuv.Gamma{Alpha: 21000, Beta: 1}},
	}, [][]float64{{0, 1}, {1, 0}}},
	"beta": {[]lawCase{
		{[]float64{0.5, 3}, distuv.Beta{Alpha: 0.5, Beta: 3}}, {[]float64{23.03, 0.47}, distuv.Beta{Alpha: 23.03, Beta: 0.47}}, {[]float64{20, 667}, distuv.Beta{Alpha: 20, Beta: 667}},
		{[]float64{21000, 50000}, distuv.Beta{Alpha: 21000, Beta: 50000}}, {[]float64{4e5, 300}, distuv.Beta{Alpha: 4e5, Beta: 300}},
	}, [][]float64{{0, 1}, {1, -1}}},
	"triangular": {[]lawCase{
		{[]float64{1, 2, 6}, distuv.NewTriangle(1, 6, 2, nil)}, {[]float64{0, 0, 1}, distuv.NewTriangle(0, 1, 0, nil)}, {[]float64{0, 1, 1}, distuv.NewTriangle(0, 1, 1, nil)},
	}, [][]float64{{0, 2, 1}}},
	"truncnormal": {[]lawCase{
		{[]float64{1, 2, -1, 2}, truncated{1, 2, -1, 0.5}}, {[]float64{0, 1, 12, inf}, truncated{0, 1, 12, inf}}, {[]float64{0, 1, -inf, -30}, truncated{0, 1, -inf, -30}},
	}, [][]float64{{0, 0, 0, 1}, {0, 1, 1, 1}, {0, 1, 40, inf}, {inf, 1, 0, inf}}},
	"binomial": {[]lawCase{
		{[]float64{10, 0.3}, distuv.Binomial{N: 10, P: 0.3}}, {[]float64{150, 0.9}, distuv.Binomial{N: 150, P: 0.9}}, {[]float64{5000, 0.4}, distuv.Binomial{N: 5000, P: 0.4}},
		{[]float64{60000, 0.4}, distuv.Binomial{N: 60000, P: 0.4}},
	}, [][]float64{{2.5, 0.5}, {3, 2}}},
	"poisson": {[]lawCase{
		{[]float64{0.4}, distuv.Poisson{Lambda: 0.4}}, {[]float64{99}, distuv.Poisson{Lambda: 99}}, {[]float64{3000}, distuv.Poisson{Lambda: 3000}},
		{[]float64{21000}, distuv.Poisson{Lambda: 21000}},
	}, [][]float64{{-1}}},
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// single declares one variable. Arguments that vary take the direct path, and constant ones the tabulated.
func single(name string, args []float64, vary bool) (*Joint, error) {
	var params []Param
	for _, a := range args {
		if vary {
			params = append(params, Given(func([]float64) float64 { return a }))
		} else {
			params = append(params, Const(a))
		}
	}
	return New(Spec{Variables: []Variable{Var("x", must(Named(name, params...)))}})
}

// quantiles returns the variable at the normal scores zs.
func quantiles(j *Joint, zs ...float64) []float64 {
	base := mat.NewDense(len(zs), 1, nil)
	for i, z := range zs {
		if j.Bases()[0] == UnitUniform {
			z = min(max(normalCDF(z), 0x1p-53), 1-0x1p-53)
		}
		base.Set(i, 0, z)
	}
	return mat.Col(nil, 0, must(j.Map(base)))
}

func grid(from, to, step float64) (zs []float64) {
	for z := from; z <= to; z += step {
		zs = append(zs, z)
	}
	return zs
}

func near(got, want, tolerance float64) bool { return math.Abs(got-want) <= tolerance }

func TestLaws(t *testing.T) {
	for name, l := range laws {
		contract := contracts[name]
		if l != dirichletLaw && (contract.cases == nil || contract.refused == nil) {
			t.Errorf("%s has no contract", name)
		}
		for _, vary := range []bool{false, true} {
			for _, c := range contract.cases {
				t.Run(fmt.Sprint(name, c.args, vary), func(t *testing.T) {
					j := must(single(name, c.args, vary))
					checkQuantiles(t, j, c.want)
					checkMoments(t, j, c.want)
				})
			}
			for _, args := range contract.refused {
				j, err := single(name, args, vary)
				if vary {
					_, err = j.Map(mat.NewDense(1, 1, []float64{0.5}))
				}
				if fault := new(VariableError); !errors.Is(err, nestquad.ErrBadInput) || !errors.As(err, &fault) || fault.Name != "x" {
					t.Errorf("%s%v: got %v", name, args, err)
				}
			}
		}
	}
}

func checkQuantiles(t *testing.T, j *Joint, want reference) {
	zs := grid(-4.01, 4, 0.07)
	for i, x := range quantiles(j, zs...) {
		p := normalCDF(zs[i])
		if j.Infos()[0].Discrete {
			if x != math.Floor(x) || want.CDF(x-1) >= p || want.CDF(x) < p {
				t.Fatalf("the %v quantile is not %v", p, x)
			}
		} else if tolerance := 1e-5 * min(p, 1-p); !near(want.CDF(x), p, tolerance) || !near(want.Survival(x), 1-p, tolerance) {
			t.Fatalf("the %v quantile is %v, where the distribution function is %v", p, x, want.CDF(x))
		}
	}
	zs = grid(-37, 37, 0.37)
	for i, xs := 1, quantiles(j, zs...); i < len(xs); i++ {
		if !(xs[i] >= xs[i-1]-1e-14*math.Abs(xs[i])) || math.IsInf(xs[i], 0) {
			t.Fatalf("%v follows %v at z = %v", xs[i], xs[i-1], zs[i])
		}
	}
}

func checkMoments(t *testing.T, j *Joint, want reference) {
	zs, tolerance := grid(-10, 10, 0.004), 1e-6
	if j.Infos()[0].Discrete {
		tolerance = 3e-3
	}
	weights := make([]float64, len(zs))
	for i, z := range zs {
		weights[i] = distuv.UnitNormal.Prob(z)
	}
	mean, variance := stat.PopMeanVariance(quantiles(j, zs...), weights)
	if !near(mean, want.Mean(), tolerance*math.Sqrt(want.Variance())) || !near(variance/want.Variance(), 1, 10*tolerance) {
		t.Errorf("mean %v and variance %v, want %v and %v", mean, variance, want.Mean(), want.Variance())
	}
}

func TestFarTailsAgainstClosedForms(t *testing.T) {
	for _, c := range []struct {
		name string
		args []float64
		want func(p, q float64) float64 // p and q are the two tails
	}{
		{"gamma", []float64{1, 1}, exponentialQuantile},
		{"exponential", []float64{1}, exponentialQuantile},
		{"weibull", []float64{2, 1}, func(p, q float64) float64 { return math.Sqrt(exponentialQuantile(p, q)) }},
		{"beta", []float64{3, 1}, func(p, _ float64) float64 { return math.Cbrt(p) }},
		{"beta", []float64{1, 1e4}, func(p, q float64) float64 { return -math.Expm1(-exponentialQuantile(p, q) / 1e4) }},
		{"beta", []float64{1, 1e9}, func(p, q float64) float64 { return -math.Expm1(-exponentialQuantile(p, q) / 1e9) }},
		{"student", []float64{1, 0, 1}, func(p, q float64) float64 { return math.Copysign(1/math.Tan(math.Pi*min(p, q)), p-q) }},
		{"student", []float64{2, 0, 1}, func(p, q float64) float64 { return (p - q) / math.Sqrt(2*p*q) }},
		{"student", []float64{1e12, 0, 1}, func(p, q float64) float64 { return math.Copysign(mathext.NormalQuantile(min(p, q)), p-q) }},
	} {
		zs := grid(-30.2, 30, 0.73)
		for i, got := range quantiles(must(single(c.name, c.args, false)), zs...) {
			if want := c.want(normalCDF(zs[i]), normalCDF(-zs[i])); !near(got/want, 1, 1e-7) {
				t.Errorf("%s%v at z = %v: got %v, want %v", c.name, c.args, zs[i], got, want)
				break
			}
		}
	}
}

func exponentialQuantile(p, q float64) float64 {
	if p < 0.5 {
		return -math.Log1p(-p)
	}
	return -math.Log(q)
}

// Whatever the shape, the map rises, has the right mean, and its table agrees with the direct score.
func TestTinyAndHugeShapes(t *testing.T) {
	shapes := []float64{1e-3, 0.05, 1, 30, 1.9e4, 4e4, 1e7, 1e9, 1e15}
	zs := grid(-8.3, 8.3, 0.0415)
	check := func(name string, args []float64, mean, sd float64) {
		tabulated, direct := quantiles(must(single(name, args, false)), zs...), quantiles(must(single(name, args, true)), zs...)
		sum, rounding := 0.0, 1e-13*mean
		for i, x := range direct {
			if !(x > 0) || i > 0 && x < direct[i-1]-rounding || !near(tabulated[i], x, 1e-7*sd+rounding) {
				t.Errorf("%s%v at z = %v: %v directly, after %v; %v from the table", name, args, zs[i], x, direct[max(i-1, 0)], tabulated[i])
				return
			}
			sum += (x - mean) * distuv.UnitNormal.Prob(zs[i]) * 0.0415
		}
		if steep := len(args) == 2 && args[0]+args[1] < 0.2; !steep && !near(sum, 0, 1e-6*sd+rounding) {
			t.Errorf("%s%v: the mean is off by %v sd", name, args, sum/sd)
		}
	}
	for _, a := range shapes {
		check("gamma", []float64{a, 1}, a, math.Sqrt(a))
		for _, b := range shapes {
			check("beta", []float64{a, b}, a/(a+b), math.Sqrt(a*b/(a+b+1))/(a+b))
		}
	}
}

func TestHugeCountsAreNearlyNormal(t *testing.T) {
	zs := grid(-7, 7, 0.5)
	for _, c := range []struct {
		name           string
		args           []float64
		mean, variance float64
	}{
		{"poisson", []float64{1e7}, 1e7, 1e7}, {"poisson", []float64{1e12}, 1e12, 1e12},
		{"binomial", []float64{1e12, 0.5}, 5e11, 2.5e11}, {"binomial", []float64{1e8, 0.9}, 9e7, 9e6}, {"binomial", []float64{1e12, 1e-6}, 1e6, 1e6},
	} {
		for i, x := range quantiles(must(single(c.name, c.args, false)), zs...) {
			if z := zs[i]; !near(x, c.mean+z*math.Sqrt(c.variance), 1+z*z/6+1e-5*math.Sqrt(c.variance)) {
				t.Errorf("%s%v at z = %v: %v is %v sd from the mean", c.name, c.args, z, x, (x-c.mean)/math.Sqrt(c.variance))
				break
			}
		}
	}
}

func TestDegenerateLawsAreConstant(t *testing.T) {
	for want, d := range map[float64]Distribution{
		0: Poisson(0), 1: Bernoulli(1), 2: Normal(2, 0), 3: Uniform(3, 3), 4: Triangular(4, 4, 4), 5: Binomial(5, 1), 6: Student(3, 6, 0),
	} {
		if got := quantiles(must(New(Spec{Variables: []Variable{Var("x", d)}})), -9, 0, 9); got[0] != want || got[1] != want || got[2] != want {
			t.Errorf("%s: got %v, want %v", d.law.name, got, want)
		}
	}
}

func BenchmarkLaw(b *testing.B) {
	zs := grid(-3, 3, 6.0/1024)
	for _, name := range []string{"normal", "gamma", "beta", "poisson"} {
		for _, vary := range []bool{false, true} {
			b.Run(fmt.Sprint(name, "/conditional=", vary), func(b *testing.B) {
				j := must(single(name, contracts[name].cases[0].args, vary))
				for b.Loop() {
					quantiles(j, zs...)
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(zs)), "ns/value")
			})
		}
	}
}

// The counts trust a series wherever it clears a threshold by more than seriesError.
func TestSeriesErrorIsABound(t *testing.T) {
	for _, a := range []float64{4, 9, 30, 100, 1000} {
		for _, z := range grid(-9, 9, 0.3) {
			worst := math.Abs(logGammaSeries(z, a) - logGammaQuantile(z, a))
			for _, ratio := range []float64{1, 1.5, 4, 18} {
				worst = max(worst, math.Abs(logitBetaSeries(z, a, ratio*a)-logitBetaQuantile(z, a, ratio*a)))
			}
			if worst > seriesError(z, a)/2 {
				t.Errorf("shape %v at z = %.1f: the error is %.2g, and the bound %.2g", a, z, worst, seriesError(z, a))
			}
		}
	}
}

func TestAVagueTruncatedNormalIsUniform(t *testing.T) {
	zs := grid(-5, 5, 0.5)
	for i, x := range quantiles(must(single("truncnormal", []float64{0, 1e12, 0, 1}, false)), zs...) {
		if !near(x/normalCDF(zs[i]), 1, 1e-12) {
			t.Errorf("at z = %v: got %v, want %v", zs[i], x, normalCDF(zs[i]))
		}
	}
}
