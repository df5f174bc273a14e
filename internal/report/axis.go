package report

import (
	"fmt"
	"image/color"
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg/draw"
)

var (
	ink       = color.Gray{Y: 0x22}
	grey      = color.Gray{Y: 0x77}
	gridColor = color.Gray{Y: 0xe6}
)

func textStyle(size font.Length) text.Style {
	return text.Style{Color: ink, Font: font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}, Handler: plot.DefaultTextHandler}
}

// The most characters that fit in a panel.
const (
	titleLength = 80
	nameLength  = 44
)

// label makes a user's text one line of at most limit characters.
func label(text string, limit int) string {
	if runes := []rune(Plain(text)); len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return Plain(text)
}

func (a Axis) shows(v float64) bool { return math.Abs(v) < 1e300 && (!a.Log || v > 1e-300) }

// span is the range that covers values, with a margin.
func (a Axis) span(values []float64) (low, high float64) {
	if r := a.Range; r != nil && a.shows(r[0]) && a.shows(r[1]) && r[0] < r[1] {
		return r[0], r[1]
	}
	low, high = math.Inf(1), math.Inf(-1)
	if a.Zero && !a.Log {
		low, high = 0, 0
	}
	for _, v := range values {
		if !a.shows(v) {
			continue
		}
		if a.Log {
			v = math.Log(v)
		}
		low, high = min(low, v), max(high, v)
	}
	if low > high {
		low, high = 0, 1
	}
	margin := 0.04 * (high - low)
	if a.Log {
		margin = min(margin, 2)
		if margin < 1e-12 {
			margin = 1
		}
		return math.Exp(low - margin), math.Exp(high + margin)
	}
	if margin < 1e-14*math.Abs(low) || margin < 1e-300 {
		margin = max(0.1*math.Abs(low), 1e-300)
		if low == 0 {
			margin = 1
		}
	}
	if a.Zero && low == 0 {
		return 0, high + margin
	}
	return low - margin, high + margin
}

func (a Axis) apply(axis *plot.Axis, values []float64) {
	axis.Min, axis.Max = a.span(values)
	axis.Tick.Marker = plot.TickerFunc(linearTicks)
	if a.Log {
		axis.Scale, axis.Tick.Marker = plot.LogScale{}, plot.TickerFunc(logTicks)
	}
	axis.Label.Text, axis.Label.Padding, axis.Padding = label(a.Label, titleLength), 6, 0
	axis.Label.TextStyle.Font, axis.Label.TextStyle.Color = textStyle(11).Font, ink
	axis.Tick.Label.Font, axis.Tick.Label.Color = textStyle(10).Font, ink
	axis.LineStyle = draw.LineStyle{Color: grey, Width: 0.7}
	axis.Tick.LineStyle, axis.Tick.Length = axis.LineStyle, 4
}

// linearTicks are three to seven multiples of 1, 2 or 5 times a power of ten.
func linearTicks(low, high float64) []plot.Tick {
	const most = 7
	place := magnitude((high - low) / most)
	step := math.Pow10(place)
	for _, multiple := range []float64{2, 5, 10} {
		if step*most < high-low {
			step = multiple * math.Pow10(place)
		}
	}
	var ticks []plot.Tick
	for k := range most + 1 {
		if v := (math.Ceil(low/step-1e-9) + float64(k)) * step; v <= high+1e-9*step {
			ticks = append(ticks, plot.Tick{Value: min(max(v, low), high), Label: tickLabel(v, magnitude(v)-place+1)})
		}
	}
	return ticks
}

// logTicks are powers of ten, with 2 and 5 times them over a short range.
func logTicks(low, high float64) []plot.Tick {
	decades := math.Log10(high) - math.Log10(low)
	if decades < 1 {
		return linearTicks(low, high)
	}
	multiples, every := []float64{1}, int(decades/9)+1
	if decades < 2.5 {
		multiples = []float64{1, 2, 5}
	}
	var ticks []plot.Tick
	for power := magnitude(low); power <= magnitude(high); power++ {
		for _, multiple := range multiples {
			if v := multiple * math.Pow10(power); v >= low && v <= high && power%every == 0 {
				tick := plot.Tick{Value: v, Label: tickLabel(v, 1)}
				if low <= 1e-5 || high >= 1e7 {
					tick.Label = fmt.Sprintf("%ge%d", multiple, power)
				}
				ticks = append(ticks, tick)
			}
		}
	}
	return ticks
}

func tickLabel(v float64, digits int) string {
	text := Significant(v, min(max(digits, 1), 15))
	switch rounded, _ := strconv.ParseFloat(text, 64); {
	case rounded == 0:
		return "0"
	case math.Abs(rounded) >= 1e8:
		return strconv.FormatFloat(rounded, 'e', -1, 64)
	case math.Abs(rounded) >= 1000:
		text = humanize.Commaf(rounded)
	}
	if digits, negative := strings.CutPrefix(text, "-"); negative {
		return "−" + digits
	}
	return text
}
