package native

import "math"

// CosSin takes angles from cos, in turns of 2π, and sets cos and sin to
// amplitudes times their cosines and sines. The error is below 5e-16 of the
// amplitude for an angle of any size, since whole turns come off exactly.
func CosSin(cos, sin, amplitudes []float64) {
	if n := len(cos); n > 0 {
		cosSin(cos, sin[:n], amplitudes[:n])
	}
}

const turnSteps = 512

// turnTable[i] is the cosine and sine of i/turnSteps of a turn.
var turnTable = func() (table [turnSteps][2]float64) {
	const quarter = turnSteps / 4
	for i := range quarter {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / turnSteps)
		for q := range 4 {
			table[i+q*quarter] = [2]float64{cos, sin}
			cos, sin = -sin, cos
		}
	}
	return table
}()

// cosSinGo looks up the nearest step of a turn, and rotates by what is left.
func cosSinGo(cos, sin, amplitudes []float64) {
	const roundingShift = 0x1.8p52
	sin, amplitudes = sin[:len(cos)], amplitudes[:len(cos)]
	for i, turns := range cos {
		if !(math.Abs(turns) < 1<<40) {
			_, turns = math.Modf(turns)
		}
		steps := turns * turnSteps
		shifted := steps + roundingShift
		r := (steps - (shifted - roundingShift)) * (2 * math.Pi / turnSteps)
		square, near := r*r, &turnTable[math.Float64bits(shifted)%turnSteps]
		drop, rise := square*(0.5-square*(1./24)), r-r*square*(1./6-square*(1./120))
		cos[i] = amplitudes[i] * (near[0] - (near[0]*drop + near[1]*rise))
		sin[i] = amplitudes[i] * (near[1] - (near[1]*drop - near[0]*rise))
	}
}
