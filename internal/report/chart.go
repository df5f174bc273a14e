package report

import (
	"bytes"
	"fmt"
	"html"
	"image/color"
	"os"
	"path/filepath"
	"strings"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/nestquad/nestquad"
)

// A Chart is one panel. Values that an axis cannot show (NaN, infinities, and
// anything not positive on a log axis) are left out.
type Chart struct {
	Title  string
	X, Y   Axis
	Series []Series
	Bars   []Bar // horizontal, from the top down; they replace the Y axis
	Heat   *Heat // drawn under the series, on linear axes
}

// An Axis covers its data unless it has a Range.
type Axis struct {
	Label string
	Log   bool
	Zero  bool        // include 0
	Range *[2]float64 // optional
	Marks []float64   // where to draw reference lines
}

// A Series is a list of points. Those with a Name are in the legend.
type Series struct {
	Name      string
	Style     Style
	X, Y      []float64
	Low, High []float64 // optional: error bars where there are markers, and otherwise a band
}

// A Style says how a Series is drawn.
type Style int

// The styles.
const (
	Line Style = iota
	Points
	LinePoints
	Cloud // small translucent dots, thinned evenly to at most 2,000
	Guide // a grey dashed line that does not widen the axes
)

// A Bar runs from zero to Value.
type Bar struct {
	Label    string
	Value    float64
	Interval *nestquad.Interval // optional
	Muted    bool               // grey, as for a value that cannot be told from noise
}

// A Heat is a map of values on a regular grid.
type Heat struct {
	Label string      // of the colour bar
	X, Y  [2]float64  // the edges of the grid
	Z     [][]float64 // Z[row][column]; row 0 is the lowest
}

// Save draws one or more charts as the panels of an SVG or PNG file, by path's extension.
func Save(path string, charts ...Chart) error {
	if err := CheckPlotPath(path); err != nil {
		return err
	}
	if strings.EqualFold(filepath.Ext(path), ".svg") {
		return os.WriteFile(path, []byte(SVG(charts...)), 0o666)
	}
	tiles, width, height := arrange(charts)
	canvas := vgimg.PngCanvas{Canvas: vgimg.NewWith(vgimg.UseWH(width, height), vgimg.UseDPI(144))}
	drawPanels(draw.New(canvas), tiles, charts)
	var png bytes.Buffer
	if _, err := canvas.WriteTo(&png); err != nil {
		return err
	}
	return os.WriteFile(path, png.Bytes(), 0o666)
}

// SVG draws one or more charts as an <svg> element that is safe to put in a page.
func SVG(charts ...Chart) string {
	tiles, width, height := arrange(charts)
	canvas := vgsvg.New(width, height)
	drawPanels(draw.New(canvas), tiles, charts)
	var text strings.Builder
	_, _ = canvas.WriteTo(&text) // a Builder never fails
	_, element, _ := strings.Cut(text.String(), "<svg")
	// Arial and Helvetica have the widths of Liberation Sans, which few machines have.
	element = strings.ReplaceAll(element, `"font-family:Liberation Sans;`, `"font-family:Liberation Sans,Arial,Helvetica,sans-serif;`)
	// Without this a browser would shrink a heat map to its pixels' proportions, off its axes.
	element = strings.ReplaceAll(element, "<image ", `<image preserveAspectRatio="none" `)
	return fmt.Sprintf(`<svg role="img" aria-label="%s"%s`, html.EscapeString(label(charts[0].Title, titleLength)), element)
}

// arrange puts the panels in rows of at most three.
func arrange(charts []Chart) (tiles draw.Tiles, width, height vg.Length) {
	tiles = draw.Tiles{Cols: len(charts), PadTop: 10, PadBottom: 8, PadLeft: 8, PadRight: 16, PadX: 24, PadY: 18}
	if len(charts) > 3 {
		tiles.Cols = min(3, (len(charts)+1)/2)
	}
	tiles.Rows = (len(charts) + tiles.Cols - 1) / tiles.Cols
	width = 500
	if tiles.Cols > 1 {
		width = 400
	}
	for _, c := range charts {
		if len(c.Bars) > 0 {
			height = max(height, vg.Length(90+20*len(c.Bars)))
		} else {
			height = max(height, 330)
		}
	}
	return tiles, width * vg.Length(tiles.Cols), height * vg.Length(tiles.Rows)
}

func drawPanels(canvas draw.Canvas, tiles draw.Tiles, charts []Chart) {
	canvas.SetColor(color.White)
	canvas.Fill(canvas.Path())
	for i, c := range charts {
		c.draw(tiles.At(canvas, i%tiles.Cols, i/tiles.Cols))
	}
}
