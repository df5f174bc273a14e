package nkq

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/gp"
	"github.com/nestquad/nestquad/internal/emulator"
	"github.com/nestquad/nestquad/measure"
)

// A Surface is the fitted inner expectation J(θ), with its uncertainty. It is
// safe for concurrent use.
type Surface struct {
	joint *measure.Joint
	fit   emulator.Function
}

// regression is the emulator.Function of a posterior mean and its error paths.
type regression struct{ mean, paths gp.Function }

func (r regression) At(base, _ *mat.Dense) *mat.Dense        { return r.mean.At(base) }
func (r regression) WithPaths(base, _ *mat.Dense) *mat.Dense { return r.paths.At(base) }
func (r regression) Cost() int                               { return r.mean.Len() }

// Values holds a Surface at some points, one row for each.
type Values struct {
	Theta  *mat.Dense // the outer variables
	J      *mat.Dense // a column for each output of g
	StdErr *mat.Dense // the standard error of J
}

// At evaluates the surface at points of the outer base measure: a normal score,
// or a number in (0,1), for each of the first OuterDim axes of the Measure.
func (s *Surface) At(base *mat.Dense) (Values, error) {
	theta, err := s.joint.MapOuter(base)
	if err != nil {
		return Values{}, err
	}
	paths := s.fit.WithPaths(base, theta)
	n, outputs := paths.RawMatrix().Rows, paths.RawMatrix().Cols/(1+emulator.Paths)
	v := Values{theta, mat.DenseCopyOf(paths.Slice(0, n, 0, outputs)), mat.NewDense(n, outputs, nil)}
	v.StdErr.Apply(func(i, k int, _ float64) float64 {
		squares := 0.0
		for b := range emulator.Paths {
			shift := paths.At(i, (1+b)*outputs+k)
			squares += shift * shift
		}
		return math.Sqrt(squares / emulator.Paths)
	}, v.StdErr)
	return v, nil
}
