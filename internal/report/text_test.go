package report

import (
	"fmt"
	"math"
	"os"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/nestquad/nestquad"
)

func TestEstimate(t *testing.T) {
	for _, c := range []struct {
		estimate, half float64
		want           string
	}{
		{3.07365141, 0.00062, "3.07365|3.07303 to 3.07428"},
		{269253.4, 1234, "269300|268000 to 270500"},
		{-0.001, 0.5, "0|-0.51 to 0.50"},
		{0.3, 0.125, "0.30|0.17 to 0.43"},
		{1.23456e-9, 2e-12, "1.2346e-09|1.2325e-09 to 1.2366e-09"},
		{1, 0, "1.00000000000000|0.99999999999998 to 1.00000000000002"},
		{1234567.891, math.NaN(), "1234570|none"},
	} {
		if value, span := Estimate(c.estimate, nestquad.Around(c.estimate, c.half)); value+"|"+span != c.want {
			t.Errorf("got %s|%s, want %s", value, span, c.want)
		}
	}
}

func TestRoundedIntervalHoldsTheOriginal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		scale := math.Pow10(rapid.IntRange(-200, 200).Draw(t, "scale"))
		estimate, half := scale*rapid.Float64Range(-1e3, 1e3).Draw(t, "estimate"), scale*rapid.Float64Range(1e-6, 1e3).Draw(t, "half")
		_, lowText, highText := round(estimate, nestquad.Around(estimate, half))
		low, _ := strconv.ParseFloat(lowText, 64)
		high, _ := strconv.ParseFloat(highText, 64)
		if slack := 1e-5 * half; low > estimate-half+slack || high < estimate+half-slack || high-low > 2.21*half {
			t.Fatalf("%v ± %v became %s to %s", estimate, half, lowText, highText)
		}
	})
}

func ExampleEstimate() {
	fmt.Println(Estimate(247.91234, &nestquad.Interval{247.4321, 248.3926}))
	// Output: 247.91 247.43 to 248.40
}

func ExampleTable() {
	_ = Table(os.Stdout, []string{"group", "value", "note"}, [][]string{{"θ1, θ2", "247.9", "best"}, {"費用\n", "-3", ""}})
	// Output:
	// group   value  note
	// θ1, θ2  247.9  best
	// 費用       -3
}
