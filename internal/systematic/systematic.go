// Package systematic samples without replacement, with known inclusion chances.
package systematic

import "math/rand/v2"

// Draw picks about count different indices, or all that have weight. Index i is
// in with chance min(1, c·weights[i]), where c makes the chances sum to count.
// It returns the indices, in order, and their chances.
func Draw(weights []float64, count int, random *rand.Rand) (chosen []int, chances []float64) {
	c := 0.0
	// Each pass shares what is left of count among the indices that are not yet certain.
	for before := -1; ; {
		certain, rest := 0, 0.0
		for _, w := range weights {
			if c*w >= 1 {
				certain++
			} else {
				rest += w
			}
		}
		if certain <= before || certain >= count || rest == 0 {
			break
		}
		before, c = certain, float64(count-certain)/rest
	}
	position := random.Float64()
	for i, w := range weights {
		chance := min(1, c*w)
		if position += chance; position >= 1 {
			position--
			chosen, chances = append(chosen, i), append(chances, chance)
		}
	}
	return chosen, chances
}
