package emulator

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/nestquad/nestquad/native"
)

// A link turns a smooth latent function h into the output. It takes away the
// roughness that models most often have: a positive output that spans orders of
// magnitude, and a payoff cut off at a floor or a cap.
type link struct {
	kind   linkKind
	lo, hi float64 // bounds on h
	factor float64 // of exp(h)
	level  float64 // for a logarithm, that of the outputs' mean size
	usual  float64 // for a logarithm, the standard error that it has among the points
}

type linkKind int

const (
	identity linkKind = iota
	logarithm
	clamped // the values at the bounds say only that h is beyond them
	bounded // the identity, held to the range of a positive output or a probability
)

func (k linkKind) String() string {
	return [...]string{"", " of the logarithm", ", with a floor or cap", ", held to the output's range"}[k]
}

// links returns the links that suit the values y, the identity first.
func links(y []float64, bound bool) []link {
	found := []link{{kind: identity}}
	sorted := slices.Sorted(slices.Values(y))
	n, least, most := len(y), sorted[0], sorted[len(y)-1]
	if least == most {
		return found
	}
	if bound && least*most >= 0 {
		found[0] = link{kind: bounded, lo: math.Inf(-1), hi: most}
		if least >= 0 {
			found[0].lo = least
		}
		if most > 1 {
			found[0].hi = math.Inf(1)
		}
	}
	// An output that underflows to zero is still a positive one.
	zeros, _ := slices.BinarySearch(sorted, smallestPositive)
	if sign := math.Copysign(1, least+most); most < 0 || least > 0 || least == 0 && zeros < n/2 && sorted[zeros] < 1e-100 {
		// Beyond the data, a fitted logarithm may rise as far again as it has from the median, and fall thrice as far.
		top, middle, bottom := math.Log(max(most, -least)), math.Log(math.Abs(sorted[n/2])), math.Log(max(least, -most))
		found = append(found, link{
			kind: logarithm, lo: bottom - 3*(middle-bottom) - 5, hi: top + min(top-middle, 12) + 1,
			factor: sign, level: math.Log(math.Abs(floats.Sum(y)) / float64(n)),
		})
	}
	cut := link{kind: clamped, lo: math.Inf(-1), hi: math.Inf(1)}
	if sorted[min(2, n-1)] == least {
		cut.lo = least
	}
	if sorted[max(0, n-3)] == most {
		cut.hi = most
	}
	if len(slices.Compact(sorted)) >= 16 && (cut.lo == least || cut.hi == most) {
		found = append(found, cut)
	}
	return found
}

const smallestPositive = 1e-290

// latent returns the h that gives y, or false if y only bounds it.
func (l link) latent(y float64) (float64, bool) {
	switch l.kind {
	case logarithm:
		return math.Log(math.Abs(y)), math.Abs(y) >= smallestPositive
	case clamped:
		return y, l.lo < y && y < l.hi
	}
	return y, true
}

// tamed lowers a fitted logarithm that is high but in doubt. exp would turn its
// error into a spike that outweighs the rest, where too low a value costs little.
// Beyond the points, a fit errs by about five times what its paths show.
func (l link) tamed(h, stdErr float64) float64 {
	doubt := max(0, stdErr-l.usual)
	return min(h, max(l.level, h-25*doubt*doubt))
}

// apply overwrites h with the outputs.
func (l link) apply(h []float64) {
	if l.kind == identity {
		return
	}
	for i, v := range h {
		h[i] = min(max(v, l.lo), l.hi)
	}
	if l.kind == logarithm {
		native.Exp(h)
		floats.Scale(l.factor, h)
	}
}

// applyToPaths overwrites h, and the draws of its error that follow it, with the
// output and the draws of the output's error.
func (l link) applyToPaths(row []float64) {
	h := row[0]
	l.apply(row[:1])
	switch l.kind {
	case logarithm:
		for b, shift := range row[1:] { // no draw, nor its mirror image, may reach zero
			row[1+b] = row[0] * shift / math.Sqrt(1+1.5*shift*shift)
		}
	case clamped, bounded:
		for b, shift := range row[1:] {
			row[1+b] = (min(max(h+shift, l.lo), l.hi) - min(max(h-shift, l.lo), l.hi)) / 2
		}
	}
}
