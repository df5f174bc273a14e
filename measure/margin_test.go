package measure_test

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/points"
)

func TestMarginAgreesWithMapOnFewerAxes(t *testing.T) {
	joint, err := measure.New(measure.Spec{
		Variables: []measure.Variable{
			measure.Var("a", measure.Uniform(0, 1)), measure.Var("b", measure.Gamma(2, 1)), measure.Var("c", measure.Normal(0, 1)),
			measure.Var("d", measure.Poisson(measure.Value("b"))), measure.Var("p, q, r", measure.Dirichlet(1, 2, 3)),
		},
		Correlations: []measure.Correlation{{A: "a", B: "c", Rho: 0.5}},
	})
	if err != nil {
		t.Fatal(err)
	}
	base := measure.FromUnit(points.Take(points.NewIID(6, 1), 0, 300), joint.Bases())
	all, _ := joint.Map(base)
	for column, axes := range [][]int{{0}, {1}, {0, 2}, {1, 3}, {4}, {4, 5}, {4, 5}} {
		name := joint.Names()[column]
		margin, err := joint.Margin(measure.Value(name))
		if err != nil || !slices.Equal(margin.Axes, axes) {
			t.Fatalf("%s: got %+v and %v, want the axes %v", name, margin, err, axes)
		}
		got, err := margin.Map(blas.Columns(base, axes))
		if err != nil || !slices.Equal(got.RawMatrix().Data, blas.Columns(all, []int{column}).RawMatrix().Data) {
			t.Errorf("%s differs from Map; error %v", name, err)
		}
	}
	if _, err := joint.Margin(measure.Value("z")); !errors.Is(err, nestquad.ErrBadInput) {
		t.Errorf("an unknown name gave %v", err)
	}
	margin, _ := joint.Margin(measure.Given(func(x []float64) float64 { return math.Log(x[0]) }, "c"))
	if _, err := margin.Map(blas.Columns(base, margin.Axes)); !errors.Is(err, nestquad.ErrBadInput) {
		t.Errorf("a NaN gave %v", err)
	}
}
