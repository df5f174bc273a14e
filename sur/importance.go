package sur

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/kernels"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/points"
)

// A proposal is an importance density over normal scores, fitted to where the
// posterior puts a rare event. Its components have equal shares. Some are
// centred, with the standard deviations in stretches: they bound the weights
// and find new regions. The others are N(centre, I).
type proposal struct{ centres *mat.Dense }

var stretches = []float64{1, 1.4, 2, 2.8}

// shiftedComponents fills a proposal to 16 components, so that each gets a whole Sobol net.
const shiftedComponents = 12

// A pool is a weighted sample of the base measure, with each point's score for a level.
type pool struct {
	normals, points *mat.Dense
	weights, scores []float64
}

// sample draws n points, a multiple of 16.
func (q proposal) sample(b *Belief, level float64, n int, seed uint64) pool {
	dim, components := b.space.dim(), len(stretches)
	if q.centres != nil {
		components += shiftedComponents
	}
	z := measure.FromUnit(points.Take(points.NewSobol(dim, seed), 0, n), slices.Repeat([]measure.Base{measure.StandardNormal}, dim))
	p := pool{normals: z, weights: make([]float64, n)}
	var halfNorms []float64
	for k := range components - len(stretches) {
		halfNorms = append(halfNorms, floats.Dot(q.centres.RawRowView(k), q.centres.RawRowView(k))/2)
	}
	blas.Tiles(n, 1024, func(from, to int) {
		for i := from; i < to; i++ {
			row := z.RawRowView(i)
			if k := i * components / n; k < len(stretches) {
				floats.Scale(stretches[k], row)
			} else {
				floats.Add(row, q.centres.RawRowView(k-len(stretches)))
			}
			ratio, squared := 0.0, floats.Dot(row, row) // of the proposal's density to the normal's
			for _, s := range stretches {
				ratio += math.Exp(squared*(1-1/(s*s))/2 - float64(dim)*math.Log(s))
			}
			for k, half := range halfNorms {
				ratio += math.Exp(floats.Dot(row, q.centres.RawRowView(k)) - half)
			}
			p.weights[i] = float64(components) / (ratio * float64(n))
		}
	})
	p.points = b.space.clamp(b.space.fromScores(z))
	p.scores = b.apply(func(f *Field) []float64 { return scores(f, level) }, p.points)
	return p
}

// masses returns each point's share of the probability above the level (side 1)
// or below it (side −1). A side of ±k divides the standard deviations by k.
func (p pool) masses(side float64) []float64 {
	masses := make([]float64, len(p.weights))
	for i, a := range p.scores {
		if side*a > -certainScore {
			masses[i] = p.weights[i] * normalCDF(side*a)
		}
	}
	return masses
}

// fitProposal adapts a proposal to the rarer side of the level, which it also
// returns, by rounds of the cross-entropy method.
func fitProposal(b *Belief, level float64, rounds, n int) (q proposal, side float64) {
	for round := range rounds {
		p := q.sample(b, level, n, points.Split(b.seed, seedPool, round))
		if round == 0 {
			if side = 1; floats.Sum(p.masses(1)) > floats.Sum(p.masses(-1)) {
				side = -1
			}
		}
		if masses := p.masses(side); floats.Sum(masses) > 0 {
			q.centres = clusterCentres(p.normals, masses, points.Split(b.seed, seedClouds, round))
			for k := round % 2; k < shiftedComponents; k += 2 {
				toDesignPoint(q.centres.RawRowView(k), b, level, side)
			}
		}
	}
	return q, side
}

// toDesignPoint moves the normal scores z to the likeliest point nearby where the
// rare side begins, if the iteration of Hasofer, Lind, Rackwitz and Fiessler finds one.
// In many dimensions a few weighted points cannot locate it.
func toDesignPoint(z []float64, b *Belief, level, side float64) {
	const step, iterations = 0.05, 4
	dim := len(z)
	at, gradient, probes := slices.Clone(z), make([]float64, dim), mat.NewDense(dim+1, dim, nil)
	for range iterations {
		for a := range dim + 1 {
			if probes.SetRow(a, at); a < dim {
				probes.Set(a, a, at[a]+step)
			}
		}
		means := b.mean(b.space.fromScores(probes))
		for a := range gradient {
			gradient[a] = (means[a] - means[dim]) / step
		}
		next := floats.ScaleTo(make([]float64, dim), (floats.Dot(gradient, at)-means[dim]+level)/floats.Dot(gradient, gradient), gradient)
		if !(floats.Norm(next, 2) < 2*farthestScore) {
			return
		}
		moved := floats.Distance(next, at, 2)
		if at = next; moved < 0.3 {
			if side*floats.Dot(gradient, at) > 0 {
				copy(z, at)
			}
			return
		}
	}
}

// clusterCentres fits the means of an even mixture of unit normals to weighted
// points, by a few steps of expectation–maximisation.
func clusterCentres(z *mat.Dense, masses []float64, seed uint64) *mat.Dense {
	rows, weights := thin(masses, masses, 256, seed)
	z = blas.Pick(z, rows)
	random := rand.New(rand.NewPCG(seed, 1))
	centres := mat.NewDense(shiftedComponents, z.RawMatrix().Cols, nil)
	cumulative := floats.CumSum(make([]float64, len(weights)), weights)
	for k := range shiftedComponents {
		at, _ := slices.BinarySearch(cumulative, (float64(k)+random.Float64())/shiftedComponents*cumulative[len(rows)-1])
		centres.SetRow(k, z.RawRowView(min(at, len(rows)-1)))
	}
	kernel := kernels.Product{Family: kernels.Gaussian, Lengthscales: slices.Repeat([]float64{1}, z.RawMatrix().Cols)}
	for range 3 {
		shares := kernels.Cross(kernel, z, centres)
		for i, w := range weights {
			row := shares.RawRowView(i)
			floats.AddConst(1e-100, row)
			floats.Scale(w/cumulative[len(rows)-1]/floats.Sum(row), row)
		}
		centres.Mul(shares.T(), z)
		for k := range shiftedComponents {
			floats.Scale(1/max(mat.Sum(shares.ColView(k)), 1e-300), centres.RawRowView(k))
		}
	}
	return centres
}

// thin keeps at most count points, by systematic sampling in proportion to
// importance, and returns them with weights that keep weighted sums unbiased.
func thin(weights, importance []float64, count int, seed uint64) (rows []int, kept []float64) {
	step := floats.Sum(importance) / float64(count)
	position := rand.New(rand.NewPCG(seed, 0)).Float64()
	for i, v := range importance {
		chance := min(v/step, 1)
		if position += chance; position >= 1 {
			position--
			rows, kept = append(rows, i), append(kept, weights[i]/chance)
		}
	}
	return rows, kept
}

// doubtfulSites thins the pool to the points whose side of the level is in doubt.
func (p pool) doubtfulSites(b *Belief, count int) *Field {
	importance := make([]float64, len(p.weights))
	for i, a := range p.scores {
		importance[i] = p.weights[i] * math.Sqrt(doubt(a))
	}
	if !(floats.Sum(importance) > 1e-250) {
		importance = p.weights
	}
	rows, weights := thin(p.weights, importance, count, points.Split(b.seed, seedSites))
	sites := b.At(blas.Pick(p.points, rows))
	sites.Weights = weights
	return sites
}

func excursionPlan(h Excursion, b *Belief) plan {
	q, _ := fitProposal(b, h.level(), 2, 1024)
	sites := q.sample(b, h.level(), 2048, points.Split(b.seed, seedDraws)).doubtfulSites(b, 256)
	var alternate []int
	for i := 0; i < sites.Len(); i += 2 {
		alternate = append(alternate, i)
	}
	return plan{sites, blas.Pick(sites.Points, alternate), logarithms(h.Gains(sites)), 1, nil}
}
