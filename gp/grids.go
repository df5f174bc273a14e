package gp

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/kernels"
	"github.com/nestquad/nestquad/solve"
)

// evenNoise returns the noise variance, if every node has the same.
func (p Prior) evenNoise() (float64, bool) {
	if p.Noise == nil {
		return p.Nugget, true
	}
	return p.Nugget * p.Noise[0], p.Nugget == 0 || slices.Min(p.Noise) == slices.Max(p.Noise)
}

// A grid is nodes that hold each combination of the points of two or more
// factors once, in any order. A factor may span several neighbouring axes, as
// when every outer point shares the same inner ones.
type grid struct {
	factors []gridFactor
	places  []int
}

type gridFactor struct {
	axes []int
	rows []int // a node at each of the factor's points
}

// A partition labels the nodes by their values on some axes.
type partition struct {
	labels []int32
	rows   []int // the first node with each label
}

// refined also tells apart the nodes that differ along axis.
func (p partition) refined(x *mat.Dense, axis int) partition {
	type key struct {
		label int32
		value float64
	}
	finer, seen := partition{labels: make([]int32, len(p.labels))}, map[key]int32{}
	for i, label := range p.labels {
		k := key{label, x.At(i, axis)}
		id, ok := seen[k]
		if !ok {
			id = int32(len(finer.rows))
			seen[k], finer.rows = id, append(finer.rows, i)
		}
		finer.labels[i] = id
	}
	return finer
}

// findGrid returns the grid of d's nodes, or nil if the Kronecker solver does not apply.
func (d *Design) findGrid() *grid {
	x := d.nodes
	n, dim := x.Dims()
	_, separable := d.prior.Kernel.(kernels.Separable)
	_, even := d.prior.evenNoise()
	// Scattered nodes fail at once: on a grid every value recurs.
	if first := mat.Col(nil, 0, x); !separable || !even || dim < 2 || !slices.Contains(first[1:], first[0]) {
		return nil
	}
	whole := partition{labels: make([]int32, n)}
	// distinct[a] counts the points along axes a, a+1, … .
	distinct := append(make([]int, dim), 1)
	for axis, p := dim-1, whole; axis >= 0; axis-- {
		p = p.refined(x, axis)
		distinct[axis] = len(p.rows)
	}
	g := &grid{places: make([]int, n)}
	var axes []int
	for axis, p := 0, whole; axis < dim && distinct[0] == n; axis++ {
		p, axes = p.refined(x, axis), append(axes, axis)
		if size, rest := len(p.rows), distinct[axis+1]; size*rest == distinct[axes[0]] && (size > 1 && rest > 1 || axis == dim-1) {
			for i, label := range p.labels {
				g.places[i] = g.places[i]*size + int(label)
			}
			g.factors, p, axes = append(g.factors, gridFactor{axes, p.rows}), whole, nil
		}
	}
	if len(g.factors) < 2 {
		return nil
	}
	return g
}

// longest is the most points in one factor.
func (g *grid) longest() (side int) {
	for _, f := range g.factors {
		side = max(side, len(f.rows))
	}
	return side
}

func (d *Design) kroneckerBytes(g *grid) int64 {
	need := 2*d.vectorBytes() + d.trendBytes()
	for _, f := range g.factors {
		need += 32 * int64(len(f.rows)) * int64(len(f.rows))
	}
	return need
}

func (d *Design) useKronecker(ctx context.Context, g *grid) error {
	if g == nil {
		return nestquad.BadInput("the kronecker solver needs a product kernel, and nodes that form a tensor grid with the same noise at each; the auto solver takes any")
	}
	if err := d.admit(Kronecker, d.kroneckerBytes(g)); err != nil {
		return err
	}
	var grams []*mat.SymDense
	var sides []string
	for _, f := range g.factors {
		gram := mat.NewSymDense(len(f.rows), nil)
		kernels.Gram(gram, d.prior.Kernel.(kernels.Separable).Restrict(f.axes), blas.Columns(blas.Pick(d.nodes, f.rows), f.axes))
		grams, sides = append(grams, gram), append(sides, fmt.Sprint(len(f.rows)))
	}
	noise, _ := d.prior.evenNoise()
	s, err := solve.NewKronecker(ctx, grams, g.places, noise)
	if err != nil {
		return err
	}
	return d.useExact(ctx, s, outcome{method: Kronecker, kernel: d.prior.Kernel, detail: ", " + strings.Join(sides, " × ")})
}

// findLattice returns each node's index in a shifted rank-1 lattice that starts
// at the first node, or nil if the FFT solver does not apply.
func (d *Design) findLattice() []int {
	_, periodic := d.prior.Kernel.(kernels.PeriodicSobolev)
	if _, even := d.prior.evenNoise(); !periodic || !even {
		return nil
	}
	n, dim := d.nodes.Dims()
	// steps counts the n-ths from the first node to node i, round the circle.
	steps := func(i, axis int) int {
		distance := (d.nodes.At(i, axis) - d.nodes.At(0, axis)) * float64(n)
		whole := math.Round(distance)
		if !(math.Abs(distance-whole) < 0x1p-48*float64(n)) {
			return -1
		}
		return (int(math.Mod(whole, float64(n))) + n) % n
	}
	// The first axis orders the nodes, so its generator is 1.
	places, rows := make([]int, n), slices.Repeat([]int{-1}, n)
	for i := range n {
		if places[i] = steps(i, 0); places[i] < 0 || rows[places[i]] >= 0 {
			return nil
		}
		rows[places[i]] = i
	}
	for axis := 1; axis < dim; axis++ {
		generator := int64(max(0, steps(rows[1%n], axis)))
		for i, place := range places {
			if int64(steps(i, axis)) != int64(place)*generator%int64(n) {
				return nil
			}
		}
	}
	return places
}

// fftBytes allows for Bluestein's padding.
func (d *Design) fftBytes() int64 { return 512*int64(d.Len()) + d.trendBytes() }

func (d *Design) useFFT(ctx context.Context, places []int) error {
	if places == nil {
		return nestquad.BadInput("the fft solver needs a periodic Sobolev kernel, and nodes that form a lattice with the same noise at each; the auto solver takes any")
	}
	if err := d.admit(FFT, d.fftBytes()); err != nil {
		return err
	}
	row := make([]float64, d.Len())
	for i, v := range kernels.Cross(d.prior.Kernel, blas.Rows(d.nodes, 0, 1), d.nodes).RawRowView(0) {
		row[places[i]] = v
	}
	noise, _ := d.prior.evenNoise()
	s, err := solve.NewCirculant(row, places, noise)
	if err != nil {
		return err
	}
	return d.useExact(ctx, s, outcome{method: FFT, kernel: d.prior.Kernel})
}
