package report

import (
	"image"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const colorBarWidth = 68

// ramp runs from light to dark, so that it reads without colour.
var ramp = [][3]float64{{252, 250, 222}, {190, 228, 186}, {96, 188, 192}, {40, 122, 182}, {28, 48, 118}}

// shade is the colour at t, from 0 to 1.
func shade(t float64) color.Color {
	t = min(max(t, 0), 1) * float64(len(ramp)-1)
	i := min(int(t), len(ramp)-2)
	mix := func(channel int) uint8 {
		return uint8(ramp[i][channel] + (t-float64(i))*(ramp[i+1][channel]-ramp[i][channel]))
	}
	return color.NRGBA{mix(0), mix(1), mix(2), 0xff}
}

// draw fills area with the map, and puts the colour bar to its right.
func (h *Heat) draw(area draw.Canvas) {
	var linear Axis
	values := slices.DeleteFunc(slices.Concat(h.Z...), func(v float64) bool { return !linear.shows(v) })
	if len(values) == 0 {
		return
	}
	low, high := Axis{Range: &[2]float64{slices.Min(values), slices.Max(values)}}.span(values)
	paint(area, area.Rectangle, len(h.Z[0]), len(h.Z), func(column, row int) color.Color {
		if v := h.Z[row][column]; linear.shows(v) {
			return shade((v - low) / (high - low))
		}
		return color.White
	})

	const shades = 128
	bar := vg.Rectangle{Min: vg.Point{X: area.Max.X + 12, Y: area.Min.Y}, Max: vg.Point{X: area.Max.X + 22, Y: area.Max.Y}}
	paint(area, bar, 1, shades, func(_, row int) color.Color { return shade((float64(row) + 0.5) / shades) })
	style, widest := textStyle(10), vg.Length(0)
	style.YAlign = text.YCenter
	for _, tick := range linearTicks(low, high) {
		area.FillText(style, vg.Point{X: bar.Max.X + 4, Y: area.Y((tick.Value - low) / (high - low))}, tick.Label)
		widest = max(widest, style.Width(tick.Label))
	}
	style.Rotation, style.XAlign = math.Pi/2, text.XCenter
	area.FillText(style, vg.Point{X: bar.Max.X + widest + 13, Y: area.Center().Y}, label(h.Label, nameLength))
}

// paint fills a rectangle with a grid of colours, as one image. Row 0 is the lowest.
func paint(canvas draw.Canvas, where vg.Rectangle, columns, rows int, at func(column, row int) color.Color) {
	const sharp = 256 // pixels across; viewers blur a smaller image as they enlarge it
	across, down := max(1, sharp/columns), max(1, sharp/rows)
	img := image.NewNRGBA(image.Rect(0, 0, columns*across, rows*down))
	for y := range img.Rect.Dy() {
		for x := range img.Rect.Dx() {
			img.Set(x, y, at(x/across, rows-1-y/down))
		}
	}
	canvas.DrawImage(where, img)
}
