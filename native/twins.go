package native

import "math"

// These constants are repeated in loops.c.
const (
	chunk         = 256 // columns whose partial results stay in the first-level cache
	smallestExp   = -708
	largestExp    = 709
	smallestEntry = 1e-100
)

func productGo(shape Shape, p Pairs) {
	var sums [chunk]float64
	c := shape.Polynomial()
	for i := range p.Rows {
		for start := 0; start < p.Cols; start += chunk {
			out := p.Matrix[i*p.Stride+start:][:min(chunk, p.Cols-start)]
			sum := sums[:len(out)]
			for a, x := range p.X[i*p.Dim:][:p.Dim] {
				addAxis(a == 0, shape == Gaussian, &c, x, p.Y[a*p.YStride+start:][:len(out)], sum, out)
			}
			for j, s := range sum {
				v := out[j] * expInRange(s)
				if s < smallestExp || v < smallestEntry {
					v = 0
				}
				out[j] = v
			}
		}
	}
}

// addAxis folds one axis into the running exponent and polynomial factor.
func addAxis(first, gaussian bool, c *[4]float64, x float64, y, sum, factor []float64) {
	sum, factor = sum[:len(y)], factor[:len(y)]
	c1, c2, c3 := c[1], c[2], c[3]
	switch {
	case gaussian && first:
		for j, v := range y {
			sum[j], factor[j] = -(x-v)*(x-v), 1
		}
	case gaussian:
		for j, v := range y {
			sum[j] -= (x - v) * (x - v)
		}
	case first:
		for j, v := range y {
			r := math.Abs(x - v)
			sum[j], factor[j] = -r, 1+r*(c1+r*(c2+r*c3))
		}
	default:
		for j, v := range y {
			r := math.Abs(x - v)
			sum[j] -= r
			factor[j] *= 1 + r*(c1+r*(c2+r*c3))
		}
	}
}

func logSlopesGo(dst []float64, shape Shape, p Pairs) {
	c := shape.Polynomial()
	q := [3]float64{1 - c[1], c[1] - 2*c[2], c[2] - 3*c[3]} // p − p′
	for i := range p.Rows {
		weights := p.Matrix[i*p.Stride:][:p.Cols]
		for a, x := range p.X[i*p.Dim:][:p.Dim] {
			y, sum := p.Y[a*p.YStride:][:len(weights)], 0.0
			if shape == Gaussian {
				for j, v := range y {
					sum += 2 * weights[j] * (x - v) * (x - v)
				}
			} else {
				for j, v := range y {
					r := math.Abs(x - v)
					sum += weights[j] * r * (q[0] + r*(q[1]+r*(q[2]+r*c[3]))) / (1 + r*(c[1]+r*(c[2]+r*c[3])))
				}
			}
			dst[a] += sum
		}
	}
}

const expSteps = 256

// expTable[i] is 2^(i/expSteps).
var expTable = func() (table [expSteps]uint64) {
	for i := range table {
		table[i] = math.Float64bits(math.Exp2(float64(i) / expSteps))
	}
	return table
}()

func expGo(x []float64) {
	for i, v := range x {
		switch {
		case v < smallestExp:
			x[i] = 0
		case v > largestExp:
			x[i] = math.Inf(1)
		default:
			x[i] = expInRange(v)
		}
	}
}

// expInRange writes x as k·ln2/expSteps + r, and looks up 2^(k/expSteps): three
// times as fast as math.Exp. It is just short enough to be inlined.
func expInRange(x float64) float64 {
	const (
		roundingShift = 0x1.8p52
		stepHigh      = 0x1.62e42feep-1 / expSteps // short enough that k·stepHigh is exact
		stepLow       = math.Ln2/expSteps - stepHigh
	)
	k := x*(expSteps/math.Ln2) + roundingShift
	bits := math.Float64bits(k)
	k -= roundingShift
	r := x - k*stepHigh - k*stepLow
	return math.Float64frombits(expTable[bits%expSteps]+bits/expSteps<<52) * (1 + (r + r*r*(1./2+r*(1./6+r*(1./24)))))
}
