package native

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestCosSinAndItsTwinMatchTheLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	turns := []float64{0, 0.125, 0.25, -0.25, 0.375, 0.5, -0.5, 1e300, -0x1p51 + 0.25}
	for range 3000 {
		turns = append(turns, random.NormFloat64()*math.Pow(10, float64(random.IntN(18)-3)))
	}
	for name, loop := range map[string]func(cos, sin, amplitudes []float64){"CosSin": CosSin, "twin": cosSinGo} {
		cos, sin := slices.Clone(turns), make([]float64, len(turns))
		loop(cos, sin, slices.Repeat([]float64{2}, len(turns)))
		for i, v := range turns {
			wantSin, wantCos := math.Sincos(2 * math.Pi * (v - math.Round(v)))
			if !(max(math.Abs(cos[i]/2-wantCos), math.Abs(sin[i]/2-wantSin)) < 8e-16) {
				t.Fatalf("%s of %v turns: %v and %v, want twice %v and %v", name, v, cos[i], sin[i], wantCos, wantSin)
			}
		}
	}
}

func BenchmarkCosSin(b *testing.B) {
	cos, sin, amplitudes := make([]float64, 1024), make([]float64, 1024), slices.Repeat([]float64{3}, 1024)
	for b.Loop() {
		CosSin(cos, sin, amplitudes)
	}
}
