package gp

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	gonum "gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/measure"
)

// A frontier proposes polynomials for a pursuit: each raises one degree of a
// parent by one or two, since symmetry often empties every other degree.
type frontier struct {
	x     *mat.Dense
	scale []float64
	bases []measure.Base

	axisValues [][][]float64 // [axis][degree−1] at the points, made when first needed
	lowDegrees *mat.Dense    // row 2a+d is degree d+1 of axis a

	parents      []monomial
	parentValues []float64 // a row for each parent
	parentSizes  []float64
	isParent     map[string]bool
	chosen       map[string]bool
	sizes        map[string]float64 // of terms that have been proposed
}

// seededProducts bounds the work spent on parents that were never chosen.
// Without them, a product of centred variables has no parent to grow from.
const seededProducts = 5000

func newFrontier(x *mat.Dense, scale []float64, bases []measure.Base) frontier {
	dim := len(bases)
	f := frontier{
		x: x, scale: scale, bases: bases, axisValues: make([][][]float64, dim),
		lowDegrees: mat.NewDense(2*dim, len(scale), nil), isParent: map[string]bool{}, chosen: map[string]bool{}, sizes: map[string]float64{},
	}
	for a := range dim {
		f.lowDegrees.SetRow(2*a, f.factor(power{a, 1}))
		f.lowDegrees.SetRow(2*a+1, f.factor(power{a, 2}))
		if dim*dim <= seededProducts {
			f.addParent(monomial{{a, 1}})
		}
		for b := 0; b < a && dim*dim*dim <= seededProducts/2; b++ {
			f.addParent(monomial{{b, 1}, {a, 1}})
		}
	}
	return f
}

// factor returns one axis's polynomial at the points.
func (f *frontier) factor(p power) []float64 {
	if have := len(f.axisValues[p.axis]); have < p.degree {
		row := make([]float64, min(2*p.degree, maxDegree))
		for range len(row) - have {
			f.axisValues[p.axis] = append(f.axisValues[p.axis], make([]float64, len(f.scale)))
		}
		for i := range f.scale {
			orthonormal(row, f.bases[p.axis], f.x.At(i, p.axis))
			for k := have; k < len(row); k++ {
				f.axisValues[p.axis][k][i] = row[k]
			}
		}
	}
	return f.axisValues[p.axis][p.degree-1]
}

// values writes term at the points, times their scale.
func (f *frontier) values(dst []float64, term monomial) []float64 {
	copy(dst, f.scale)
	for _, p := range term {
		floats.Mul(dst, f.factor(p))
	}
	return dst
}

// overlap is the dot product of v with term at the points.
func (f *frontier) overlap(term monomial, v, scratch []float64) float64 {
	for ; len(term) > 1; term = term[1:] {
		v = floats.MulTo(scratch, v, f.factor(term[0]))
	}
	return floats.Dot(v, f.factor(term[0]))
}

func (f *frontier) addParent(term monomial) {
	if key := term.key(); !f.isParent[key] {
		f.isParent[key] = true
		f.parents = append(f.parents, term)
		f.parentValues = append(f.parentValues, f.scale...)
		values := f.values(f.parentValues[len(f.parentValues)-len(f.scale):], term)
		f.parentSizes = append(f.parentSizes, math.Sqrt(floats.Dot(values, values)))
	}
}

func (f *frontier) choose(term monomial) {
	f.chosen[term.key()] = true
	f.addParent(term)
}

// A proposal sets one axis of a parent to a new degree.
type proposal struct {
	parent int
	power
	strength float64
}

// best returns up to count new polynomials that correlate most with residual,
// strongest first, and the number that it looked at.
func (f *frontier) best(count int, residual []float64) (terms []monomial, considered int) {
	n, dim := len(residual), len(f.bases)
	// One product scores every parent against every axis that it lacks.
	tilted, overlaps := mat.NewDense(2*dim, n, nil), mat.NewDense(len(f.parents), 2*dim, nil)
	for row := range 2 * dim {
		floats.MulTo(tilted.RawRowView(row), f.lowDegrees.RawRowView(row), residual)
	}
	blas64.Gemm(gonum.NoTrans, gonum.Trans, 1, mat.NewDense(len(f.parents), n, f.parentValues).RawMatrix(), tilted.RawMatrix(), 0, overlaps.RawMatrix())

	var proposals []proposal
	scored, scratch, scaled := map[string]bool{}, make([]float64, n), floats.MulTo(make([]float64, n), residual, f.scale)
	for i, parent := range f.parents {
		// Where the sample has heavier tails than bases, a polynomial can be large on it.
		size := max(1, f.parentSizes[i])
		for column, overlap := range overlaps.RawRowView(i) {
			if !slices.ContainsFunc(parent, func(p power) bool { return p.axis == column/2 }) {
				proposals = append(proposals, proposal{i, power{column / 2, column%2 + 1}, math.Abs(overlap) / size})
			}
		}
		for _, p := range parent {
			// A step down fills gaps that the order of choosing left.
			for degree := p.degree - 1; degree <= min(p.degree+2, maxDegree); degree++ {
				term := parent.with(power{p.axis, degree})
				if key := term.key(); !f.chosen[key] && !scored[key] {
					scored[key] = true
					if f.sizes[key] == 0 {
						f.sizes[key] = max(1, math.Sqrt(floats.Dot(f.values(scratch, term), scratch)))
					}
					proposals = append(proposals, proposal{i, power{p.axis, degree}, math.Abs(f.overlap(term, scaled, scratch)) / f.sizes[key]})
				}
			}
		}
	}
	slices.SortFunc(proposals, func(a, b proposal) int { return cmp.Compare(b.strength, a.strength) })
	taken := map[string]bool{}
	for _, p := range proposals {
		if len(terms) == count {
			break
		}
		term := f.parents[p.parent].with(p.power)
		if key := term.key(); !f.chosen[key] && !taken[key] {
			taken[key], terms = true, append(terms, term)
		}
	}
	return terms, len(proposals)
}

// with returns m with one axis set to a degree, which may be zero.
func (m monomial) with(p power) monomial {
	changed := slices.DeleteFunc(append(make(monomial, 0, len(m)+1), m...), func(q power) bool { return q.axis == p.axis })
	if p.degree > 0 {
		changed = append(changed, p)
		slices.SortFunc(changed, func(a, b power) int { return a.axis - b.axis })
	}
	return changed
}

func (m monomial) key() string {
	key := make([]byte, 0, 32)
	for _, p := range m {
		key = append(binary.AppendUvarint(key, uint64(p.axis)), byte(p.degree))
	}
	return string(key)
}
