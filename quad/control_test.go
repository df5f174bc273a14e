package quad_test

import (
	"context"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/internal/genz"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/quad"
)

var wave = nestquad.Func(func(x []float64) float64 { return math.Sin(3*x[0] + 2*x[1]) })

// The mean of wave on the unit square, and of its square.
var (
	waveMean   = (math.Sin(3) + math.Sin(2) - math.Sin(5)) / 6
	waveSquare = 0.5 - (math.Cos(6)+math.Cos(4)-math.Cos(10)-1)/48
)

func TestControlVariateConvergesFasterThanMonteCarlo(t *testing.T) {
	for moment, exact := range map[int]float64{1: waveMean, 2: waveSquare} {
		var errs [2]float64
		for i, budget := range []int{32, 256} {
			for seed := range uint64(3) {
				r := must(quad.ControlVariate(t.Context(), genz.Cube(2), wave, quad.ControlOptions{Budget: budget, Moment: moment, Seed: seed}))[0]
				errs[i] = math.Hypot(errs[i], r.Estimate-exact)
				if r.Evaluations != budget || r.Tail.Heavy() {
					t.Errorf("got %+v", r)
				}
			}
		}
		if rate := math.Log(errs[0]/errs[1]) / math.Log(8); rate < 1.5 {
			t.Errorf("moment %d: errors %g fall as n^-%.2f", moment, errs, rate)
		}
	}
}

func TestControlVariateIsUnbiasedWithABadRegressor(t *testing.T) {
	// It returns thrice the value of the nearest point along one axis, plus five.
	bad := func(_ context.Context, x, y *mat.Dense) (func(*mat.Dense) *mat.Dense, error) {
		axis := mat.Col(nil, 0, x)
		return func(at *mat.Dense) *mat.Dense {
			return valuesAt(at, func(p []float64) float64 { return 5 + 3*y.At(floats.NearestIdx(axis, p[0]), 0) })
		}, nil
	}
	const runs = 300
	for moment, exact := range map[int]float64{1: waveMean, 2: waveSquare} {
		estimates, covered := make([]float64, runs), 0
		for seed := range estimates {
			r := must(quad.ControlVariate(t.Context(), genz.Cube(2), wave, quad.ControlOptions{Budget: 32, Moment: moment, Regressor: bad, Seed: uint64(seed)}))[0]
			if estimates[seed] = r.Estimate; r.Interval.Contains(exact) {
				covered++
			}
		}
		mean, sd := stat.MeanStdDev(estimates, nil)
		if z := (mean - exact) / sd * math.Sqrt(runs); math.Abs(z) > 3 || covered < 0.93*runs {
			t.Errorf("moment %d: the bias is %.1f standard errors, and %d of %d intervals covered", moment, z, covered, runs)
		}
	}
}

func pareto(rng *rand.Rand, n int, shape float64) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = math.Pow(1-rng.Float64(), -shape)
	}
	return values
}

func TestTailDiagnosticTellsFiniteFromInfiniteVariance(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, shape := range []float64{0.01, 0.2, 0.8, 1.5} {
		if tail := quad.DiagnoseTail(pareto(rng, 10000, shape)); math.Abs(tail.Shape-shape) > 3*tail.StdErr || tail.Heavy() != (shape > 0.5) {
			t.Errorf("shape %g: got %+v", shape, tail)
		}
	}
	// Student's t with 3 degrees of freedom has a variance, and its square has none.
	joint := jointOf(measure.Var("x", measure.Student(3, 0, 1)))
	itself := func(context.Context, *mat.Dense, *mat.Dense) (func(*mat.Dense) *mat.Dense, error) {
		return func(x *mat.Dense) *mat.Dense { return x }, nil
	}
	for moment, heavy := range map[int]bool{1: false, 2: true} {
		o := quad.ControlOptions{Moment: moment, Regressor: itself}
		if r := must(quad.ControlVariate(t.Context(), joint, nestquad.Func(func(x []float64) float64 { return x[0] }), o))[0]; r.Tail.Heavy() != heavy || (r.Warnings != nil) != heavy {
			t.Errorf("moment %d: got %+v", moment, r)
		}
	}
}

func TestTruncatedMeanBeatsThePlainOneAndCovers(t *testing.T) {
	const runs = 300
	rng := rand.New(rand.NewPCG(1, 1))
	for _, shape := range []float64{0.55, 0.7} {
		exact, plain, ours, covered, given := 1/(1-shape), 0.0, 0.0, 0, 0
		for range runs {
			values := pareto(rng, 2000, shape)
			r := must(quad.TruncatedMean(values))
			plain, ours = math.Hypot(plain, stat.Mean(values, nil)-exact), math.Hypot(ours, r.Estimate-exact)
			if r.Interval != nil {
				given++
			}
			if r.Interval.Contains(exact) {
				covered++
			}
		}
		if ours > plain || covered < given*9/10 || given < runs*9/10 {
			t.Errorf("shape %g: error %g against %g; %d of %d intervals covered", shape, ours, plain, covered, given)
		}
	}
	if r := must(quad.TruncatedMean(pareto(rng, 2000, 1.5))); r.Interval != nil || r.Warnings == nil {
		t.Errorf("a mean that does not exist got %+v", r)
	}
}
