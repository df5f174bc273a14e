package emulator

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A localError says how a part's error varies from place to place.
type localError struct {
	typical float64 // of the latent function, anywhere
	// fromPaths is set for a kernel, whose error paths follow the residuals nearby.
	fromPaths bool
	bands     []jumpBand
	gateReach float64 // the margin within which a gate's true edge may lie
}

// A jumpBand is the slab around a jump in which the true one may lie.
type jumpBand struct {
	crease
	reach, height float64
}

func (c *candidate) localError() localError {
	sizes := make([]float64, len(c.latentHeldOut))
	for i, r := range c.latentHeldOut {
		sizes[i] = math.Abs(r)
	}
	slices.Sort(sizes)
	// The median size of normal noise is two thirds of its standard deviation.
	return localError{typical: 1.5 * sizes[len(sizes)/2], fromPaths: c.design != nil, bands: c.bands}
}

// LocalError returns a rough size for each part's error at the given points.
func (e *Emulator) LocalError(base, values *mat.Dense) *mat.Dense {
	return e.byPart(part.localError, base, values)
}

func (p part) localError(base, values *mat.Dense) []float64 {
	if gate := p.gate; gate != nil {
		p.gate = nil
		sizes, inside := p.localError(base, values), p.at(base, values)
		for i, margin := range gate.Margins(base, values) {
			if math.Abs(margin) < p.local.gateReach {
				sizes[i] += math.Abs(inside[i]-gate.Closed[0]) / 3
			} else if margin < 0 {
				sizes[i] = 0
			}
		}
		return sizes
	}
	sizes := slices.Repeat([]float64{p.local.typical}, base.RawMatrix().Rows)
	x := p.chart.coordinates(base, values)
	if p.local.fromPaths {
		paths := p.paths.At(x)
		for i := range sizes {
			sizes[i] = math.Hypot(sizes[i], pathSize(paths.RawRowView(i)))
		}
	}
	if p.local.bands != nil {
		points := p.chart.frame.points(x)
		for i := range sizes {
			for _, band := range p.local.bands {
				if math.Abs(band.side(points.RawRowView(i))) < band.reach {
					sizes[i] += band.height / 3
				}
			}
		}
	}
	if p.link.kind == logarithm {
		floats.Mul(sizes, p.at(base, values))
	} else if p.carrier != nil {
		floats.Mul(sizes, p.carrier.at(base, values))
	}
	return sizes
}
