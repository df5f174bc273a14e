package gp

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/internal/minimize"
	"github.com/nestquad/nestquad/internal/moments"
	"github.com/nestquad/nestquad/kernels"
	"github.com/nestquad/nestquad/measure"
)

// A Search says what Choose is free to fit. The zero value fits everything.
type Search struct {
	Families     []kernels.Family // nil is all of them
	Lengthscales []float64        // if set, fixed: one for each axis, or one for all
	Nugget       *float64         // if set, fixed

	// These pass to the Prior.
	Noise    []float64
	Trend    Basis
	ZeroMean bool

	// Points is the most nodes that the likelihood looks at, which bounds the
	// cost; 0 is 256. They are a fixed random subset, or the first ones if Prefix
	// is set, which suits a Sobol sequence.
	Points int
	Prefix bool
	// Axes, if not nil, lists the only axes that may matter; it goes with neither
	// Lengthscales nor Trend. Prune drops further axes where the likelihood allows
	// it. Those left out get infinite lengthscales.
	Axes  []int
	Prune bool
	// Start, if set, is an earlier choice to refine: far cheaper than a fresh search.
	Start *Prior
}

// The search box. Lengthscales are in units of each axis's standard deviation.
const (
	shortestScale = 0.01
	longestScale  = 3000
	largestNugget = 1e3
)

// smallestNugget keeps the likelihood of n nodes above rounding noise.
func smallestNugget(n int) float64 { return 32 * 0x1p-52 * float64(n) }

// Choose returns the product kernel and nugget under which the columns of y, at
// the rows of x, are most likely. The outputs share them, each with its own
// amplitude. The choice does not depend on the units of x or y.
func Choose(ctx context.Context, x, y *mat.Dense, search Search) (Prior, error) {
	if err := cmp.Or(checkFinite("node", x), checkFinite("value", y), search.check(x)); err != nil {
		return Prior{}, err
	}
	if search.Axes != nil {
		return chooseOnAxes(ctx, x, y, search)
	}
	prior := Prior{Noise: search.Noise, Trend: search.Trend, ZeroMean: search.ZeroMean}
	families := search.Families
	if families == nil {
		families = kernels.Families()
	}
	s := newSearcher(x, y, search)
	best := candidate{family: families[len(families)/2], logs: s.start(1, 1e-8)}
	if s.informative() && (len(families) > 1 || !slices.Equal(s.lower, s.upper)) {
		if best = s.run(ctx, families, search.Start); search.Prune {
			best = s.prune(ctx, best)
		}
	}
	if err := ctx.Err(); err != nil {
		return Prior{}, err
	}
	dim := x.RawMatrix().Cols
	kernel := kernels.Product{Family: best.family, Lengthscales: make([]float64, dim)}
	for a := range dim {
		kernel.Lengthscales[a] = math.Exp(best.logs[a])
		if best.logs[a] == prunedLog {
			kernel.Lengthscales[a] = math.Inf(1)
		}
		if search.Lengthscales != nil {
			kernel.Lengthscales[a] = search.Lengthscales[a%len(search.Lengthscales)]
		}
	}
	prior.Kernel, prior.Nugget = kernel, math.Exp(best.logs[dim])
	if search.Nugget != nil {
		prior.Nugget = *search.Nugget
	} else {
		prior.Nugget = max(prior.Nugget, smallestNugget(min(x.RawMatrix().Rows, 4096)))
	}
	return prior, nil
}

func chooseOnAxes(ctx context.Context, x, y *mat.Dense, search Search) (Prior, error) {
	axes := search.Axes
	if k, ok := warmKernel(search.Start); ok {
		search.Start = &Prior{Kernel: k.Restrict(axes), Nugget: search.Start.Nugget}
	}
	search.Axes = nil
	prior, err := Choose(ctx, blas.Columns(x, axes), y, search)
	if err != nil {
		return Prior{}, err
	}
	chosen := prior.Kernel.(kernels.Product)
	full := slices.Repeat([]float64{math.Inf(1)}, x.RawMatrix().Cols)
	for i, axis := range axes {
		full[axis] = chosen.Lengthscales[i]
	}
	prior.Kernel = kernels.Product{Family: chosen.Family, Lengthscales: full}
	return prior, nil
}

func (s Search) check(x *mat.Dense) error {
	dim := x.RawMatrix().Cols
	if n := len(s.Lengthscales); s.Lengthscales != nil && n != 1 && n != dim {
		return nestquad.BadInput("got %d lengthscales for %d axes; give one, or one for each", n, dim)
	}
	for _, lengthscale := range s.Lengthscales {
		if !(lengthscale > 0) {
			return nestquad.BadInput("a lengthscale must be positive; got %g", lengthscale)
		}
	}
	if s.Nugget != nil && (!(*s.Nugget >= 0) || math.IsInf(*s.Nugget, 0)) {
		return nestquad.BadInput("the regularisation must be zero or positive; got %g", *s.Nugget)
	}
	return nil
}

// A searcher holds the data that the likelihood sees, and the box of log parameters.
type searcher struct {
	x, y         *mat.Dense // y is nil if no output varies
	prior        Prior
	logSpreads   []float64
	lower, upper []float64
}

type candidate struct {
	family kernels.Family
	logs   []float64
	value  float64
}

func newSearcher(x, y *mat.Dense, search Search) *searcher {
	n, dim := x.Dims()
	rows := make([]int, min(n, cmp.Or(search.Points, 256)))
	for i := range rows {
		rows[i] = i
	}
	if len(rows) < n && !search.Prefix {
		copy(rows, rand.New(rand.NewPCG(1, 1)).Perm(n))
	}
	s := &searcher{x: blas.Pick(x, rows), prior: Prior{Trend: search.Trend, ZeroMean: search.ZeroMean}}
	s.y = standardise(blas.Pick(y, rows), !search.ZeroMean && search.Trend == nil)
	if s.prior.Trend == nil && !s.prior.ZeroMean {
		s.prior.Trend = TotalDegree(make([]measure.Base, dim), 0)
	}
	if search.Noise != nil {
		s.prior.Noise = blas.Pick(blas.Column(search.Noise), rows).RawMatrix().Data
	}
	for a := range dim {
		logSpread := math.Log(cmp.Or(moments.StdDev(mat.Col(nil, a, s.x), nil), 1))
		lower, upper := logSpread+math.Log(shortestScale), logSpread+math.Log(longestScale)
		if search.Lengthscales != nil {
			lower = math.Log(search.Lengthscales[a%len(search.Lengthscales)])
			upper = lower
		}
		s.logSpreads, s.lower, s.upper = append(s.logSpreads, logSpread), append(s.lower, lower), append(s.upper, upper)
	}
	lower, upper := smallestNugget(len(rows)), largestNugget
	if search.Nugget != nil {
		lower = max(lower, *search.Nugget)
		upper = lower
	}
	s.lower, s.upper = append(s.lower, math.Log(lower)), append(s.upper, math.Log(upper))
	return s
}

// standardise returns the columns of y that vary, scaled to a largest size of one.
func standardise(y *mat.Dense, centre bool) *mat.Dense {
	n, outputs := y.Dims()
	var kept []float64
	for k := range outputs {
		column := mat.Col(nil, k, y)
		if centre {
			floats.AddConst(-column[0], column)
		}
		if size := floats.Norm(column, math.Inf(1)); size > 0 {
			for _, v := range column {
				kept = append(kept, v/size)
			}
		}
	}
	if kept == nil {
		return nil
	}
	return mat.DenseCopyOf(mat.NewDense(len(kept)/n, n, kept).T())
}

func (s *searcher) informative() bool {
	terms := 0
	if !s.prior.ZeroMean {
		terms = s.prior.Trend.Len()
	}
	return s.y != nil && s.x.RawMatrix().Rows > terms+1
}

// start is the point of the box nearest to a common relative lengthscale and a nugget.
func (s *searcher) start(scale, nugget float64) []float64 {
	logs := append(slices.Clone(s.logSpreads), 0)
	floats.AddConst(math.Log(scale*math.Sqrt(float64(len(s.logSpreads)))), logs)
	logs[len(logs)-1] = math.Log(nugget)
	return s.clamp(logs)
}

func (s *searcher) clamp(logs []float64) []float64 {
	for i := range logs {
		logs[i] = min(max(logs[i], s.lower[i]), s.upper[i])
	}
	return logs
}

// run fits one family of middling smoothness, then walks to rougher and to
// smoother ones for as long as the likelihood improves.
func (s *searcher) run(ctx context.Context, families []kernels.Family, warm *Prior) candidate {
	families = slices.Sorted(slices.Values(families))
	middle := len(families) / 2
	var starts [][]float64
	if k, ok := warmKernel(warm); ok && len(k.Lengthscales) == len(s.logSpreads) {
		logs := append(slices.Clone(k.Lengthscales), warm.Nugget)
		for i, v := range logs {
			logs[i] = math.Log(v)
		}
		starts = append(starts, s.clamp(logs))
		if i := slices.Index(families, k.Family); i >= 0 {
			middle = i
		}
	} else {
		starts = [][]float64{s.start(0.3, 1e-4), s.start(1.5, 1e-4), s.start(1.5, 0.1), s.start(6, 1e-7)}
	}
	first := s.descend(ctx, families[middle], starts)
	ends := [2]candidate{first, first}
	blas.Parallel(2, func(side int) {
		step := 2*side - 1
		for i := middle + step; i >= 0 && i < len(families); i += step {
			// Smoother families want shorter lengthscales for the same data.
			shifted := slices.Clone(ends[side].logs)
			floats.AddConst(-0.8*float64(step), shifted[:len(shifted)-1])
			next := s.descend(ctx, families[i], [][]float64{slices.Clone(ends[side].logs), s.clamp(shifted)})
			if !(next.value < ends[side].value) {
				break
			}
			ends[side] = next
		}
	})
	return slices.MinFunc(ends[:], func(a, b candidate) int { return cmp.Compare(a.value, b.value) })
}

func warmKernel(warm *Prior) (kernels.Product, bool) {
	if warm == nil {
		return kernels.Product{}, false
	}
	k, ok := warm.Kernel.(kernels.Product)
	return k, ok
}

// descend minimises one family's likelihood from the best of the starts.
func (s *searcher) descend(ctx context.Context, family kernels.Family, starts [][]float64) candidate {
	l := likelihood{x: s.x, y: s.y, family: family, prior: s.prior}
	best := candidate{family, starts[0], math.Inf(1)}
	for _, logs := range starts {
		if len(starts) == 1 {
			break
		}
		if value := l.at(ctx, nil, logs); value < best.value {
			best.logs, best.value = logs, value
		}
	}
	best.value = minimize.Problem{
		Func: func(gradient, logs []float64) float64 {
			if ctx.Err() != nil {
				return math.Inf(1)
			}
			return l.at(ctx, gradient, logs)
		},
		Lower: s.lower, Upper: s.upper, MaxStep: 2.5, MaxCalls: 40,
		Tolerance: 0.02 + 0.002*float64(s.x.RawMatrix().Rows),
	}.Run(best.logs)
	return best
}

// prunedLog is the log lengthscale that stands for infinity during a search.
const prunedLog = 300

// prune drops as many of the flattest axes as the likelihood can spare.
func (s *searcher) prune(ctx context.Context, best candidate) candidate {
	axes := make([]int, len(s.logSpreads))
	flatness := floats.SubTo(make([]float64, len(axes)), best.logs[:len(axes)], s.logSpreads)
	floats.Scale(-1, flatness)
	floats.ArgsortStable(flatness, axes)
	without := func(count int) []float64 {
		logs := slices.Clone(best.logs)
		for _, axis := range axes[:count] {
			logs[axis] = prunedLog
		}
		return logs
	}
	l := likelihood{x: s.x, y: s.y, family: best.family, prior: s.prior}
	count := sort.Search(len(axes)-1, func(i int) bool { return !(l.at(ctx, nil, without(i+1)) < best.value+1) })
	best.logs = without(count)
	return best
}
