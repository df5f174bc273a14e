package points

import (
	_ "embed"
	"fmt"
	"math/bits"
	"strconv"
	"strings"
	"sync"

	"gonum.org/v1/gonum/mat"
)

// MaxSobolDim is the largest dimension of a Sobol sequence.
const MaxSobolDim = 1111

// sobolBits limits a sequence to 2^sobolBits points.
const sobolBits = 40

// Sobol is a Sobol sequence under Owen's nested uniform scrambling. Each point
// is uniform, and each aligned block of 2^m points is a net.
type Sobol struct{ axes []sobolAxis }

type sobolAxis struct {
	directions *[sobolBits]uint64
	keys       [3]uint64
}

// NewSobol returns a scrambled Sobol sequence. It panics if dim passes MaxSobolDim.
func NewSobol(dim int, seed uint64) Sobol {
	if dim > MaxSobolDim {
		panic(fmt.Sprintf("points: a Sobol sequence has at most %d dimensions, not %d", MaxSobolDim, dim))
	}
	axes, table := make([]sobolAxis, dim), directionTable()
	for j := range axes {
		key := Split(seed, j)
		axes[j] = sobolAxis{table[j](), [3]uint64{key, mix(key) | 1, mix(key + 1)}}
	}
	return Sobol{axes}
}

// Dim implements Sequence.
func (s Sobol) Dim() int { return len(s.axes) }

// Fill implements Sequence. Points come in Gray-code order.
func (s Sobol) Fill(dst *mat.Dense, from int) {
	raw := dst.RawMatrix()
	const rowsInCache = 256
	for start := 0; start < raw.Rows; start += rowsInCache {
		for j := range s.axes {
			axis := &s.axes[j]
			var digits uint64
			for gray := uint64((from + start) ^ (from+start)>>1); gray != 0; gray &= gray - 1 {
				digits ^= axis.directions[bits.TrailingZeros64(gray)]
			}
			for i := start; i < min(start+rowsInCache, raw.Rows); i++ {
				raw.Data[i*raw.Stride+j] = toUnit(bits.Reverse64(axis.scramble(digits)))
				digits ^= axis.directions[bits.TrailingZeros64(uint64(from+i+1))]
			}
		}
	}
}

// scramble takes a point's binary digits with the leading one in bit 0. Sums
// and products carry only upwards, so each digit is flipped by a hash of those
// before it: Owen's scramble, in the manner of Laine and Karras (2011).
func (a *sobolAxis) scramble(x uint64) uint64 {
	x ^= x * 0xbf58476d1ce4e5ba
	x += a.keys[0]
	x *= a.keys[1]
	x ^= x * 0x94d049bb133111ee
	x += a.keys[2]
	x ^= x * 0xd6e8feb86659fd92
	x *= a.keys[2]>>7 | 1
	x ^= x * 0x9e3779b97f4a7c16
	return x
}

//go:embed joe-kuo.txt
var joeKuo string

// directionTable expands each axis's direction numbers on first use.
var directionTable = sync.OnceValue(func() (table []func() *[sobolBits]uint64) {
	for line := range strings.Lines(joeKuo) {
		if line[0] != '#' {
			table = append(table, sync.OnceValue(func() *[sobolBits]uint64 { return expandDirections(line) }))
		}
	}
	return table
})

// expandDirections applies Sobol's recurrence to a primitive polynomial and its
// initial numbers. The result is bit-reversed, as scramble wants it.
func expandDirections(line string) *[sobolBits]uint64 {
	var numbers []uint64
	for field := range strings.FieldsSeq(line) {
		n, err := strconv.ParseUint(field, 10, 64)
		if err != nil {
			panic(err)
		}
		numbers = append(numbers, n)
	}
	polynomial, initial := numbers[0], numbers[1:]
	degree := len(initial)
	var v [sobolBits]uint64
	for k := range v {
		switch {
		case degree == 0:
			v[k] = 1 << k
		case k < degree:
			v[k] = bits.Reverse64(initial[k] << (63 - k))
		default:
			v[k] = v[k-degree] << degree
			for i := 1; i <= degree; i++ {
				v[k] ^= (polynomial >> (degree - i) & 1) * v[k-i]
			}
		}
	}
	return &v
}
