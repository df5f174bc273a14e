package kernels

import "math"

// Chain returns one axis of a Matérn kernel as a Gauss–Markov process, in the
// form of a solve.Chain. It returns nil for the Gaussian family, which has none.
//
// In scaled time, the states obey s_i′ = −s_i + s_(i+1), with white noise in
// place of the one after the last, and the kernel is the covariance of s_0.
func (k Product) Chain(axis int) func(gap float64) (a, q [4][4]float64) {
	if k.Family == Gaussian {
		return nil
	}
	last, rate := int(k.Family), k.Family.rate(k.Lengthscales[axis])
	factorial := [...]float64{1, 1, 2, 6, 24, 120, 720}
	// moment(m, n)·P(m+n+1, 2t) is ∫₀ᵗ s^m/m! · s^n/n! · exp(−2s) ds.
	moment := func(m, n int) float64 { return factorial[m+n] / (factorial[m] * factorial[n] * float64(int(2)<<(m+n))) }
	var stationary [4][4]float64
	for i := range last + 1 {
		for j := range last + 1 {
			stationary[i][j] = moment(last-i, last-j) / moment(last, last)
		}
	}
	return func(gap float64) (a, q [4][4]float64) {
		t := rate * gap
		if !(t < 350) {
			return a, stationary
		}
		tails, term := poissonTails(2*t), math.Exp(-t)
		for lag := range last + 1 {
			for i := range last + 1 - lag {
				a[i][i+lag] = term
			}
			term *= t / float64(lag+1)
		}
		for i := range last + 1 {
			for j := range last + 1 {
				q[i][j] = stationary[i][j] * tails[2*last-i-j]
			}
		}
		return a, q
	}
}

// poissonTails returns the chance that a Poisson count of the given mean passes
// 0, 1, … 6, which is the regularised incomplete gamma function P(m+1, mean).
func poissonTails(mean float64) (tails [7]float64) {
	var chances [len(tails) + 1]float64
	chances[0] = math.Exp(-mean)
	below := 0.0
	for m := range tails {
		below += chances[m]
		chances[m+1] = chances[m] * mean / float64(m+1)
	}
	tail := 1 - below
	if tail < 0.25 { // that cancelled: sum the tail itself
		tail = 0
		for m, term := len(tails), chances[len(tails)]; term > 0x1p-54*tail; m++ {
			tail += term
			term *= mean / float64(m+1)
		}
	}
	for m := len(tails) - 1; m >= 0; m-- {
		tails[m] = tail
		tail += chances[m]
	}
	return tails
}
