package nkq

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/gp"
	"github.com/nestquad/nestquad/internal/counter"
	"github.com/nestquad/nestquad/internal/emulator"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/points"
)

// A Layer is one expectation of a DeepProblem.
type Layer struct {
	// Variables are integrated here, given those of the layers outside.
	Variables []string
	// F is applied to the next layer's expectation, inside this one. Its θ holds the
	// variables of this layer and of those outside, in the order of declaration.
	// Nil is the identity, and the last layer has none.
	F     Outer
	Nodes int // 0 is a share of the budget
}

// A DeepProblem is E₀[F₀(E₁[F₁(… E_last[G])])], to any depth. The layers,
// outermost first, list all of Measure's variables in the order of their declaration.
type DeepProblem struct {
	Measure *measure.Joint
	Layers  []Layer
	G       nestquad.Integrand
}

// maxDeepEntries bounds the evaluations times the numbers that each has, since all are held at once.
const maxDeepEntries = 1 << 26

// EstimateDeep applies kernel quadrature layer by layer, with each layer's
// weights computed once, and carries each layer's error through those outside it.
// Of the options it reads Budget, Points, Solver, Seed and Progress.
func EstimateDeep(ctx context.Context, p DeepProblem, o Options) (nestquad.Result, error) {
	grid, err := p.newGrid(o)
	if err != nil {
		return nestquad.Result{}, err
	}
	variables, err := grid.joint.Map(grid.base())
	if err != nil {
		return nestquad.Result{}, err
	}
	g := counter.New(p.G, grid.joint, grid.size, o.Progress)
	values, err := g.Evaluate(ctx, variables)
	if err != nil {
		return nestquad.Result{}, err
	}
	result := nestquad.Result{Evaluations: g.Used(), Method: NKQ.String(), Status: nestquad.StatusBudget, Seed: o.Seed}
	var inherited *mat.Dense // draws of the error in values
	for l, layer := range slices.Backward(grid.layers) {
		n := layer.nodes.RawMatrix().Rows
		stage := firstStage{bases: layer.bases, solver: o.Solver, search: func(int) gp.Search { return gp.Search{} }}
		rule, err := stage.sharedRule(ctx, n, layer.nodes, values)
		if err != nil {
			return nestquad.Result{}, err
		}
		result.Chose(fmt.Sprint("layer ", l), "%d nodes; %s", n, rule.description)
		means := integrateLayer(rule, values, inherited, points.Split(o.Seed, pathStream, l))
		var f Outer
		var theta *mat.Dense
		if l > 0 {
			f, theta = p.Layers[l-1].F, everyNth(variables, grid.size/means.RawMatrix().Rows, grid.layers[l-1].lastVariable)
		}
		if values, inherited, err = applyWithPaths(f, means, theta); err != nil {
			return nestquad.Result{}, fmt.Errorf("layer %d: %w", l-1, err)
		}
	}
	result.Estimate = values.At(0, 0)
	result.Interval = nestquad.Around(result.Estimate, emulator.StudentFactor(emulator.Paths)*floats.Norm(inherited.RawRowView(0), 2)/math.Sqrt(emulator.Paths))
	if result.Interval == nil {
		result.Warn("an F is not finite within the error of its argument: no interval is given")
	}
	g.Qualify(&result)
	return result, nil
}

// A deepGrid is the product of the layers' nodes, the last varying fastest.
type deepGrid struct {
	joint  *measure.Joint
	layers []deepLayer
	size   int
}

type deepLayer struct {
	bases        []measure.Base
	nodes        *mat.Dense
	lastVariable int // how many variables this layer and those outside it have
}

func (p DeepProblem) newGrid(o Options) (*deepGrid, error) {
	switch depth := len(p.Layers); {
	case p.Measure == nil || p.G == nil || depth < 2:
		return nil, nestquad.BadInput("a deep problem needs a Measure, a G and two layers or more")
	case p.Layers[depth-1].F != nil:
		return nil, nestquad.BadInput("the last layer integrates G, and takes no F")
	case p.G.Outputs() != 1 && p.Layers[depth-2].F == nil:
		return nil, nestquad.BadInput("g has %d outputs, so the F of the last layer but one must combine them", p.G.Outputs())
	}
	joint, err := p.Measure.WithOuter()
	if err != nil {
		return nil, err
	}
	grid, names, taken, axis := &deepGrid{joint: joint, size: 1}, joint.Names(), 0, 0
	for l, layer := range p.Layers {
		next := names[taken:min(len(names), taken+len(layer.Variables))]
		if taken += len(next); l == len(p.Layers)-1 && taken < len(names) || !slices.Equal(slices.Sorted(slices.Values(next)), slices.Sorted(slices.Values(layer.Variables))) {
			return nil, nestquad.BadInput("layer %d has %q, but the layers must take the variables in the order of declaration: %s", l, layer.Variables, strings.Join(names, ", "))
		}
		outside, err := joint.WithOuter(names[:taken]...)
		if err != nil {
			return nil, err
		}
		if outside.OuterDim() == axis {
			return nil, nestquad.BadInput("layer %d has nothing random to integrate", l)
		}
		grid.layers = append(grid.layers, deepLayer{bases: joint.Bases()[axis:outside.OuterDim()], lastVariable: taken})
		axis = outside.OuterDim()
	}
	counts, err := p.shareBudget(grid, o.Budget)
	for l, n := range counts {
		grid.layers[l].nodes = o.Points.Nodes(grid.layers[l].bases, n, points.Split(o.Seed, innerStream, l))
		grid.size *= n
	}
	return grid, err
}

// shareBudget gives the layers without a size of their own the rest of the
// budget, with more for those of more dimensions.
func (p DeepProblem) shareBudget(grid *deepGrid, budget int) ([]int, error) {
	share := func(l int) float64 { return math.Sqrt(float64(len(grid.layers[l].bases))) }
	fixed, shares := 1.0, 0.0
	for l, layer := range p.Layers {
		if fixed *= float64(cmp.Or(layer.Nodes, 1)); layer.Nodes == 0 {
			shares += share(l)
		}
	}
	limit := float64(cmp.Or(budget, DefaultBudget))
	if budget == 0 && shares == 0 {
		limit = fixed
	}
	if most := maxDeepEntries / (len(grid.joint.Names()) + p.G.Outputs()); limit > float64(most) {
		return nil, nestquad.BadInput("%.0f evaluations pass the limit, which is %d for this problem", limit, most)
	}
	counts, left := make([]int, len(p.Layers)), limit/fixed
	for l, layer := range p.Layers {
		if counts[l] = layer.Nodes; layer.Nodes == 0 {
			counts[l] = int(math.Pow(left, share(l)/shares) + 1e-9)
			left, shares = left/float64(counts[l]), shares-share(l)
		}
		if counts[l] < fewestNodes || left < 1 {
			return nil, nestquad.BadInput("each layer needs %d nodes or more, and their product must be within the budget of %.0f", fewestNodes, limit)
		}
	}
	return counts, nil
}

func (g *deepGrid) base() *mat.Dense {
	base := mat.NewDense(g.size, len(g.joint.Bases()), nil)
	for i := range g.size {
		row, stride := base.RawRowView(i), g.size
		for _, layer := range g.layers {
			n := layer.nodes.RawMatrix().Rows
			stride /= n
			row = row[copy(row, layer.nodes.RawRowView(i/stride%n)):]
		}
	}
	return base
}

// everyNth returns the first columns of rows 0, n, 2n, … of m.
func everyNth(m *mat.Dense, n, columns int) *mat.Dense {
	rows := make([]int, m.RawMatrix().Rows/n)
	for i := range rows {
		rows[i] = i * n
	}
	return blas.Pick(blas.Block(m, 0, 0, m.RawMatrix().Rows, columns), rows)
}

// integrateLayer integrates each block of values, with paths that hold the
// rule's own error and what the values inherited.
func integrateLayer(rule *Rule, values, inherited *mat.Dense, seed uint64) *mat.Dense {
	n, outputs := len(rule.Weights), values.RawMatrix().Cols
	means := mat.NewDense(values.RawMatrix().Rows/n, (1+emulator.Paths)*outputs, nil)
	rule.apply(means, values)
	// Rules draw their errors with the same signs, so fresh ones keep the layers independent.
	signs := emulator.Signs(1, seed).RawRowView(0)
	for t := 0; inherited != nil && t < means.RawMatrix().Rows; t++ {
		floats.Mul(means.RawRowView(t)[1:], signs)
		blas.AddProduct(blas.Block(means, t, 1, 1, emulator.Paths), 1, mat.NewDense(1, n, rule.Weights), blas.Rows(inherited, t*n, (t+1)*n))
	}
	return means
}

// applyWithPaths returns f of the means, and draws of its error by central differences along theirs.
func applyWithPaths(f Outer, means, theta *mat.Dense) (values, errs *mat.Dense, err error) {
	n, j := means.RawMatrix().Rows, emulator.PathBlock(means, 0)
	if f == nil {
		return mat.DenseCopyOf(j), blas.Block(means, 0, 1, n, emulator.Paths), nil
	}
	centre, ahead, behind := make([]float64, n), make([]float64, n), make([]float64, n)
	f.Apply(centre, j, theta)
	if i := slices.IndexFunc(centre, func(v float64) bool { return !finite(v) }); i >= 0 {
		return nil, nil, nestquad.BadInput("F is %v at the estimated inner expectation %g, where θ is %g", centre[i], j.RawRowView(i), theta.RawRowView(i))
	}
	errs = mat.NewDense(n, emulator.Paths, nil)
	var moved mat.Dense
	for b := range emulator.Paths {
		path := emulator.PathBlock(means, 1+b)
		moved.Add(j, path)
		f.Apply(ahead, &moved, theta)
		moved.Sub(j, path)
		f.Apply(behind, &moved, theta)
		floats.Scale(0.5, floats.SubTo(ahead, ahead, behind))
		errs.SetCol(b, ahead)
	}
	return blas.Column(centre), errs, nil
}
