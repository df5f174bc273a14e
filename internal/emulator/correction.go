package emulator

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/nestquad/nestquad/blas"
)

// A Correction is what the residuals say is missing from an answer computed
// from the emulator: their weighted mean, as a control variate gives it.
type Correction struct {
	Shift   float64
	StdErr  float64 // from held-out residuals, as if the points were independent
	Freedom float64 // Satterthwaite's, which is small when a few residuals dominate
}

// Correct returns the correction to an answer whose derivative in each entry of
// the Sample's Y is that entry of sensitivity, times the point's share of the weights.
func (e *Emulator) Correct(weights []float64, sensitivity *mat.Dense) Correction {
	fitted, heldOut := blas.RowDots(sensitivity, e.Residuals), blas.RowDots(sensitivity, e.HeldOut)
	floats.Mul(heldOut, weights)
	size := floats.Norm(heldOut, 2)
	if size == 0 {
		return Correction{Freedom: 1}
	}
	fourth := 0.0
	for _, v := range heldOut {
		fourth += (v / size) * (v / size) * (v / size) * (v / size)
	}
	return Correction{stat.Mean(fitted, weights), size / floats.Sum(weights), min(1+2/fourth, float64(len(weights)))}
}

// HalfWidth is that of a 95% interval around the corrected answer.
func (c Correction) HalfWidth() float64 { return StudentFactor(c.Freedom) * c.StdErr }

// RareHalfWidth allows for outputs that are constant at all but a few points. A
// fit can match those exactly and still misplace the region where they lie, so
// its probability is known only by the rule of three.
func RareHalfWidth(outputs, sensitivity *mat.Dense, evaluations int) float64 {
	const few = 12
	halfWidth := 0.0
	for k := range outputs.RawMatrix().Cols {
		y := mat.Col(nil, k, outputs)
		usual, rare, effect := slices.Sorted(slices.Values(y))[len(y)/2], 0, 0.0
		for i, v := range y {
			if v != usual {
				rare, effect = rare+1, effect+math.Abs(sensitivity.At(i, k)*(v-usual))
			}
		}
		if rare > 0 && rare < min(few, len(y)/4) {
			halfWidth = math.Hypot(halfWidth, 3*effect/float64(rare*evaluations))
		}
	}
	return halfWidth
}

// StudentFactor is the 97.5% point of Student's t.
func StudentFactor(freedom float64) float64 {
	return distuv.StudentsT{Sigma: 1, Nu: math.Min(math.Max(freedom, 1), 1e4)}.Quantile(0.975)
}

// SpreadAfter is what a correction from all the evaluations leaves of the spread
// of the error paths, which know only the fitted points.
func (e *Emulator) SpreadAfter(c Correction, spread float64, evaluations int) float64 {
	if !(spread > 0 && e.ClosedForm()) { // the paths then hold sampling noise, which no residual corrects
		return spread
	}
	fitted, ratio := float64(e.Points())/float64(evaluations), c.StdErr/spread
	explained := min(1, ratio*ratio/fitted)
	return spread * math.Sqrt(1-explained*(1-fitted))
}
