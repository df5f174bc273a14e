package gp_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/gp"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/points"
)

func TestAverageOverAgreesWithBruteForce(t *testing.T) {
	basis, x := gp.TotalDegree(make([]measure.Base, 3), 3), points.Take(points.NewIID(3, 1), 0, 40)
	f := gp.Function{{Basis: basis, Coefficients: points.Take(points.NewIID(1, 2), 0, basis.Len())}}
	got := f.AverageOver(x, []int{0, 2}).At(x)
	for i := range 40 {
		held := mat.DenseCopyOf(x)
		for k := range 40 {
			held.Set(k, 1, x.At(i, 1))
		}
		if want := mat.Sum(f.At(held)) / 40; math.Abs(got.At(i, 0)-want) > 1e-12 {
			t.Errorf("row %d: got %v, want %v", i, got.At(i, 0), want)
		}
	}
}
