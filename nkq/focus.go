package nkq

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/internal/emulator"
	"github.com/nestquad/nestquad/internal/moments"
	"github.com/nestquad/nestquad/points"
)

const (
	// crowding is the most candidates looked at for each point taken.
	crowding = 32
	// worthFocusing is the fall in variance that pays for leaving the Sobol sequence.
	// Less will do where the residuals are noise, which its evenness cannot help.
	worthFocusing, worthFocusingOnNoise = 2, 1.15
	// focusProbe is how many candidates decide whether to focus.
	focusProbe = 4096
)

// A stakes gives, at candidate points, how much an evaluation there is worth: the
// size of the emulator's error times the answer's sensitivity to it. Sampling in
// proportion to that minimises the variance of the correction.
type stakes struct {
	*run
	survey *analysis
}

func (s stakes) at(base *mat.Dense, weights []float64) ([]float64, error) {
	worth, errs := make([]float64, len(weights)), make([]error, len(weights)/focusProbe+1)
	blas.Tiles(len(weights), focusProbe, func(from, to int) {
		errs[from/focusProbe] = s.fill(worth[from:to], blas.Rows(base, from, to))
	})
	floats.Mul(worth, weights)
	return worth, cmp.Or(errs...)
}

func (s stakes) fill(worth []float64, base *mat.Dense) error {
	values, err := s.joint.Map(base)
	if err != nil {
		return err
	}
	_, slopes, err := s.slopesAt(s.survey, base)
	if err != nil {
		return err
	}
	slopes.MulElem(slopes, s.survey.emulator.LocalError(base, values))
	for i := range worth {
		worth[i] = floats.Norm(slopes.RawRowView(i), 2)
	}
	return nil
}

// focus returns up to count points crowded where the stakes are high, or nil if
// they are too even for that to pay.
func (r *run) focus(survey *analysis, count int) *batch {
	dim := len(r.bases)
	candidates := min(crowding*count, 1<<18, (1<<22)/dim)
	if count = min(count, candidates/8); count < 32 || survey.unexplained() < 1e-16 {
		return nil
	}
	s := stakes{r, survey}
	// The last coordinate is each candidate's ticket in the draw.
	sequence := points.NewSobol(dim+1, points.Split(r.Seed, focusStream, survey.len()))
	needed := float64(worthFocusing)
	if survey.unexplained() > 0.05 {
		needed = worthFocusingOnNoise
	}
	var base *mat.Dense
	var weights, worth []float64
	for _, n := range []int{min(focusProbe, candidates), candidates} {
		base = points.Take(sequence, 0, n)
		weights = emulator.SpreadFor(dim).Apply(base, r.bases)
		// So many candidates may reach a point where a distribution is undefined, which the plain sequence need not.
		var err error
		if worth, err = s.at(blas.Block(base, 0, 0, n, dim), weights); err != nil || !(varianceSaved(worth) > needed) {
			return nil
		}
	}
	// Priority sampling (Duffield, Lund and Thorup 2007) takes exactly count points,
	// each with probability min(1, worth·threshold).
	floor := 0.02 * stat.Mean(worth, nil)
	tickets := make([]float64, candidates)
	for i := range tickets {
		tickets[i] = base.At(i, dim) / (worth[i] + floor)
	}
	threshold := slices.Sorted(slices.Values(tickets))[count]
	var taken []int
	for i, ticket := range tickets {
		if ticket < threshold {
			taken = append(taken, i)
		}
	}
	b := &batch{base: blas.Pick(blas.Block(base, 0, 0, candidates, dim), taken), weights: blas.Pick(blas.Column(weights), taken).RawMatrix().Data}
	b.merge = func(sobol, added pool) (pool, error) {
		p := sobol.joined(added).interleaved(sobol.len())
		worth, err := s.at(p.Base, p.Weights)
		// The balance heuristic (Veach and Guibas 1995) weighs by both batches' densities.
		for i, w := range p.Weights {
			p.shares[i] = w / (float64(sobol.len()) + float64(candidates)*min(1, (worth[i]+floor)*threshold))
		}
		p.shares, p.scheme = normalised(p.shares), fmt.Sprintf("pooled, with %d evaluations placed where they matter most", added.len())
		p.Crowding = floats.DivTo(make([]float64, p.len()), p.shares, normalised(p.Weights))
		return p, err
	}
	return b
}

// unexplained is the largest share of an output's variance that the emulator misses.
func (a *analysis) unexplained() (share float64) {
	for k := range a.Y.RawMatrix().Cols {
		if spread := moments.StdDev(mat.Col(nil, k, a.Y), a.shares); spread > 0 {
			share = max(share, square(moments.RMS(mat.Col(nil, k, a.emulator.HeldOut), a.shares)/spread))
		}
	}
	return share
}

// varianceSaved is the factor by which the variance would fall if half of the
// points were drawn in proportion to worth.
func varianceSaved(worth []float64) float64 {
	mean, plain, focused := stat.Mean(worth, nil), 0.0, 0.0
	for _, w := range worth {
		w /= mean
		plain, focused = plain+w*w, focused+2*w*w/(1+math.Min(w, crowding))
	}
	return plain / focused
}

// interleaved alternates the rows from the given one on with earlier ones, so
// that a fit to a prefix sees both batches.
func (p pool) interleaved(second int) pool {
	order := make([]int, 0, p.len())
	for i, next := 0, second; len(order) < p.len(); i++ {
		if i < second {
			order = append(order, i)
		}
		if i >= emulator.ChartPoints && next < p.len() {
			order, next = append(order, next), next+1
		}
	}
	p.Sample = p.Pick(order)
	return p
}
