package nkq

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/quad"
)

// tailShape is the Pareto shape of a mean's weighted terms: 1 or more if the mean is
// infinite. It is 0 if no term stands out from the rest.
func tailShape(values, weights []float64) float64 {
	terms := make([]float64, len(values))
	centre := quantiles(values[:min(len(values), 1024)], weights[:min(len(values), 1024)], 0.5)[0]
	for i, v := range values {
		terms[i] = weights[i] * (v - centre)
	}
	if !(floats.Norm(terms, math.Inf(1)) > 0.02*floats.Norm(terms, 1)) {
		return 0
	}
	return quad.DiagnoseTail(terms).Shape
}

// endlessShape is the tail shape from which a mean is taken to be infinite.
const endlessShape = 0.85

// innerLooksEndless reports whether g's tail is too heavy for an inner mean. Skewed
// outputs look so at first, and only the emulator reaches far enough to tell.
func (r *run) innerLooksEndless(a *analysis) (bool, error) {
	if tailShape(a.innerTerms(), a.shares) < 0.6 {
		return false, nil
	}
	probe, err := r.probe(1 << 15)
	if err != nil {
		return false, err
	}
	means, slopes, err := r.slopesAt(a, probe.Base)
	if err != nil {
		return false, err
	}
	deviations := a.emulator.At(probe.Base, probe.Values)
	deviations.Sub(deviations, means)
	a.damp(slopes, deviations)
	return tailShape(blas.RowDots(slopes, deviations), probe.Weights) > endlessShape, nil
}
