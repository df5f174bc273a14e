package quad

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/internal/emulator"
)

// A chainMean is the mean of a stationary series.
type chainMean struct {
	mean, halfWidth float64
	effective       float64 // the number of independent draws that would be as good
	skewness        float64 // of the mean
}

// meanOfChain sums autocovariances by Geyer's (1992) initial monotone sequence.
// A long series is first averaged in batches, which bounds the number of lags.
func meanOfChain(series []float64) chainMean {
	n := len(series)
	c := chainMean{mean: stat.Mean(series, nil), halfWidth: math.Inf(1), effective: float64(n)}
	centred := append([]float64(nil), series...)
	floats.AddConst(-c.mean, centred)
	unit := floats.Norm(centred, math.Inf(1))
	if n < 4 || allEqual(series) {
		return c
	}
	floats.Scale(1/unit, centred)
	size := (n + 4095) / 4096
	batches := make([]float64, n/size)
	for b := range batches {
		batches[b] = stat.Mean(centred[b*size:][:size], nil)
	}
	m := len(batches)
	lag := func(k int) float64 { return floats.Dot(batches[k:], batches[:m-k]) / float64(m-1) }
	sum, previous, lags := -lag(0), math.Inf(1), 0
	for ; lags+1 < m; lags += 2 {
		if previous = min(previous, lag(lags)+lag(lags+1)); previous <= 0 {
			break
		}
		sum += 2 * previous
	}
	variance := max(sum, lag(0)/2) / float64(m) // antithetic chains get limited credit
	c.halfWidth = unit * math.Sqrt(variance) * emulator.StudentFactor(float64(m)/float64(max(1, 2*lags-1)))
	c.effective = floats.Dot(centred, centred) / float64(n-1) / variance
	c.skewness = stat.Skew(centred, nil) / math.Sqrt(float64(n))
	return c
}

func allEqual(values []float64) bool { return floats.Min(values) == floats.Max(values) }

// Mean is the plain mean of draws, with an interval that allows for
// autocorrelation. Give them in the order in which they were made.
func Mean(values []float64) (nestquad.Result, error) {
	if err := checkValues(values); err != nil {
		return nestquad.Result{}, err
	}
	c := meanOfChain(values)
	r := nestquad.Result{
		Estimate: c.mean, Interval: nestquad.Around(c.mean, c.halfWidth),
		Evaluations: len(values), Method: "mean", Status: nestquad.StatusData,
	}
	if allEqual(values) {
		r.WithdrawInterval()
		return r, nil
	}
	if r.Interval != nil {
		// Skewed values put the truth farther out on their long side (Hall 1992). Their
		// own skewness understates that most when it matters, so it counts double.
		lean := 2 * c.halfWidth * c.skewness * (2*1.96*1.96 + 1) / (6 * 1.96)
		r.Interval[0], r.Interval[1] = r.Interval[0]+min(lean, 0), r.Interval[1]+max(lean, 0)
	}
	r.Chose("effective draws", "%.0f", c.effective)
	if c.effective < fewDraws {
		r.Warn("the draws are worth only about %.0f independent ones, too few to trust the interval", c.effective)
	}
	return r, nil
}

const fewDraws = 30
