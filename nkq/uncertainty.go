package nkq

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/internal/emulator"
	"github.com/nestquad/nestquad/internal/moments"
)

// An uncertainty is what the error in J does to the answer.
type uncertainty struct{ spread, bias float64 }

// propagate carries each error path in a matrix with paths, and its
// mirror image, through f. Their difference is the first-order effect on the
// summary, and their average the bias that f's curvature causes.
func (o outerStage) propagate(j, theta *mat.Dense, summary func(values []float64) float64) uncertainty {
	mean := emulator.PathBlock(j, 0)
	values := o.apply(mean, theta)
	centre := summary(values)
	var odd, even [emulator.Paths]float64
	blas.Parallel(emulator.Paths, func(b int) {
		shift := emulator.PathBlock(j, 1+b)
		up, down := summary(o.applyShifted(values, mean, shift, theta, 1)), summary(o.applyShifted(values, mean, shift, theta, -1))
		odd[b], even[b] = (up-down)/2, (up+down)/2-centre
	})
	bias, scatter := moments.Spread(even[:], nil)
	return uncertainty{math.Hypot(floats.Norm(odd[:], 2)/math.Sqrt(emulator.Paths), scatter), bias}
}

// linearSpread is the spread of the paths' first-order effects on the statistic.
func (o outerStage) linearSpread(j, theta *mat.Dense, shares []float64) float64 {
	outputs := j.RawMatrix().Cols / (1 + emulator.Paths)
	mean, resolution := emulator.PathBlock(j, 0), make([]float64, outputs)
	for k := range resolution {
		resolution[k], _ = sizes(mat.Col(nil, outputs+k, j), shares)
	}
	slopes := o.slopeRule(mean, theta, shares, resolution).at(mean, theta)
	var effects [emulator.Paths]float64
	for i, share := range shares {
		for b := range effects {
			effects[b] += share * floats.Dot(slopes.RawRowView(i), j.RawRowView(i)[(1+b)*outputs:][:outputs])
		}
	}
	return floats.Norm(effects[:], 2) / math.Sqrt(emulator.Paths)
}

func (u uncertainty) halfWidth() float64 {
	return emulator.StudentFactor(emulator.Paths)*u.spread + math.Abs(u.bias)
}

// noiseBias measures the bias that noise in j brings to the statistic, through f's
// curvature or by lengthening the tail.
func (o outerStage) noiseBias(j emulator.Function, fence *fence, nodes emulator.Probe, affordable int) uncertainty {
	const blocks = 4
	count := powerOfTwo(float64(min(max(affordable/(2*emulator.Paths), 128), 512)))
	theta := blas.Rows(nodes.Values, 0, count)
	y := emulator.Replicates(j, blas.Rows(nodes.Base, 0, count), theta)
	if y == nil {
		return uncertainty{}
	}
	mean := emulator.PathBlock(y, 0)
	values, biases := o.apply(mean, theta), make([]float64, blocks)
	for b := range emulator.Paths {
		noisy := o.applyShifted(values, mean, emulator.PathBlock(y, 1+b), theta, 1)
		for i, v := range noisy {
			if fence.beyond(v) || fence.beyond(values[i]) {
				noisy[i] = values[i]
			}
		}
		for k := range biases {
			from, to := k*count/blocks, (k+1)*count/blocks
			of := func(v []float64) float64 { return o.statistic.of(definedOnly(v[from:to], nodes.Weights[from:to])) }
			biases[k] += (of(noisy) - of(values)) / (emulator.Paths - 1)
		}
	}
	bias, scatter := moments.Spread(biases, nil)
	// The mean of the replicates has a bias too, which need not be a sixteenth of theirs.
	spread := math.Hypot(scatter/math.Sqrt(blocks-1), bias/4)
	if o.statistic != (Statistic{}) { // in a flat tail it falls only as the noise does
		return uncertainty{math.Hypot(spread, bias), bias}
	}
	if !(math.Abs(bias) > 1.5*spread) { // removing it would add as much error
		return uncertainty{spread: min(math.Abs(bias), spread)}
	}
	return uncertainty{spread, bias}
}
