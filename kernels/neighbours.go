package kernels

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"sync/atomic"

	"github.com/james-bowman/sparse"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/blas"
)

// ErrTooDense reports a sparse Gram matrix with more entries than were allowed.
var ErrTooDense = errors.New("the sparse Gram matrix has too many entries")

// SparseGram returns the whole Gram matrix at the rows of x, without its zeros.
// It fails with ErrTooDense, before it allocates them, if there are more than most entries.
func (k Wendland) SparseGram(ctx context.Context, x *mat.Dense, most int) (*sparse.CSR, error) {
	n := x.RawMatrix().Rows
	rows := make([]int, n)
	for i := range rows {
		rows[i] = i
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var leaves []*box
	root := k.newBox(x, rows, &leaves)
	// eachRow hands use every row's values against the points that may be near it.
	eachRow := func(use func(i int, columns []int, values []float64)) error {
		return blas.Try(ctx, len(leaves), func(l int) error {
			leaf := leaves[l]
			columns := root.near(nil, leaf, k.Supports)
			block := blas.Borrow(len(leaf.rows), len(columns))
			defer blas.Return(block)
			k.Sections(blas.Pick(x, columns))(block, blas.Pick(x, leaf.rows), 0)
			for j, i := range leaf.rows {
				use(i, columns, block.RawRowView(j))
			}
			return nil
		})
	}
	starts := make([]int, n+1)
	var total atomic.Int64
	err := eachRow(func(i int, _ []int, values []float64) {
		starts[i+1] = floats.Count(func(v float64) bool { return v != 0 }, values)
		if total.Add(int64(starts[i+1])) > int64(most) {
			stop(ErrTooDense)
		}
	})
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		return nil, err
	}
	for i := range n {
		starts[i+1] += starts[i]
	}
	indices, entries := make([]int, starts[n]), make([]float64, starts[n])
	err = eachRow(func(i int, columns []int, values []float64) {
		at := starts[i]
		for j, v := range values {
			if v != 0 {
				indices[at], entries[at] = columns[j], v
				at++
			}
		}
	})
	return sparse.NewCSR(n, n, starts, indices, entries), err
}

// A box is a node of a k-d tree: some rows, and the bounds of their points.
// Searching for a leaf at a time lets the kernel be evaluated in blocks.
type box struct {
	rows     []int
	lo, hi   []float64
	children []*box
}

const leafRows = 32

// newBox builds the tree of rows, which it reorders, and lists its leaves.
func (k Wendland) newBox(x *mat.Dense, rows []int, leaves *[]*box) *box {
	b := &box{rows: rows, lo: mat.Row(nil, rows[0], x), hi: mat.Row(nil, rows[0], x)}
	for _, i := range rows {
		for a, v := range x.RawRowView(i) {
			b.lo[a], b.hi[a] = min(b.lo[a], v), max(b.hi[a], v)
		}
	}
	if len(rows) <= leafRows {
		*leaves = append(*leaves, b)
		return b
	}
	widths := floats.SubTo(make([]float64, len(b.lo)), b.hi, b.lo)
	floats.Div(widths, k.Supports)
	raw, axis := x.RawMatrix(), floats.MaxIdx(widths)
	slices.SortFunc(rows, func(i, j int) int { return cmp.Compare(raw.Data[i*raw.Stride+axis], raw.Data[j*raw.Stride+axis]) })
	b.children = []*box{k.newBox(x, rows[:len(rows)/2], leaves), k.newBox(x, rows[len(rows)/2:], leaves)}
	return b
}

// near appends the rows of b's leaves that come within reach of target.
func (b *box) near(rows []int, target *box, reach []float64) []int {
	for a, r := range reach {
		if b.lo[a]-target.hi[a] >= r || target.lo[a]-b.hi[a] >= r {
			return rows
		}
	}
	if b.children == nil {
		return append(rows, b.rows...)
	}
	return b.children[1].near(b.children[0].near(rows, target, reach), target, reach)
}

// Narrowed returns k with its supports cut, all by one factor, until a row of x
// has about the given number of neighbours on average. It never widens them.
func (k Wendland) Narrowed(x *mat.Dense, neighbours int) Wendland {
	const probes, binsPerOctave, octaves = 48, 32, 40
	// counts[b] is the pairs whose distance, in supports, is b bins below 1.
	var counts [binsPerOctave * octaves]int
	n, rates := x.RawMatrix().Rows, slices.Repeat([]float64{1}, len(k.Supports))
	floats.Div(rates, k.Supports)
	for p := range probes {
		_, place := math.Modf(float64(p) * math.Phi)
		probe := x.RawRowView(int(place * float64(n)))
		for i := range n {
			distance := 0.0
			for a, v := range x.RawRowView(i) {
				distance = max(distance, math.Abs(v-probe[a])*rates[a])
			}
			if distance < 1 && distance > 0 {
				counts[min(len(counts)-1, int(-binsPerOctave*math.Log2(distance)))]++
			}
		}
	}
	bin, pairs := len(counts), 0
	for bin > 0 && pairs+counts[bin-1] <= probes*neighbours {
		bin--
		pairs += counts[bin]
	}
	return Wendland{k.Smoothness, floats.ScaleTo(rates, math.Exp2(-float64(bin)/binsPerOctave), k.Supports)}
}
