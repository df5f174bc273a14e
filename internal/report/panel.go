package report

import (
	"image/color"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// palette is Okabe and Ito's, which readers with any colour vision can tell apart.
var palette = []color.NRGBA{
	{0x00, 0x72, 0xb2, 0xff}, {0xd5, 0x5e, 0x00, 0xff}, {0x00, 0x9e, 0x73, 0xff}, {0xcc, 0x79, 0xa7, 0xff},
	{0xe6, 0x9f, 0x00, 0xff}, {0x56, 0xb4, 0xe9, 0xff}, {0x22, 0x22, 0x22, 0xff},
}

var (
	markers = []draw.GlyphDrawer{draw.CircleGlyph{}, draw.BoxGlyph{}, draw.PyramidGlyph{}, draw.RingGlyph{}, draw.CrossGlyph{}, draw.SquareGlyph{}}
	dashes  = []vg.Length{5, 3}
	guide   = draw.LineStyle{Color: grey, Width: 0.9, Dashes: dashes}
)

const cloudPoints = 2000

// A trace is a Series with its look. It has no line if that has no width, and no marker if that has no shape.
type trace struct {
	Series
	line   draw.LineStyle
	marker draw.GlyphStyle
	band   color.NRGBA
	halo   bool // a white edge, to stand out on a heat map
}

func (c Chart) traces() []trace {
	traces, index := make([]trace, len(c.Series)), -1
	for i, s := range c.Series {
		if s.Style != Guide {
			index++
		}
		k := max(index, 0)
		hue := palette[k%len(palette)]
		if c.Heat != nil { // blues and greens would vanish
			hue = palette[[]int{6, 1, 3, 4}[k%4]]
		}
		t := trace{Series: s, band: color.NRGBA{hue.R, hue.G, hue.B, 0x33}, halo: c.Heat != nil}
		switch s.Style {
		case Line, LinePoints:
			t.line = draw.LineStyle{Color: hue, Width: 1.6}
			if k >= len(palette) {
				t.line.Dashes = []vg.Length{1.6, 2}
			}
		case Guide:
			t.line = guide
		case Cloud:
			t.marker = draw.GlyphStyle{Color: color.NRGBA{hue.R, hue.G, hue.B, 0x66}, Radius: 1.4, Shape: draw.CircleGlyph{}}
			t.X, t.Y, t.Low, t.High = thin(s.X), thin(s.Y), nil, nil
		}
		if s.Style == Points || s.Style == LinePoints || len(s.X) == 1 {
			t.marker = draw.GlyphStyle{Color: hue, Radius: 3, Shape: markers[k%len(markers)]}
		}
		traces[i] = t
	}
	return traces
}

func thin(values []float64) []float64 {
	kept := make([]float64, min(len(values), cloudPoints))
	for i := range kept {
		kept[i] = values[i*len(values)/len(kept)]
	}
	return kept
}

// A painter is a plot.Plotter.
type painter func(draw.Canvas, *plot.Plot)

func (f painter) Plot(c draw.Canvas, p *plot.Plot) { f(c, p) }

func newPlot(paint painter) *plot.Plot {
	p := plot.New()
	p.BackgroundColor = nil
	p.Add(paint)
	return p
}

func (c Chart) draw(canvas draw.Canvas) {
	if c.Title != "" {
		style, title := textStyle(13), label(c.Title, titleLength)
		style.YAlign = text.YTop
		style.Font.Size *= min(1, canvas.Size().X/style.Width(title))
		canvas.FillText(style, vg.Point{X: canvas.Min.X, Y: canvas.Max.Y}, title)
		canvas.Max.Y -= 24
	}
	traces := c.traces()
	canvas.Max.Y -= drawLegend(canvas, traces)
	xs, ys := slices.Clone(c.X.Marks), slices.Clone(c.Y.Marks)
	for _, t := range traces {
		if t.Style != Guide {
			xs, ys = append(xs, t.X...), slices.Concat(ys, t.Y, t.Low, t.High)
		}
	}
	var names plot.ConstantTicks
	for i, bar := range c.Bars {
		names = append(names, plot.Tick{Value: -float64(i), Label: label(bar.Label, nameLength) + " "})
		if xs = append(xs, bar.Value); bar.Interval != nil {
			xs = append(xs, bar.Interval[:]...)
		}
		c.X.Zero, c.Y = true, Axis{Range: &[2]float64{-float64(i) - 0.6, 0.6}}
	}
	if c.Heat != nil {
		c.X.Range, c.Y.Range, c.X.Log, c.Y.Log = &c.Heat.X, &c.Heat.Y, false, false
		canvas.Max.X -= colorBarWidth
	}
	p := newPlot(func(area draw.Canvas, p *plot.Plot) {
		f := frame{area, p, c.X, c.Y}
		if c.Heat != nil {
			c.Heat.draw(area)
		} else {
			f.drawGrid(names == nil)
		}
		f.drawBars(c.Bars)
		f.drawMarks()
		for _, t := range traces {
			f.drawBand(t)
		}
		for _, t := range traces {
			f.drawTrace(t)
		}
	})
	c.X.apply(&p.X, xs)
	c.Y.apply(&p.Y, ys)
	if names != nil {
		p.Y.Tick.Marker, p.Y.Tick.Length = names, 0
	}
	p.Draw(canvas)
}

// drawLegend draws rows of keys at the top of canvas, where they hide no data, and returns their height.
func drawLegend(canvas draw.Canvas, traces []trace) (height vg.Length) {
	const rowHeight, keyWidth, gap = 15, 20, 14
	style := textStyle(10)
	style.YAlign = text.YCenter
	x := canvas.Min.X
	for _, t := range traces {
		if t.Name == "" {
			continue
		}
		name := label(t.Name, nameLength)
		width := keyWidth + 4 + style.Width(name)
		if height == 0 || x+width > canvas.Max.X {
			x, height = canvas.Min.X, height+rowHeight
		}
		y := canvas.Max.Y - height + 0.7*rowHeight
		if t.line.Width > 0 {
			canvas.StrokeLine2(t.line, x, y, x+keyWidth, y)
		}
		t.marker.Radius = 3
		canvas.DrawGlyphNoClip(t.marker, vg.Point{X: x + keyWidth/2, Y: y})
		canvas.FillText(style, vg.Point{X: x + keyWidth + 4, Y: y + 1}, name)
		x += width + gap
	}
	return height + 4
}

// A frame is the area of a panel that holds data.
type frame struct {
	draw.Canvas
	plot *plot.Plot
	x, y Axis
}

// at is where a point falls, if the axes can show it.
func (f frame) at(x, y float64) (vg.Point, bool) {
	if !f.x.shows(x) || !f.y.shows(y) {
		return vg.Point{}, false
	}
	return vg.Point{X: f.X(f.plot.X.Norm(x)), Y: f.Y(f.plot.Y.Norm(y))}, true
}

func (f frame) stroke(style draw.LineStyle, points ...vg.Point) {
	f.StrokeLines(style, f.ClipLinesXY(points)...)
}

func (f frame) segment(style draw.LineStyle, x0, y0, x1, y1 float64) {
	from, ok := f.at(x0, y0)
	if to, also := f.at(x1, y1); ok && also {
		f.stroke(style, from, to)
	}
}

func (f frame) rules(style draw.LineStyle, xs, ys []float64) {
	for _, x := range xs {
		f.segment(style, x, f.plot.Y.Min, x, f.plot.Y.Max)
	}
	for _, y := range ys {
		f.segment(style, f.plot.X.Min, y, f.plot.X.Max, y)
	}
}

func (f frame) drawMarks() { f.rules(guide, f.x.Marks, f.y.Marks) }

func (f frame) drawGrid(horizontalToo bool) {
	inside := func(axis plot.Axis) (values []float64) {
		for _, tick := range axis.Tick.Marker.Ticks(axis.Min, axis.Max) {
			if tick.Value > axis.Min {
				values = append(values, tick.Value)
			}
		}
		return values
	}
	var ys []float64
	if horizontalToo {
		ys = inside(f.plot.Y)
	}
	f.rules(draw.LineStyle{Color: gridColor, Width: 0.6}, inside(f.plot.X), ys)
}

// floor is low, or the bottom of a log axis that cannot show it.
func floor(axis Axis, scale plot.Axis, low float64) float64 {
	if axis.Log && low <= 0 {
		return scale.Min
	}
	return low
}

// whisker draws an interval with a cap at each end.
func (f frame) whisker(hue color.Color, from, to, halfCap vg.Point) {
	style := draw.LineStyle{Color: hue, Width: 1}
	f.stroke(style, from, to)
	f.stroke(style, from.Sub(halfCap), from.Add(halfCap))
	f.stroke(style, to.Sub(halfCap), to.Add(halfCap))
}

func (f frame) drawBars(bars []Bar) {
	for i, bar := range bars {
		y, fill := -float64(i), color.Color(palette[5])
		if bar.Muted {
			fill = color.Gray{Y: 0xc8}
		}
		from, _ := f.at(floor(f.x, f.plot.X, 0), y-0.35)
		if to, ok := f.at(bar.Value, y+0.35); ok {
			f.FillPolygon(fill, f.ClipPolygonXY([]vg.Point{from, {X: to.X, Y: from.Y}, to, {X: from.X, Y: to.Y}}))
		}
		if bar.Interval != nil {
			low, ok := f.at(floor(f.x, f.plot.X, bar.Interval[0]), y)
			if high, also := f.at(bar.Interval[1], y); ok && also {
				f.whisker(ink, low, high, vg.Point{Y: 3})
			}
		}
	}
}

// drawBand draws the intervals of t. A band breaks where one is missing.
func (f frame) drawBand(t trace) {
	var lows, highs []vg.Point
	fill := func() {
		slices.Reverse(highs)
		f.FillPolygon(t.band, f.ClipPolygonXY(append(lows, highs...)))
		lows, highs = nil, nil
	}
	for i := range t.Low {
		low, ok := f.at(t.X[i], floor(f.y, f.plot.Y, t.Low[i]))
		switch high, also := f.at(t.X[i], t.High[i]); {
		case !ok || !also:
			fill()
		case t.marker.Shape != nil:
			f.whisker(t.marker.Color, low, high, vg.Point{X: 3})
		default:
			lows, highs = append(lows, low), append(highs, high)
		}
	}
	fill()
}

func (f frame) drawTrace(t trace) {
	lines := [][]vg.Point{nil}
	for i, x := range t.X {
		if point, ok := f.at(x, t.Y[i]); ok {
			lines[len(lines)-1] = append(lines[len(lines)-1], point)
		} else {
			lines = append(lines, nil)
		}
	}
	if t.line.Width > 0 {
		for _, line := range lines {
			if t.halo {
				f.stroke(draw.LineStyle{Color: color.White, Width: t.line.Width + 1.6}, line...)
			}
			f.stroke(t.line, line...)
		}
	}
	if t.marker.Shape == nil {
		return
	}
	for _, point := range slices.Concat(lines...) {
		if t.halo {
			f.DrawGlyph(draw.GlyphStyle{Color: color.White, Radius: 1.4 * t.marker.Radius, Shape: draw.CircleGlyph{}}, point)
		}
		f.DrawGlyph(t.marker, point)
	}
}
