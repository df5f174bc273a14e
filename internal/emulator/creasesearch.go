package emulator

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/gp"
	"github.com/nestquad/nestquad/internal/moments"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/solve"
)

const (
	maxCreases, maxCurvedCreases = 6, 2
	// searchPoints find the creases, and placingPoints then place them exactly.
	searchPoints, placingPoints = 768, 4096
	// placingTerms bounds the polynomials that are fitted while creases move.
	placingTerms = 100
)

// withCreases returns v with the creases that it has along the listed axes as
// further coordinates, or nil if it shows none. It starts from those of
// earlier, if that is not nil.
func (v *view) withCreases(ctx context.Context, axes []int, curved bool, earlier *chart) (*view, error) {
	c := v.chart
	if c.frame = newFrame(v.x, axes, v.weights, curved); earlier != nil {
		c.frame, c.creases = earlier.frame, cloneCreases(earlier.creases)
	}
	fit := v.creaseFit(c.frame, searchPoints)
	for _, known := range c.creases {
		known.soften(fit.points)
	}
	if c.creases = fit.search(ctx, c.creases); c.creases == nil {
		return nil, ctx.Err()
	}
	// The search's smooth part is only a quadratic. A better one frees the creases
	// from standing in for it.
	fit = v.creaseFit(c.frame, placingPoints)
	for round := range 2 {
		creased := v.in(c)
		n := len(fit.y)
		trend, err := gp.SelectTrend(ctx, blas.Rows(creased.x, 0, n), v.latent[:n], v.weights[:n], creased.bases, gp.TrendOptions{Start: creased.startingAxes(), MaxTerms: placingTerms >> (1 - round)})
		if err != nil {
			return nil, err
		}
		fit.x, fit.basis = blas.Rows(v.x, 0, n), trend.Basis
		before := fit.try(ctx, c.creases)
		softened := cloneCreases(c.creases)
		for _, known := range softened {
			known.soften(fit.points)
		}
		after := fit.refine(ctx, fit.try(ctx, softened), freedom{}, 30)
		if after.misfit < before.misfit || round == 0 && n > searchPoints {
			c.creases = after.creases
		}
		if after.misfit > 0.7*before.misfit || after.misfit < 1e-12 {
			break
		}
	}
	return v.in(c), ctx.Err()
}

// creaseFit returns the fit to at most n of v's points, with a quadratic for the smooth part.
func (v *view) creaseFit(f frame, n int) creaseFit {
	n = min(n, len(v.rows))
	fit := creaseFit{points: f.points(blas.Rows(v.x, 0, n)), y: slices.Clone(v.latent[:n]), roots: slices.Clone(v.weights[:n])}
	centre, spread := moments.Spread(fit.y, fit.roots)
	total := floats.Sum(fit.roots)
	for i := range n {
		fit.y[i], fit.roots[i] = (fit.y[i]-centre)/cmp.Or(spread, 1), math.Sqrt(fit.roots[i]/total)
	}
	dim, degree := len(f.axes), 2
	fit.curved = f.curved
	if dim > 8 || (dim+1)*(dim+2) > n/4 {
		degree = 1
	}
	smooth := gp.TotalDegree(slices.Repeat([]measure.Base{measure.StandardNormal}, dim), degree)
	fit.x = mat.NewDense(n, smooth.Len(), nil)
	smooth.Fill(fit.x, fit.points)
	return fit
}

// search adds creases one at a time, for as long as they pay, and then removes
// any that later ones made needless.
func (f creaseFit) search(ctx context.Context, known []crease) []crease {
	best := f.try(ctx, known)
	if known != nil {
		best = f.refine(ctx, best, freedom{}, 20)
	}
	n, dim := f.points.Dims()
	// A crease must gain well beyond what its free numbers would gain on noise.
	worth := 1 + max(0.1, float64(30+6*dim)/float64(n))
	most := maxCreases
	if f.curved {
		most = maxCurvedCreases
	}
	most = min(most, n/(12*(dim+1))) // each takes dim+1 numbers to describe
	for len(best.creases) < most && gentle(best.creases) < 3 && best.misfit > 1e-10 && ctx.Err() == nil {
		last, next := len(best.creases), trial{misfit: math.Inf(1)}
		for _, guess := range f.guesses(ctx, best) {
			t := f.refine(ctx, f.try(ctx, append(slices.Clip(best.creases), guess)), freedom{last, true}, 8)
			if t.misfit < next.misfit {
				next = t
			}
		}
		if next.creases == nil {
			break
		}
		if next = f.refine(ctx, next, freedom{0, true}, 16); !(next.misfit*worth < best.misfit) {
			break
		}
		best = next
	}
	best = f.unmaskJumps(ctx, best)
	for j := range slices.Backward(best.creases) {
		if without := f.try(ctx, slices.Delete(slices.Clone(best.creases), j, j+1)); without.misfit < best.misfit*worth+1e-10 {
			best = without
		}
	}
	if len(best.creases) == gentle(best.creases) {
		return nil
	}
	return f.straighten(ctx, best, 0).creases
}

// unmaskJumps turns one of any two kinks with hardly a point between them into a
// jump. Such a pair fits a jump exactly, and would hide the doubt about its place.
func (f creaseFit) unmaskJumps(ctx context.Context, best trial) trial {
	n, width := f.points.Dims()
	for j := range best.creases {
		for i := 0; i < j && best.creases[j].shape == kink; i++ {
			if best.creases[i].shape != kink {
				continue
			}
			apart := 0
			for row := range n {
				if point := f.points.RawRowView(row); best.creases[i].side(point)*best.creases[j].side(point) < 0 {
					apart++
				}
			}
			if min(apart, n-apart) <= 2*width {
				creases := cloneCreases(best.creases)
				creases[j].shape = jump
				floats.Scale(1e4, creases[j].plane)
				creases[j].soften(f.points)
				best = f.refine(ctx, f.try(ctx, creases), freedom{0, true}, 25)
			}
		}
	}
	return best
}

// gentle counts the steps and peaks so wide that they only stand in for smooth curvature.
func gentle(creases []crease) (count int) {
	for _, c := range creases {
		if c.shape == jump && c.steepness() < 5 || c.shape == peak && c.steepness() < 1.2 {
			count++
		}
	}
	return count
}

// guesses returns, for each shape, the two planes out of a coarse family
// that would take the most from the residual.
func (f creaseFit) guesses(ctx context.Context, t trial) []crease {
	n, terms := t.design.Dims()
	var gram solve.Cholesky
	if gram.Factor(ctx, func(k *mat.SymDense) { k.SymOuterK(1, t.design.T()) }, slices.Repeat([]float64{1e-10}, terms)) != nil {
		return nil
	}
	orthonormal := mat.DenseCopyOf(t.design.T())
	gram.Whiten(orthonormal)
	// Row i holds point i's residual, then its entries in an orthonormal basis of the model.
	against := mat.NewDense(n, 1+terms, nil)
	against.SetCol(0, t.residual)
	blas.Block(against, 0, 1, n, terms).Copy(orthonormal.T())
	var ranked [shapes][]guess
	for _, direction := range f.directions(t.residual) {
		for kind, g := range f.bestCuts(direction, against) {
			ranked[kind] = append(ranked[kind], g)
		}
	}
	var creases []crease
	for _, guesses := range ranked {
		slices.SortStableFunc(guesses, func(a, b guess) int { return cmp.Compare(b.gain, a.gain) })
		for _, g := range guesses[:min(2, len(guesses))] {
			if g.gain > 0 {
				creases = append(creases, g.crease)
			}
		}
	}
	return creases
}

type guess struct {
	crease
	gain float64
}

// bestCuts returns the best crease of each shape across a direction. Running sums
// over the sorted points give every cut's overlap with the model at once.
func (f creaseFit) bestCuts(direction []float64, against *mat.Dense) (best [shapes]guess) {
	n, width := against.Dims()
	along, order := make([]float64, n), make([]int, n)
	for i := range along {
		along[i] = floats.Dot(direction, f.points.RawRowView(i)[:len(direction)])
	}
	floats.Argsort(along, order)
	// consider weighs a feature, given its overlaps with against and its squared norm.
	consider := func(s shape, overlaps []float64, size, centre, steepness float64) {
		left := size - floats.Dot(overlaps[1:], overlaps[1:])
		if gain := overlaps[0] * overlaps[0] / left; left > 1e-7*size && gain > best[s].gain {
			best[s] = guess{crease{s, append(slices.Clone(direction), -centre)}, gain}
			floats.Scale(steepness, best[s].plane)
		}
	}
	var cuts, masses, levels []float64 // at each cut so far
	level, moment, scratch := make([]float64, width), make([]float64, width), make([]float64, width)
	var mass, first, second float64
	for k := n - 1; k > 2; k-- {
		root, row := f.roots[order[k]], against.RawRowView(order[k])
		floats.AddScaled(level, root, row)
		floats.AddScaled(moment, root*along[k], row)
		mass, first, second = mass+root*root, first+root*root*along[k], second+root*root*along[k]*along[k]
		if k > n-3 || k%6 != 0 || along[k] == along[k-1] {
			continue
		}
		cut := (along[k] + along[k-1]) / 2
		consider(kink, floats.AddScaledTo(scratch, moment, -cut, level), second-2*cut*first+cut*cut*mass, cut, 1)
		consider(jump, level, mass, cut, 8) // a step about half a standard deviation wide
		// A peak is much like the window between two cuts.
		for back := len(cuts) - 4; back >= 0 && back >= len(cuts)-36; back -= 2 * (len(cuts) - back) {
			consider(peak, floats.SubTo(scratch, level, levels[back*width:][:width]), mass-masses[back], (cut+cuts[back])/2, 2/(cuts[back]-cut))
		}
		cuts, masses, levels = append(cuts, cut), append(masses, mass), append(levels, level...)
	}
	return best
}

// directions returns unit vectors worth a look: the axes, their diagonals in low
// dimension, the mean gradient, and the principal Hessian directions (Li 1992)
// of the values and of the residual's size.
func (f creaseFit) directions(residual []float64) (directions [][]float64) {
	n, dim := len(f.y), f.points.RawMatrix().Cols-1
	add := func(v []float64) {
		if length := floats.Norm(v, 2); length > 0 {
			directions = append(directions, floats.ScaleTo(make([]float64, dim), 1/length, v))
		}
	}
	for a := range dim {
		v := make([]float64, dim)
		v[a] = 1
		add(v)
		for b := 0; b < a && dim <= 4 && !f.curved; b++ {
			for _, v[b] = range []float64{1, -1} {
				add(v)
			}
			v[b] = 0
		}
	}
	if dim == 1 {
		return directions
	}
	values, sizes := make([]float64, n), make([]float64, n)
	for i, root := range f.roots {
		values[i], sizes[i] = root*root*f.y[i], root*math.Abs(residual[i])
	}
	total := floats.Sum(sizes)
	for i, root := range f.roots {
		sizes[i] -= root * root * total
	}
	for _, weights := range [][]float64{values, sizes} {
		gradient, hessian := make([]float64, dim), mat.NewSymDense(dim, nil)
		for i, weight := range weights {
			point := f.points.RawRowView(i)[:dim]
			floats.AddScaled(gradient, weight, point)
			hessian.SymRankOne(hessian, weight, mat.NewVecDense(dim, point))
		}
		if add(gradient); f.curved {
			continue
		}
		var eigen mat.EigenSym
		var vectors mat.Dense
		if eigen.Factorize(hessian, true) {
			eigen.VectorsTo(&vectors)
			for a := range dim {
				add(mat.Col(nil, a, &vectors))
			}
		}
	}
	return directions
}
