package points

import "gonum.org/v1/gonum/mat"

// IID is a Sequence of independent uniform points.
type IID struct {
	dim int
	key uint64
}

// NewIID returns independent uniform points in dim dimensions.
func NewIID(dim int, seed uint64) IID { return IID{dim, Split(seed)} }

// Dim implements Sequence.
func (s IID) Dim() int { return s.dim }

// Fill implements Sequence.
func (s IID) Fill(dst *mat.Dense, from int) {
	state := s.key + uint64(from*s.dim)*golden
	for i := range dst.RawMatrix().Rows {
		row := dst.RawRowView(i)
		for j := range s.dim {
			row[j] = toUnit(mix(state))
			state += golden
		}
	}
}
