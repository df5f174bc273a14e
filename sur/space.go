package sur

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/points"
)

// Box returns independent uniform variables x1, x2, … between the given bounds.
func Box(lower, upper []float64) (*measure.Joint, error) {
	if len(lower) != len(upper) {
		return nil, nestquad.BadInput("a box has %d lower bounds and %d upper ones; give one of each for every axis", len(lower), len(upper))
	}
	var spec measure.Spec
	for i := range lower {
		spec.Variables = append(spec.Variables, measure.Var(fmt.Sprintf("x%d", i+1), measure.Uniform(lower[i], upper[i])))
	}
	return measure.New(spec)
}

// A space is the part of a distribution's base measure that a Loop chooses.
// The other axes are drawn at random for each evaluation, and so act as noise.
type space struct {
	joint        *measure.Joint
	axes         []int          // the chosen axes of the joint's base measure
	columns      []int          // the variable that each belongs to
	bases        []measure.Base // of the chosen axes
	lower, upper []float64
	steps        []steps                           // of each chosen axis; nil unless it is discrete
	noise        func(variables []float64) float64 // the caller's, if any
	learned      *noiseShape                       // otherwise, if the noise is uneven
}

const (
	// edge keeps points off the ends of a uniform variable, where g may be singular.
	edge = 1e-9
	// farthestScore bounds normal scores; the probability beyond it is 6e-16.
	farthestScore = 8
)

func newSpace(joint *measure.Joint, boxOnly bool, noise func([]float64) float64) (*space, error) {
	s := &space{joint: joint, noise: noise}
	bases := joint.Bases()
	for column, info := range joint.Infos() {
		uniform := info.Law == "uniform"
		if boxOnly && uniform && (info.Conditional || info.Correlated) {
			return nil, nestquad.BadInput("the uniform variable %s depends on others, so it is no side of a box; give it constant bounds and no correlation", joint.Names()[column])
		}
		if info.Axis < 0 || boxOnly && !uniform {
			continue
		}
		base, lower, upper, stairs := bases[info.Axis], edge, 1-edge, steps(nil)
		if info.Discrete { // the unit interval would crush its rare values together
			base, stairs = measure.StandardNormal, newSteps(joint, column)
		}
		if base == measure.StandardNormal {
			lower, upper = -farthestScore, farthestScore
		}
		s.axes, s.columns, s.bases = append(s.axes, info.Axis), append(s.columns, column), append(s.bases, base)
		s.lower, s.upper, s.steps = append(s.lower, lower), append(s.upper, upper), append(s.steps, stairs)
	}
	if s.dim() == 0 {
		return nil, nestquad.BadInput("there is nothing to search; declare each variable to choose as uniform(lo, hi)")
	}
	if s.dim() > MaxDim {
		return nil, nestquad.BadInput("sequential design takes at most %d variables; got %d", MaxDim, s.dim())
	}
	return s, nil
}

func (s *space) dim() int { return len(s.axes) }

// hasRandomAxes reports whether some variables are left to chance.
func (s *space) hasRandomAxes() bool { return s.dim() < len(s.joint.Bases()) }

// width is the length of the part of an axis that holds nearly all its mass.
func (s *space) width(axis int) float64 {
	if s.bases[axis] == measure.StandardNormal {
		return 8
	}
	return 1
}

// clamp moves the rows of x to the nearest points that the regression sees.
func (s *space) clamp(x *mat.Dense) *mat.Dense {
	for i := range x.RawMatrix().Rows {
		row := x.RawRowView(i)
		for a, v := range row {
			row[a] = s.steps[a].middle(min(max(v, s.lower[a]), s.upper[a]))
		}
	}
	return x
}

// fromScores returns the points whose normal scores are the rows of z.
func (s *space) fromScores(z *mat.Dense) *mat.Dense {
	x := mat.DenseCopyOf(z)
	for a, base := range s.bases {
		for i := 0; base == measure.UnitUniform && i < x.RawMatrix().Rows; i++ {
			x.Set(i, a, normalCDF(x.At(i, a)))
		}
	}
	return x
}

// toScores is the inverse of fromScores.
func (s *space) toScores(x *mat.Dense) *mat.Dense {
	var z mat.Dense
	z.Apply(func(_, a int, v float64) float64 {
		if s.bases[a] == measure.UnitUniform {
			return measure.StandardNormal.FromUnit(min(max(v, edge), 1-edge))
		}
		return v
	}, x)
	return &z
}

// sample returns n scrambled Sobol points of the base measure.
func (s *space) sample(n int, seed uint64) *mat.Dense {
	return s.clamp(measure.FromUnit(points.Take(points.NewSobol(s.dim(), seed), 0, n), s.bases))
}

// spread returns n Sobol points that fill the space evenly. On normal axes they
// reach about 2.5 beyond the typical radius, where rare events lie.
func (s *space) spread(from, n int, seed uint64) *mat.Dense {
	x := points.Take(points.NewSobol(s.dim(), seed), from, n)
	reach := min(4.5, math.Sqrt(3)*(1+2.5/math.Sqrt(float64(s.dim()))))
	x.Apply(func(_, a int, u float64) float64 {
		if s.bases[a] == measure.StandardNormal {
			return reach * (2*u - 1)
		}
		return u
	}, x)
	return s.clamp(x)
}

// variables maps the rows of x to the variables. The axes that are not chosen
// come from chance, a point of the unit cube for each row, or are at their
// medians if that is nil.
func (s *space) variables(x, chance *mat.Dense) (*mat.Dense, error) {
	n, bases := x.RawMatrix().Rows, s.joint.Bases()
	if chance == nil {
		chance = mat.NewDense(n, len(bases), slices.Repeat([]float64{0.5}, n*len(bases)))
	}
	base := measure.FromUnit(chance, bases)
	for i := range n {
		for a, axis := range s.axes {
			if base.Set(i, axis, x.At(i, a)); s.bases[a] != bases[axis] {
				base.Set(i, axis, normalCDF(x.At(i, a)))
			}
		}
	}
	return s.joint.Map(base)
}

// locator returns the inverse of variables, which exists if they are affine.
func (s *space) locator() func(variables []float64) ([]float64, error) {
	ends, err := s.variables(mat.NewDense(2, s.dim(), append(make([]float64, s.dim()), slices.Repeat([]float64{1}, s.dim())...)), nil)
	infos, names := s.joint.Infos(), s.joint.Names()
	return func(variables []float64) ([]float64, error) {
		x := make([]float64, s.dim())
		for a, column := range s.columns {
			if err != nil || !infos[column].Linear || infos[column].Correlated {
				return nil, nestquad.BadInput("the point %s did not come from Ask; that needs independent uniform or normal variables",
					nestquad.DescribePoint(names, variables))
			}
			if span := ends.At(1, column) - ends.At(0, column); span != 0 {
				x[a] = (variables[column] - ends.At(0, column)) / span
			}
			if !(x[a] >= s.lower[a]-2*edge && x[a] <= s.upper[a]+2*edge) {
				return nil, nestquad.BadInput("%s = %v is outside the variable's range", names[column], variables[column])
			}
		}
		return x, nil
	}
}

// relativeNoise is the noise variance at each row of x, up to a factor: NaN
// where the variables are undefined.
func (s *space) relativeNoise(x *mat.Dense) []float64 {
	if s.learned != nil {
		return s.learned.at(x, false)
	}
	noise := slices.Repeat([]float64{1}, x.RawMatrix().Rows)
	if s.noise == nil {
		return noise
	}
	variables, err := s.variables(x, nil)
	for i := range noise {
		if noise[i] = math.NaN(); err == nil {
			noise[i] = s.noise(variables.RawRowView(i))
		}
	}
	return noise
}

// normaliseNoise rescales the noise to a mean of one, which suits the search for its factor.
func (s *space) normaliseNoise() {
	noise, mean := s.noise, stat.Mean(s.relativeNoise(s.sample(siteCount, 0)), nil)
	if noise != nil && mean > 0 && !math.IsInf(mean, 0) {
		s.noise = func(variables []float64) float64 { return noise(variables) / mean }
	}
}

func (s *space) names() []string { return pick(s.joint.Names(), s.columns) }

func pick[T any](values []T, indices []int) []T {
	picked := make([]T, len(indices))
	for k, i := range indices {
		picked[k] = values[i]
	}
	return picked
}
