package quad

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/internal/emulator"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/points"
)

// A gate is the edge of a region outside which g is constant, and at which it
// jumps: a cost that falls due past a threshold, or an indicator of failure. No
// smooth fit can follow the jump, but a few evaluations at the edge can place it.
type gate struct {
	edge   boundary  // its class true is where g varies
	closed []float64 // g outside
	// A gate on the variables sees them less centre and over spread; without those it sees base points.
	centre, spread []float64
	x              *mat.Dense // the evaluations, as it sees them
	open           []bool
}

func (g *gate) String() string { return fmt.Sprintf("to %g, across %v", g.closed, g.edge) }

func (g *gate) features(base, variables *mat.Dense) *mat.Dense {
	if g.centre == nil {
		return base
	}
	return standardised(variables, g.centre, g.spread)
}

func (g *gate) margins(base, variables *mat.Dense) []float64 {
	return g.edge.margins(g.features(base, variables))
}

// findGate returns the simplest gate that agrees with every evaluation or, failing
// that, one that disagrees only with a few probes. It returns nil if there is none.
func findGate(ctx context.Context, design, probes evaluations, warped bool) *gate {
	e := design.and(probes)
	closed, count := commonestRow(e.y)
	n := e.y.RawMatrix().Rows
	fewest := min(count, n-count)
	if fewest < 6 {
		return nil
	}
	open := make([]bool, n)
	for i := range open {
		open[i] = !slices.Equal(e.y.RawRowView(i), closed)
	}
	onBase := gate{closed: closed, open: open, x: e.base}
	onVariables := onBase
	onVariables.centre, onVariables.spread = columnScales(e.variables)
	onVariables.x = onVariables.features(e.base, e.variables)

	var best *gate
	most := min(n/12, fewest/2, mostCoefficients) // parameters that the evaluations can vouch for
	try := func(g gate, separate separator) {
		if ctx.Err() != nil {
			return
		}
		if g.edge = separate(ctx, g.x, open); g.edge != nil && g.edge.freedom() <= most {
			best, most = &g, g.edge.freedom()-1
		}
	}
	try(onVariables, boxAround(true))
	try(onVariables, boxAround(false))
	for degree := 1; degree <= highestDegree; degree++ {
		for i, g := range []gate{onVariables, onBase} {
			if dim := g.x.RawMatrix().Cols; (i == 0 || warped) && affordableDegree(dim, degree, most+1) == degree {
				try(g, newSurface(dim, degree).separate)
			}
		}
	}
	if best == nil && probes.y != nil {
		dim := onVariables.x.RawMatrix().Cols
		q := newSurface(dim, affordableDegree(dim, highestDegree, most+1))
		q.slack = 0.1 * float64(probes.y.RawMatrix().Rows) / float64(n)
		try(onVariables, q.separate)
	}
	if best == nil || !best.jumps(e) {
		return nil
	}
	return best
}

// These bound the cost of looking for a surface.
const highestDegree, mostCoefficients = 6, 128

func commonestRow(y *mat.Dense) (row []float64, count int) {
	d := mergeRepeats(y, y)
	node := floats.MinIdx(d.noise)
	return mat.Row(nil, node, d.points), int(math.Round(1 / d.noise[node]))
}

// jumps reports whether g stays far from its outside value up to the edge. If it
// does not, it has only a kink, which the emulator handles better.
func (g *gate) jumps(e evaluations) bool {
	var margins, sizes []float64
	for i, margin := range g.margins(e.base, e.variables) {
		if g.open[i] {
			margins, sizes = append(margins, margin), append(sizes, floats.Distance(e.y.RawRowView(i), g.closed, 2))
		}
	}
	nearest := 0.0
	for _, i := range smallest(margins, 3) {
		nearest = max(nearest, sizes[i])
	}
	slices.Sort(sizes)
	return nearest > sizes[len(sizes)/2]/8
}

// smallest returns the places of the n smallest values, which it sorts.
func smallest(values []float64, n int) []int {
	order := make([]int, len(values))
	floats.Argsort(values, order)
	return order[:min(n, len(order))]
}

// poolEntries bounds the free points that are searched for a gate's edge, times their dimension.
const poolEntries = 1 << 21

// nearEdge returns the n points nearest to the edge among about pool free ones,
// and the share of the measure that each stands for.
func (g *gate) nearEdge(joint *measure.Joint, pool, n int, seed uint64) (near evaluations, share float64, err error) {
	bases := joint.Bases()
	pool = max(n, min(pool, poolEntries/max(len(bases), 8)))
	base := measure.FromUnit(points.Take(points.NewSobol(len(bases), seed), 0, pool), bases)
	variables, err := joint.Map(base)
	if err != nil {
		return near, 0, err
	}
	margins := g.margins(base, variables)
	for i, m := range margins {
		margins[i] = math.Abs(m)
	}
	rows := smallest(margins, n)
	return evaluations{base: blas.Pick(base, rows), variables: blas.Pick(variables, rows)}, 1 / float64(pool), nil
}

// uncertainty is the error that the edge's place brings to the integral of inner,
// measured by how the integral moves when only half of the evaluations place it.
func (g *gate) uncertainty(ctx context.Context, joint *measure.Joint, inner *emulator.Emulator, seed uint64) (estimate, error) {
	const halves = 8
	pool := min(1024*len(g.open), poolEntries/max(len(joint.Bases()), 8))
	near, share, err := g.nearEdge(joint, pool, min(pool, 8192, 1024+pool*8*g.edge.freedom()/len(g.open)), seed)
	if err != nil {
		return estimate{}, err
	}
	x, jumps := g.features(near.base, near.variables), inner.At(near.base, near.variables)
	here, moves := g.edge.margins(x), mat.NewDense(halves+1, len(g.closed), nil)
	for i := range x.RawMatrix().Rows {
		floats.Sub(jumps.RawRowView(i), g.closed)
	}
	// The pool cannot show a move smaller than one of its points.
	floats.ScaleTo(moves.RawRowView(halves), share*math.Sqrt(float64(halves*g.edge.freedom())), jumps.RawRowView(0))
	blas.Parallel(halves, func(b int) {
		rows := rand.New(rand.NewPCG(seed, uint64(b/2))).Perm(len(g.open))[b%2*len(g.open)/2:][:len(g.open)/2]
		class := make([]bool, len(rows))
		for k, i := range rows {
			class[k] = g.open[i]
		}
		other := g.edge.refit(ctx, blas.Pick(g.x, rows), class)
		if other == nil {
			return
		}
		there := other.margins(x)
		for i, margin := range here {
			if (margin > 0) != (there[i] > 0) {
				floats.AddScaled(moves.RawRowView(b), -math.Copysign(share, margin), jumps.RawRowView(i))
			}
		}
	})
	moves.Scale(emulator.StudentFactor(halves/2)/math.Sqrt(halves), moves)
	return newEstimate(make([]float64, len(g.closed)), moves), ctx.Err()
}

// gated is an emulator of the inside of a gate, with the constant outside.
type gated struct {
	*emulator.Emulator
	gate *gate
}

func (g gated) At(base, variables *mat.Dense) *mat.Dense {
	return g.apply(g.Emulator.At, 1, base, variables)
}

func (g gated) WithPaths(base, variables *mat.Dense) *mat.Dense {
	return g.apply(g.Emulator.WithPaths, 1+emulator.Paths, base, variables)
}

func (g gated) apply(inside func(base, variables *mat.Dense) *mat.Dense, blocks int, base, variables *mat.Dense) *mat.Dense {
	y := mat.NewDense(base.RawMatrix().Rows, blocks*len(g.gate.closed), nil)
	var open []int
	for i, margin := range g.gate.margins(base, variables) {
		if margin > 0 {
			open = append(open, i)
		} else {
			copy(y.RawRowView(i), g.gate.closed)
		}
	}
	if open != nil {
		values := inside(blas.Pick(base, open), blas.Pick(variables, open))
		for k, i := range open {
			y.SetRow(i, values.RawRowView(k))
		}
	}
	return y
}
