package sur

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"
	"pgregory.net/rapid"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/nkq"
)

func TestLogImprovementFarInTheTail(t *testing.T) {
	for _, z := range []float64{2, 0, -5, -29.9, -30.1, -100, -1e4} {
		// φ(z)·∫ t·exp(zt − t²/2) dt over t > 0.
		end := 40 / max(-z, 3)
		want := math.Log(quad.Fixed(func(t float64) float64 { return t * math.Exp(z*t-t*t/2) }, 0, end, 200, nil, 0)*3/math.Sqrt(2*math.Pi)) - z*z/2
		if got := logImprovement(3*z, 3); math.Abs(got-want) > 1e-9*(1+math.Abs(want)) {
			t.Errorf("z = %g: got %.12g, want %.12g", z, got, want)
		}
	}
}

func TestOrthantSumMatchesIntegration(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := rapid.Float64Range(-5, 5).Draw(t, "a"), rapid.Float64Range(-5, 5).Draw(t, "b")
		rho := rapid.Float64Range(-0.99, 0.99).Draw(t, "rho")
		joint := quad.Fixed(func(x float64) float64 { return normalDensity(x) * normalCDF((b-rho*x)/math.Sqrt(1-rho*rho)) }, -10, a, 300, nil, 0)
		var sum orthantSum
		for range 100 {
			sum.add(0.01, a, b, rho)
		}
		if got, want := sum.total(), joint-normalCDF(a)*normalCDF(b); math.Abs(got-want) > 1e-4*math.Sqrt(doubt(a)*doubt(b)) {
			t.Fatalf("got %g, want %g", got, want)
		}
	})
}

func TestEnvelopeMatchesIntegration(t *testing.T) {
	coarse := rapid.Map(rapid.IntRange(-6, 6), func(i int) float64 { return float64(i) / 3 }) // so that ties are common
	rapid.Check(t, func(t *rapid.T) {
		lines := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) line { return line{coarse.Draw(t, "height"), coarse.Draw(t, "slope")} }), 1, 30).Draw(t, "lines")
		top := func(z float64) float64 {
			best := math.Inf(-1)
			for _, l := range lines {
				best = max(best, l.height+l.slope*z)
			}
			return best
		}
		want := -top(0)
		outcomes, weights := outcomeRule(800, 0.01)
		for k, z := range outcomes {
			want += weights[k] * top(z)
		}
		if got := envelopeGain(slices.Clone(lines)); math.Abs(got-want) > 1e-4 {
			t.Fatalf("got %g, want %g", got, want)
		}
	})
}

func TestWarpIsUndone(t *testing.T) {
	values := []float64{3, -2, 1e5, 40}
	for k, shape := range append(shapesFor(Misclassification{Level: 10}), shortfall(1), shortfall(-1)) {
		for decades := range 5 {
			w := warp{shape, decades}
			got, _ := w.apply(values)
			if w.undo(got, values); !floats.EqualApprox(got, values, 1e-6) {
				t.Errorf("shape %d, %d decades: got %v", k, decades, got)
			}
		}
	}
}

// bruteLookAhead conditions by After, and tries every second batch on the raw improvements.
func bruteLookAhead(f *Field, a, b int) (value float64) {
	outcomes, weights := outcomeRule(7, 0.6)
	for i, x := range outcomes {
		for j, y := range outcomes {
			next := f.After(a, x).After(b, y)
			best, second := sense(1).incumbent(next), 0.0
			for p, sd := range next.deviations() {
				for q := range p {
					if sd == 0 {
						break
					}
					shared, sum := next.Covariance().At(p, q)/sd, 0.0
					own := math.Sqrt(max(next.Variance[q]-shared*shared, 0))
					for k, z := range outcomes {
						sofar := max(next.Mean[p]+sd*z, best)
						sum += weights[k] * (sofar - best + improvement(next.Mean[q]+shared*z-sofar, own))
					}
					second = max(second, sum)
				}
			}
			value += weights[i] * weights[j] * (best - sense(1).incumbent(f) + second)
		}
	}
	return value
}

func TestLookAheadMatchesExhaustiveSearch(t *testing.T) {
	box, _ := Box([]float64{0, 0}, []float64{1, 1})
	g := nestquad.Func(func(x []float64) float64 { return math.Sin(9*x[0]) * math.Cos(7*x[1]) })
	run, err := Optimize(t.Context(), box, g, ExpectedImprovement{Maximize: true}, Options{Budget: 12, Initial: 12, Exact: true})
	if err != nil {
		t.Fatal(err)
	}
	sites := run.Belief.At(sense(1).contenders(run.Belief).draw(20))
	for _, first := range [][2]int{{10, 11}, {20, 15}} {
		want := bruteLookAhead(sites, first[0], first[1])
		for h, tolerance := range map[LookAhead]float64{
			{true, nkq.NKQ, 0, 0}: 0.02, {true, nkq.NQMC, 128, 256}: 0.02, {true, nkq.NMC, 512, 1024}: 0.05, {true, nkq.MLMC, 256, 256}: 0.1,
		} {
			if got, err := h.Value(t.Context(), sites, first[0], first[1], 1); err != nil || math.Abs(got/want-1) > tolerance {
				t.Errorf("%v on %v: got %.4g (%v), want %.4g", h.Method, first, got, err, want)
			}
		}
	}
}
