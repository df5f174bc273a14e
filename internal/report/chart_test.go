package report

import (
	"encoding/xml"
	"errors"
	"fmt"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/nestquad/nestquad"
)

func gallery(name string) []Chart {
	xs, costs := []float64{0, 10000, 20000, 30000, 40000}, []float64{64, 256, 1024, 4096, 16384}
	var cloud Series
	for i := range 5000 {
		radius, angle := math.Sqrt(-2*math.Log((float64(i)+0.5)/5000)), 2.4*float64(i)
		cloud.X, cloud.Y, cloud.Style = append(cloud.X, 0.1+0.05*radius*math.Cos(angle)), append(cloud.Y, 1800+700*radius*math.Sin(angle)), Cloud
	}
	heat := &Heat{Label: name, X: [2]float64{-5, 10}, Y: [2]float64{0, 15}}
	for i := range 40 {
		heat.Z = append(heat.Z, nil)
		for j := range 40 {
			heat.Z[i] = append(heat.Z[i], float64(10*i)+100*math.Sin(float64(j)/5))
		}
	}
	return []Chart{
		{Title: name, X: Axis{Label: "evaluations", Log: true}, Y: Axis{Label: name, Log: true}, Series: []Series{
			{Name: name, Style: LinePoints, X: costs, Y: []float64{1e-2, 1e-4, 1e-6, 2e-8, 0}},
			{Name: "nested Monte Carlo", Style: Points, X: costs, Y: []float64{0.3, 0.2, 0.1, 0.08, 0.05}, Low: []float64{0.1, 0.1, 0.03, 0.01, 0.01}, High: []float64{0.9, 0.4, 0.2, 0.2, 0.1}},
			{Style: Guide, X: []float64{64, 16384}, Y: []float64{0.3, 0.05}},
		}},
		{Title: "Bands", X: Axis{Label: "willingness to pay", Marks: []float64{25000}}, Y: Axis{Zero: true}, Series: []Series{
			{Name: "EVPI", X: xs, Y: []float64{5, 120, 365, 280, 230}, Low: []float64{1, 100, 330, 250, 190}, High: []float64{9, 140, 400, 310, 270}},
			{Name: "EVPPI", X: xs, Y: []float64{0, 50, 260, 180, 140}},
		}},
		{Title: "Bars", X: Axis{Label: "EVPPI"}, Bars: []Bar{{name, 328, &nestquad.Interval{310, 345}, false}, {"u_home_care", 103, nil, false}, {"cost", 8, &nestquad.Interval{0, 25}, true}}},
		{Title: "Cloud", X: Axis{Marks: []float64{0}}, Y: Axis{Marks: []float64{0}}, Series: []Series{cloud, {Name: "20,000 a QALY", Style: Guide, X: []float64{-9, 9}, Y: []float64{-18e4, 18e4}}}},
		{Title: "Heat", Heat: heat, Series: []Series{{Name: "runs", Style: Points, X: []float64{-5, 2, 8}, Y: []float64{3, 14, 7}}, {Name: "best", Style: Points, X: []float64{3}, Y: []float64{2}}}},
	}
}

// svgTexts checks that svg is well formed, and returns its pieces of text.
func svgTexts(t rapid.TB, svg string) []string {
	var texts []string
	decoder := xml.NewDecoder(strings.NewReader(svg))
	for decoder.InputOffset() < int64(len(svg)) {
		token, err := decoder.Token()
		if err != nil {
			t.Fatal(err)
		}
		if data, ok := token.(xml.CharData); ok {
			texts = append(texts, string(data))
		}
	}
	return texts
}

func TestUsersTextStaysText(t *testing.T) {
	const name = `</text><b x="1">$\a & 5%s`
	svg := SVG(gallery(name + "\x00")...)
	if n := len(slices.DeleteFunc(svgTexts(t, svg), func(text string) bool { return strings.TrimSpace(text) != name })); n != 5 || strings.Contains(svg, "<b ") {
		t.Errorf("the name appears as text %d times, not 5", n)
	}
}

func TestImagesFillTheirRectangles(t *testing.T) {
	if n := strings.Count(SVG(gallery("")[4]), `<image preserveAspectRatio="none"`); n != 2 {
		t.Errorf("%d images stretch; want the map and its colour bar", n)
	}
}

func TestSave(t *testing.T) {
	path := filepath.Join(t.TempDir(), "plot.PNG")
	if err := Save(path, gallery("nkq")...); err != nil {
		t.Fatal(err)
	}
	data, _ := os.ReadFile(path)
	if config, err := png.DecodeConfig(strings.NewReader(string(data))); err != nil || config.Width != 2400 {
		t.Errorf("got %+v, %v", config, err)
	}
	for _, bad := range []string{path + ".pdf", filepath.Join(path, "plot.svg")} {
		if err := Save(bad, Chart{}); !errors.Is(err, nestquad.ErrBadInput) {
			t.Errorf("%s: got %v", bad, err)
		}
	}
}

func TestAnyValuesCanBeDrawn(t *testing.T) {
	value := rapid.OneOf(rapid.Float64(), rapid.SampledFrom([]float64{0, 1, 1 + 0x1p-52, -1, math.NaN(), math.Inf(1)}))
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(0, 3).Draw(t, "n")
		list := func() []float64 { return rapid.SliceOfN(value, n, n).Draw(t, "values") }
		axis := func() Axis { return Axis{Log: rapid.Bool().Draw(t, "log"), Zero: rapid.Bool().Draw(t, "zero")} }
		lines := Chart{X: axis(), Y: axis(), Series: []Series{{Style: Style(rapid.IntRange(0, int(Guide)).Draw(t, "style")), X: list(), Y: list(), Low: list(), High: list()}}}
		bars := Chart{X: axis(), Bars: []Bar{{Value: value.Draw(t, "bar")}}}
		if svg := SVG(lines, bars); strings.Contains(svg, "NaN") || strings.Contains(svg, "Inf") || len(svgTexts(t, svg)) == 0 {
			t.Fatal(svg)
		}
	})
}

func TestTicks(t *testing.T) {
	for _, c := range []struct {
		log       bool
		low, high float64
		want      string
	}{
		{false, -0.21, 0.31, "−0.2 −0.1 0 0.1 0.2 0.3"}, {false, 0, 41000, "0 10,000 20,000 30,000 40,000"},
		{true, 40, 600, "50 100 200 500"}, {true, 3e-7, 0.02, "1e-6 1e-5 1e-4 1e-3 1e-2"},
	} {
		ticks := linearTicks(c.low, c.high)
		if c.log {
			ticks = logTicks(c.low, c.high)
		}
		var labels []string
		for _, tick := range ticks {
			labels = append(labels, tick.Label)
		}
		if got := strings.Join(labels, " "); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func ExampleSVG() {
	svg := SVG(Chart{
		Title: "Error against cost",
		X:     Axis{Label: "evaluations", Log: true}, Y: Axis{Label: "error", Log: true},
		Series: []Series{{Name: "nkq", Style: LinePoints, X: []float64{64, 256, 1024}, Y: []float64{1e-3, 2e-5, 4e-7}}},
	})
	fmt.Println(svg[:47])
	// Output: <svg role="img" aria-label="Error against cost"
}
