package voi

import (
	"math"

	"github.com/nestquad/nestquad/internal/emulator"
)

// moments accumulate independent values for an interval of their mean.
type moments struct {
	count, mean           float64
	second, third, fourth float64 // sums of powers about the mean
}

// add uses Pébay's (2008) updates.
func (m *moments) add(v float64) {
	m.count++
	step := (v - m.mean) / m.count
	square := step * step * m.count * (m.count - 1)
	m.mean += step
	m.fourth += step * (square*step*(m.count*m.count-3*m.count+3) + 6*step*m.second - 4*m.third)
	m.third += square*step*(m.count-2) - 3*step*m.second
	m.second += square
}

// halfWidth takes Satterthwaite's degrees of freedom, which are few when a few values dominate.
func (m moments) halfWidth() float64 {
	freedom := m.count - 1
	if excess := m.fourth - m.second*m.second/m.count; excess > 0 {
		freedom = min(freedom, 2*m.second*m.second/excess)
	}
	return emulator.StudentFactor(freedom) * math.Sqrt(m.second/(m.count-1)/m.count)
}

// skewShift is how far a long tail moves the limit on its side: the first term of
// the Cornish–Fisher expansion of the t statistic, (2z² + 1)·μ₃/(6σ²n).
func (m moments) skewShift() float64 {
	const z = 1.96
	if m.second == 0 {
		return 0
	}
	return (2*z*z + 1) * m.third / (6 * m.second * m.count)
}
