package sur

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/points"
)

const (
	// overlooked is the share of the probability that a way to fail may have and not be sought.
	overlooked = 0.02
	// farthestScout keeps the search to scores at which a model is likely to be valid.
	farthestScout = 5
	// scoutDirections is how many directions are tried besides the axes.
	scoutDirections = 64
)

// unvisited returns a point inside the likeliest half-space of normal scores that
// holds no node, or nil if each is too unlikely to matter beside the probability
// found. A second way to fail may leave no trace in the values until it is reached,
// so that no fit would lead there.
func (b *Belief) unvisited(level float64) []float64 {
	p := proposal{}.sample(b, level, 1024, points.Split(b.seed, seedPool))
	rare := min(floats.Sum(p.masses(1)), floats.Sum(p.masses(-1)))
	reach := min(-measure.StandardNormal.FromUnit(max(overlooked*rare, 1e-14)), farthestScout)

	dim := b.space.dim()
	directions := mat.NewDense(2*dim+scoutDirections, dim, nil)
	for a := range dim {
		directions.Set(2*a, a, 1)
		directions.Set(2*a+1, a, -1)
	}
	for k := range scoutDirections {
		z := p.normals.RawRowView(k)
		floats.ScaleTo(directions.RawRowView(2*dim+k), 1/floats.Norm(z, 2), z)
	}
	var depths mat.Dense
	depths.Mul(directions, b.space.toScores(b.Nodes()).T())
	var point []float64
	least := reach
	for k := range 2*dim + scoutDirections {
		// Points right on the axes would often tie in value, and pass for a plateau.
		z := floats.ScaleTo(make([]float64, dim), 0.1, p.normals.RawRowView(scoutDirections+k%scoutDirections))
		floats.AddScaled(z, reach+0.5, directions.RawRowView(k))
		x := b.space.clamp(b.space.fromScores(asRow(z)))
		// A discrete variable may have nothing further out.
		farthest := floats.Dot(directions.RawRowView(k), b.space.toScores(x).RawRowView(0))
		if depth := floats.Max(depths.RawRowView(k)); depth < min(least, farthest-0.1) {
			point, least = x.RawRowView(0), depth
		}
	}
	return point
}
