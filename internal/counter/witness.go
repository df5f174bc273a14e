package counter

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/measure"
)

// A witness notes whether the evaluations have shown enough to support an
// interval: some variation in g, and in every discrete variable that can vary.
type witness struct {
	names                        []string
	stuck                        []int // discrete variables that have shown one value so far
	firstVariables, firstOutputs []float64
	varied                       bool
}

func newWitness(joint *measure.Joint) witness {
	w, bases := witness{names: joint.Names()}, joint.Bases()
	for column, info := range joint.Infos() {
		if info.Discrete {
			w.stuck = append(w.stuck, column)
		}
	}
	if w.stuck == nil {
		return w
	}
	// One that is the same at both extremes, such as bernoulli(0), is a constant.
	extremes := mat.NewDense(2, len(bases), nil)
	extremes.Apply(func(i, a int, _ float64) float64 { return bases[a].FromUnit([]float64{1e-12, 1 - 1e-12}[i]) }, extremes)
	if values, err := joint.Map(extremes); err == nil {
		w.stuck = slices.DeleteFunc(w.stuck, func(column int) bool { return values.At(0, column) == values.At(1, column) })
	}
	return w
}

func (w *witness) observe(variables, outputs *mat.Dense) {
	if w.firstOutputs == nil {
		if w.firstOutputs = mat.Row(nil, 0, outputs); w.stuck != nil {
			w.firstVariables = mat.Row(nil, 0, variables)
		}
	}
	for i := 0; i < outputs.RawMatrix().Rows && !w.Informative(); i++ {
		w.varied = w.varied || !slices.Equal(outputs.RawRowView(i), w.firstOutputs)
		w.stuck = slices.DeleteFunc(w.stuck, func(column int) bool { return variables.At(i, column) != w.firstVariables[column] })
	}
}

// Informative reports whether the evaluations so far can support an interval.
func (w *witness) Informative() bool { return w.varied && len(w.stuck) == 0 }

// Qualify withdraws an interval that the evaluations do not support.
func (w *witness) Qualify(r *nestquad.Result) {
	switch {
	case r.Interval == nil || w.Informative():
	case !w.varied:
		r.WithdrawInterval()
	default:
		r.Interval = nil
		r.Warn("%s was %v in every evaluation, which says nothing about its rarer values: no interval is given", w.names[w.stuck[0]], w.firstVariables[w.stuck[0]])
	}
}
