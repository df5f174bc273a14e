package genz

import (
	"fmt"
	"math"
)

// Each family's integral agrees with the midpoint rule.
func Example() {
	const n = 1000
	agree := 0
	for _, family := range Families {
		g, exact := family.Draw(2, 1)
		sum := 0.0
		for i := range n * n {
			sum += g([]float64{(float64(i/n) + 0.5) / n, (float64(i%n) + 0.5) / n}) / (n * n)
		}
		if math.Abs(sum/exact-1) < 0.01 {
			agree++
		}
	}
	fmt.Println(agree, "of", len(Families))
	// Output: 6 of 6
}
