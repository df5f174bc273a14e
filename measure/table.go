package measure

import (
	"math"
	"sync"
)

// A scoreTable interpolates a costly smooth function of a normal score by
// Chebyshev series on panels, each built when first needed. A panel whose
// series has not converged defers to the function.
type scoreTable struct {
	f      func(z float64) float64
	panels [2 * tableReach / panelWidth]struct {
		once      sync.Once
		series    [panelTerms]float64
		converged bool
	}
}

const (
	tableReach = 8
	panelWidth = 0.25
	panelTerms = 12
)

func (t *scoreTable) at(z float64) float64 {
	position := (z + tableReach) / panelWidth
	if !(position >= 0 && position < float64(len(t.panels))) {
		return t.f(z)
	}
	index := int(position)
	panel := &t.panels[index]
	panel.once.Do(func() {
		for i := range panelTerms {
			angle := math.Pi * (float64(i) + 0.5) / panelTerms
			value := t.f((float64(index)+0.5+math.Cos(angle)/2)*panelWidth - tableReach)
			for k := range panel.series {
				panel.series[k] += value * math.Cos(float64(k)*angle) * 2 / panelTerms
			}
		}
		panel.converged = math.Abs(panel.series[panelTerms-1])+math.Abs(panel.series[panelTerms-2]) < 1e-11*(1+math.Abs(panel.series[0]))
	})
	if !panel.converged {
		return t.f(z)
	}
	// Clenshaw's recurrence.
	x := 2*(position-float64(index)) - 1
	var b1, b2 float64
	for k := panelTerms - 1; k > 0; k-- {
		b1, b2 = 2*x*b1-b2+panel.series[k], b1
	}
	return x*b1 - b2 + panel.series[0]/2
}
