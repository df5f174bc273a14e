// Package report presents results: numbers rounded to the digits that their
// intervals support, aligned tables, and charts.
package report

import (
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/width"

	"github.com/nestquad/nestquad"
)

// Significant writes v to the given number of significant digits, with an
// exponent only if it is very large or very small.
func Significant(v float64, digits int) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'e', digits-1, 64), 64)
	if size := math.Abs(rounded); size >= 1e-4 && size < 1e12 {
		return strconv.FormatFloat(rounded, 'f', -1, 64)
	}
	return strconv.FormatFloat(rounded, 'g', -1, 64)
}

// round writes an estimate and the ends of its interval down to the second
// digit of the half-width. The ends are rounded outwards. Without an interval,
// the estimate gets six digits and the ends are empty.
func round(estimate float64, interval *nestquad.Interval) (value, low, high string) {
	const plainDigits = 6
	if interval == nil {
		return Significant(estimate, plainDigits), "", ""
	}
	half, size := interval.HalfWidth(), max(math.Abs(estimate), math.Abs(interval[0]), math.Abs(interval[1]))
	if !(half > 1e-300) || math.IsInf(half, 0) || math.IsNaN(estimate) {
		return Significant(estimate, plainDigits), Significant(interval[0], plainDigits), Significant(interval[1], plainDigits)
	}
	const mostDigits = 15 // that a float64 always holds
	place := max(magnitude(half)-1, magnitude(size)-mostDigits+1)
	unit := math.Pow10(place)
	write := func(v float64, whole func(float64) float64) string {
		units := v / unit
		if nearest := math.Round(units); math.Abs(units-nearest) <= 0x1p-51*math.Abs(units) { // the division's own error
			units = nearest
		}
		if v = whole(units) * unit; v == 0 {
			return "0"
		}
		if size >= 1e-4 && size < 1e12 {
			return strconv.FormatFloat(v, 'f', max(0, -place), 64)
		}
		return strconv.FormatFloat(v, 'e', max(0, magnitude(v)-place), 64)
	}
	return write(estimate, math.Round), write(interval[0], math.Floor), write(interval[1], math.Ceil)
}

// magnitude is the power of ten of v's leading digit.
func magnitude(v float64) int {
	_, exponent, _ := strings.Cut(strconv.FormatFloat(v, 'e', 14, 64), "e")
	power, _ := strconv.Atoi(exponent)
	return power
}

// Estimate is round with the interval as one phrase: "1.2 to 3.4", or "none".
func Estimate(estimate float64, interval *nestquad.Interval) (value, span string) {
	value, low, high := round(estimate, interval)
	if interval == nil {
		return value, "none"
	}
	return value, low + " to " + high
}

// Plain replaces control characters, which a terminal would obey, with spaces.
func Plain(text string) string {
	return strings.Map(func(c rune) rune {
		if unicode.IsControl(c) || unicode.Is(unicode.Bidi_Control, c) {
			return ' '
		}
		return c
	}, text)
}

var numeric = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([-+]?[\d.,]+(e[-+]\d+)?%?|-|)$`) })

// Table writes aligned columns under a header, which may be nil. Under a
// header, columns of numbers are aligned to the right.
func Table(w io.Writer, header []string, rows [][]string) error {
	var widths []int
	var words []bool
	for i, row := range slices.Concat([][]string{header}, rows) {
		for j, cell := range row {
			if j == len(widths) {
				widths, words = append(widths, 0), append(words, header == nil)
			}
			widths[j] = max(widths[j], displayWidth(Plain(cell)))
			words[j] = words[j] || i > 0 && !numeric().MatchString(cell)
		}
	}
	if header != nil {
		rows = slices.Concat([][]string{header}, rows)
	}
	var text strings.Builder
	for _, row := range rows {
		cells := make([]string, len(row))
		for j, cell := range row {
			cell = Plain(cell)
			padding := strings.Repeat(" ", widths[j]-displayWidth(cell))
			if cells[j] = padding + cell; words[j] {
				cells[j] = cell + padding
			}
		}
		text.WriteString(strings.TrimRight(strings.Join(cells, "  "), " ") + "\n")
	}
	_, err := io.WriteString(w, text.String())
	return err
}

func displayWidth(text string) (cells int) {
	for _, c := range text {
		switch kind := width.LookupRune(c).Kind(); {
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			cells += 2
		case !unicode.Is(unicode.Mn, c):
			cells++
		}
	}
	return cells
}
