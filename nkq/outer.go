package nkq

import (
	"errors"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/internal/emulator"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/points"
)

// An outerStage turns inner expectations into the answer. It never runs g.
type outerStage struct {
	joint     *measure.Joint
	f         Outer
	statistic Statistic
	seed      uint64
	// relative and scales, which may be nil, are as in emulator.Sample and emulator.Scales.
	relative []bool
	scales   []int
}

func (o outerStage) outerBases() []measure.Base { return o.joint.Bases()[:o.joint.OuterDim()] }

func (o outerStage) apply(j, theta *mat.Dense) []float64 {
	if o.f == nil {
		return mat.Col(nil, 0, j)
	}
	values := make([]float64, j.RawMatrix().Rows)
	o.f.Apply(values, j, theta)
	return values
}

// ErrUndefined matches the errors that report an f with no finite value at an
// estimate of J. They match nestquad.ErrBadInput too.
var ErrUndefined = errors.New("f is not finite")

func (o outerStage) undefinedAt(j, theta *mat.Dense, i int) error {
	return nestquad.BadInput("%w where %s and the inner expectation is estimated as %v; check f; if it is right, use the auto method or more inner points",
		ErrUndefined, nestquad.DescribePoint(o.joint.OuterNames(), theta.RawRowView(i)), j.RawRowView(i))
}

func (o outerStage) applyStrictly(j, theta *mat.Dense) ([]float64, error) {
	values := o.apply(j, theta)
	if i := slices.IndexFunc(values, func(v float64) bool { return !finite(v) }); i >= 0 {
		return nil, o.undefinedAt(j, theta, i)
	}
	return values, nil
}

// applyShifted returns f(j + scale·shift), given values = f(j). The true J is in
// f's domain, so a shift that leaves the domain is shortened until it does not.
func (o outerStage) applyShifted(values []float64, j, shift, theta *mat.Dense, scale float64) []float64 {
	shifted, pending := slices.Clone(values), make([]int, len(values))
	for i := range pending {
		pending[i] = i
	}
	for tries := 0; len(pending) > 0 && tries < 12; tries++ {
		moved, at := blas.Pick(j, pending), theta
		for k, i := range pending {
			floats.AddScaled(moved.RawRowView(k), scale, shift.RawRowView(i))
		}
		if tries > 0 {
			at = blas.Pick(theta, pending)
		}
		var failed []int
		for k, v := range o.apply(moved, at) {
			if finite(v) {
				shifted[pending[k]] = v
			} else if finite(values[pending[k]]) {
				failed = append(failed, pending[k])
			}
		}
		pending, scale = failed, scale/3
	}
	return shifted
}

// freeNodes returns outer nodes at which only the fitted J is evaluated. Their Values are θ.
func (o outerStage) freeNodes(stream, from, count int) (emulator.Probe, error) {
	return emulator.NewProbe(o.outerBases(), o.joint.MapOuter, points.Split(o.seed, stream), from, count)
}
