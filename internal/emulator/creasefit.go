package emulator

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/gp"
	"github.com/nestquad/nestquad/solve"
)

// A creaseFit moves creases so that a linear model in their coordinates fits best.
type creaseFit struct {
	x, points *mat.Dense // in the model's coordinates, and in the creases' frame
	y, roots  []float64  // the values, and the square roots of their weights
	// basis is the model, over x and the creases' coordinates. If it is nil, the
	// model is linear in them.
	basis  gp.Basis
	curved bool // whether the frame is
}

// A trial is a set of creases with its least-squares fit.
type trial struct {
	creases      []crease
	inputs       *mat.Dense // x and the creases' coordinates
	design       *mat.Dense // weighted, like residual
	coefficients []float64
	residual     []float64
	misfit       float64
}

func (f creaseFit) designAt(inputs *mat.Dense) *mat.Dense {
	var design *mat.Dense
	if f.basis == nil {
		design = mat.DenseCopyOf(inputs)
	} else {
		design = mat.NewDense(len(f.y), f.basis.Len(), nil)
		f.basis.Fill(design, inputs)
	}
	for i, root := range f.roots {
		floats.Scale(root, design.RawRowView(i))
	}
	return design
}

func (f creaseFit) try(ctx context.Context, creases []crease) trial {
	t := trial{creases: creases, inputs: withFeatures(f.x, f.points, creases)}
	t.design, t.residual = f.designAt(t.inputs), floats.MulTo(make([]float64, len(f.y)), f.y, f.roots)
	t.coefficients = newNormalEquations(t.design, t.residual).solve(ctx, 0, 0)
	blas.AddProduct(blas.Column(t.residual), -1, t.design, blas.Column(t.coefficients))
	t.misfit = floats.Dot(t.residual, t.residual)
	return t
}

// normalEquations are those of least squares, scaled to a unit diagonal.
type normalEquations struct {
	gram          *mat.SymDense
	right, scales []float64
}

func newNormalEquations(design *mat.Dense, y []float64) normalEquations {
	terms := design.RawMatrix().Cols
	e := normalEquations{mat.NewSymDense(terms, nil), make([]float64, terms), make([]float64, terms)}
	e.gram.SymOuterK(1, design.T())
	mat.NewVecDense(terms, e.right).MulVec(design.T(), mat.NewVecDense(len(y), y))
	for i := range terms {
		if own := e.gram.At(i, i); own > 1e-200 {
			e.scales[i] = 1 / math.Sqrt(own)
		}
	}
	raw := e.gram.RawSymmetric()
	for i, scale := range e.scales {
		row := raw.Data[i*raw.Stride+i:][:terms-i]
		floats.Mul(row, e.scales[i:])
		floats.Scale(scale, row)
		row[0], e.right[i] = 1, scale*e.right[i]
	}
	return e
}

// solve adds damping to the diagonal from the given unknown on. It returns
// zeros if the equations have no solution.
func (e normalEquations) solve(ctx context.Context, damping float64, from int) []float64 {
	diagonal, solution := slices.Repeat([]float64{1e-12}, len(e.right)), slices.Clone(e.right)
	floats.AddConst(damping, diagonal[from:])
	var system solve.Cholesky
	if system.Factor(ctx, func(k *mat.SymDense) { k.CopySym(e.gram) }, diagonal) != nil || system.Solve(blas.Column(solution)) != nil {
		clear(solution)
	}
	floats.Mul(solution, e.scales)
	return solution
}

// A freedom says which entries of which creases' planes may change.
type freedom struct {
	from int  // the first crease that may move
	tilt bool // entries that are zero may leave zero
}

// refine is Levenberg and Marquardt's method, with the linear coefficients
// solved for exactly at every step.
func (f creaseFit) refine(ctx context.Context, best trial, free freedom, steps int) trial {
	damping := 1e-3
	for stalls := 0; steps > 0 && stalls < 2 && best.misfit > 1e-20 && ctx.Err() == nil; steps-- {
		jacobian, entries := f.jacobian(best, free)
		equations, terms := newNormalEquations(jacobian, best.residual), len(best.coefficients)
		var next trial
		for tries := 0; ; tries++ {
			next = f.try(ctx, moved(best.creases, entries, equations.solve(ctx, damping, terms)[terms:]))
			if next.misfit < best.misfit {
				break
			}
			if damping = max(1e-3, 30*damping); tries == 2 {
				return best
			}
		}
		// Steps towards a true jump only creep, so try a leap as well.
		if sharper := sharpened(next.creases, free.from); sharper != nil {
			if t := f.try(ctx, sharper); t.misfit < next.misfit {
				next = t
			}
		}
		if stalls++; next.misfit < 0.995*best.misfit {
			stalls = 0
		}
		best, damping = next, damping/10
	}
	return best
}

// sharpened doubles the steepness of the steep steps, or returns nil if there are none.
func sharpened(creases []crease, from int) (sharper []crease) {
	for j := from; j < len(creases); j++ {
		if steepness := creases[j].steepness(); creases[j].shape == jump && steepness > 20 && steepness < 1e8 {
			if sharper == nil {
				sharper = cloneCreases(creases)
			}
			floats.Scale(2, sharper[j].plane)
		}
	}
	return sharper
}

// An entry names one number of one crease's plane.
type entry struct{ crease, index int }

// jacobian returns the design followed by the fit's derivative in each free entry.
func (f creaseFit) jacobian(t trial, free freedom) (*mat.Dense, []entry) {
	var entries []entry
	for j := free.from; j < len(t.creases); j++ {
		for a, v := range t.creases[j].plane {
			if free.tilt || v != 0 || a == len(t.creases[j].plane)-1 {
				entries = append(entries, entry{j, a})
			}
		}
	}
	n, terms := t.design.Dims()
	jacobian := mat.NewDense(n, terms+len(entries), nil)
	jacobian.Copy(t.design)
	var slopes []float64
	for k, e := range entries {
		if k == 0 || e.crease != entries[k-1].crease {
			slopes = f.slopes(t, e.crease)
		}
		data, points := jacobian.RawMatrix(), f.points.RawMatrix()
		for i, slope := range slopes {
			data.Data[i*data.Stride+terms+k] = slope * points.Data[i*points.Stride+e.index]
		}
	}
	return jacobian, entries
}

// slopes returns the weighted fit's derivative in crease j's product plane·(x, 1).
func (f creaseFit) slopes(t trial, j int) []float64 {
	column, slopes := f.x.RawMatrix().Cols+j, make([]float64, len(f.y))
	if f.basis == nil {
		floats.ScaleTo(slopes, t.coefficients[column], f.roots)
	} else {
		const step = 1e-6
		nudged := mat.DenseCopyOf(t.inputs)
		for i := range slopes {
			nudged.RawRowView(i)[column] += step
		}
		change := f.designAt(nudged)
		change.Sub(change, t.design)
		blas.AddProduct(blas.Column(slopes), 1/step, change, blas.Column(t.coefficients))
	}
	for i := range slopes {
		_, slope := t.creases[j].shape.at(t.creases[j].side(f.points.RawRowView(i)))
		slopes[i] *= slope
	}
	return slopes
}

// farthestCrease is how many standard deviations from the centre a plane may stray.
const farthestCrease = 12

// moved applies a step. A step that sharpens too fast would leave points on the
// wrong side, where it has no slope to pull them back.
func moved(creases []crease, entries []entry, step []float64) []crease {
	next := cloneCreases(creases)
	for k, e := range entries {
		next[e.crease].plane[e.index] += step[k]
	}
	for j, c := range next {
		length := c.steepness()
		limit := min(length, 2*creases[j].steepness(), 1e8)
		if c.shape == kink {
			limit = 1
		}
		if floats.Scale(limit/length, c.plane); !(math.Abs(c.plane[len(c.plane)-1]) < farthestCrease*limit) {
			next[j] = creases[j]
		}
	}
	return next
}

// straighten zeroes the small entries of each plane, where the fit allows it.
func (f creaseFit) straighten(ctx context.Context, best trial, from int) trial {
	for j := from; j < len(best.creases); j++ {
		creases := cloneCreases(best.creases)
		c, length := creases[j], creases[j].steepness()
		for a, v := range c.plane[:len(c.plane)-1] {
			if math.Abs(v) < 0.12*length {
				c.plane[a] = 0
			}
		}
		dropped := best.creases[j].freedom() - c.freedom()
		if dropped == 0 || c.freedom() == 0 {
			continue
		}
		c.soften(f.points)
		next := f.refine(ctx, f.try(ctx, creases), freedom{from: j}, 25)
		if next.misfit < best.misfit*(1+float64(10+10*dropped)/float64(len(f.y)))+1e-8 {
			best = next
		}
	}
	return best
}

// soften widens a step until enough points lie on its slope to move it.
func (c crease) soften(points *mat.Dense) {
	if c.shape == jump {
		rows := c.nearest(points)
		if reach := math.Abs(c.side(points.RawRowView(rows[min(len(rows)-1, max(6*len(c.plane), len(rows)/50))]))); reach > 3 {
			floats.Scale(3/reach, c.plane)
		}
	}
}
