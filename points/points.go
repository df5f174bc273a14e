// Package points generates reproducible point sets in the open unit cube.
//
// Point i of a sequence depends only on the seed and on i, so a longer run
// extends a shorter one and blocks can be made in any order.
package points

import "gonum.org/v1/gonum/mat"

// A Sequence is an endless list of points in (0,1)^Dim. It is safe for
// concurrent use.
type Sequence interface {
	Dim() int
	// Fill writes points from, from+1, … to the rows of dst.
	Fill(dst *mat.Dense, from int)
}

// Take returns n points of s, starting with point from.
func Take(s Sequence, from, n int) *mat.Dense {
	dst := mat.NewDense(n, s.Dim(), nil)
	s.Fill(dst, from)
	return dst
}

// Split derives from seed an independent seed for each list of labels.
func Split(seed uint64, labels ...int) uint64 {
	seed = mix(seed)
	for _, label := range labels {
		// Seed and label enter differently, or swapping them would give the same result.
		seed = mix(seed + 0xd1342543de82ef95*uint64(2*label+1))
	}
	return seed
}

// golden is 2^64 divided by the golden ratio, SplitMix64's increment.
const golden = 0x9e3779b97f4a7c15

// mix is SplitMix64's output function (Steele, Lea and Flood 2014).
func mix(x uint64) uint64 {
	x += golden
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// toUnit maps 64 bits to the centre of one of 2^52 cells, so never to 0 or 1.
func toUnit(x uint64) float64 { return (float64(int64(x>>12)) + 0.5) * 0x1p-52 }
