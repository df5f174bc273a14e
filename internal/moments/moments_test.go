package moments

import (
	"fmt"
	"math"
	"slices"
	"testing"
)

func TestSpreadAtAnyScale(t *testing.T) {
	for _, scale := range []float64{1e-300, 1, 1e300} {
		mean, stdDev := Spread([]float64{scale, 5 * scale}, []float64{3, 1})
		if math.Abs(mean/scale-2) > 1e-15 || math.Abs(stdDev/scale-math.Sqrt(3)) > 1e-15 {
			t.Errorf("at %g: mean %g, standard deviation %g", scale, mean, stdDev)
		}
	}
}

func Example() {
	fmt.Println(Spread(slices.Repeat([]float64{0.1}, 3), []float64{0.3, 0.7, 0.9}))
	// Output: 0.1 0
}
