package systematic

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestIndicesAreDrawnAsOftenAsTheirChancesSay(t *testing.T) {
	const draws = 20000
	random, shares := rand.New(rand.NewPCG(1, 1)), make([]float64, 6)
	for range draws {
		chosen, _ := Draw([]float64{1, 1000, 0, 2, 30, 1}, 3, random)
		for _, i := range chosen {
			shares[i] += 1. / draws
		}
	}
	if want := []float64{0.25, 1, 0, 0.5, 1, 0.25}; !floats.EqualApprox(shares, want, 0.015) {
		t.Errorf("got %.3f, want %v", shares, want)
	}
}

func ExampleDraw() {
	fmt.Println(Draw([]float64{5, 0, 1}, 4, rand.New(rand.NewPCG(1, 1))))
	// Output: [0 2] [1 1]
}
