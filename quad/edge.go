package quad

import (
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/internal/emulator"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/points"
)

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
func nearEdge(g *emulator.Gate, joint *measure.Joint, pool, n int, seed uint64) (near evaluations, share float64, err error) {
	bases := joint.Bases()
	pool = max(n, min(pool, poolEntries/max(len(bases), 8)))
	base := measure.FromUnit(points.Take(points.NewSobol(len(bases), seed), 0, pool), bases)
	variables, err := joint.Map(base)
	if err != nil {
		return near, 0, err
	}
	margins := g.Margins(base, variables)
	for i, m := range margins {
		margins[i] = math.Abs(m)
	}
	rows := smallest(margins, n)
	return evaluations{base: blas.Pick(base, rows), variables: blas.Pick(variables, rows)}, 1 / float64(pool), nil
}

// edgeError is the error that the edge's place brings to the integral of inner,
// measured by how the integral moves when only half of the evaluations place it.
func edgeError(ctx context.Context, g *emulator.Gate, joint *measure.Joint, inner *emulator.Emulator, seed uint64) (estimate, error) {
	const halves = 8
	pool := min(1024*len(g.Open), poolEntries/max(len(joint.Bases()), 8))
	near, share, err := nearEdge(g, joint, pool, min(pool, 8192, 1024+pool*8*g.Freedom()/len(g.Open)), seed)
	if err != nil {
		return estimate{}, err
	}
	jumps := inner.At(near.base, near.variables)
	here, moves := g.Margins(near.base, near.variables), mat.NewDense(halves+1, len(g.Closed), nil)
	for i := range here {
		floats.Sub(jumps.RawRowView(i), g.Closed)
	}
	// The pool cannot show a move smaller than one of its points.
	floats.ScaleTo(moves.RawRowView(halves), share*math.Sqrt(float64(halves*g.Freedom())), jumps.RawRowView(0))
	blas.Parallel(halves, func(b int) {
		rows := rand.New(rand.NewPCG(seed, uint64(b/2))).Perm(len(g.Open))[b%2*len(g.Open)/2:][:len(g.Open)/2]
		other := g.Refit(ctx, rows)
		if other == nil {
			return
		}
		there := other.Margins(near.base, near.variables)
		for i, margin := range here {
			if (margin > 0) != (there[i] > 0) {
				floats.AddScaled(moves.RawRowView(b), -math.Copysign(share, margin), jumps.RawRowView(i))
			}
		}
	})
	moves.Scale(emulator.StudentFactor(halves/2)/math.Sqrt(halves), moves)
	return newEstimate(make([]float64, len(g.Closed)), moves), ctx.Err()
}

// gated is an emulator of the inside of a gate, with the constant outside.
type gated struct {
	*emulator.Emulator
	gate *emulator.Gate
}

func (g gated) At(base, variables *mat.Dense) *mat.Dense {
	return g.gate.Apply(g.Emulator.At, len(g.gate.Closed), base, variables)
}

func (g gated) WithPaths(base, variables *mat.Dense) *mat.Dense {
	return g.gate.Apply(g.Emulator.WithPaths, (1+emulator.Paths)*len(g.gate.Closed), base, variables)
}
