package sur

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/gp"
	"github.com/nestquad/nestquad/kernels"
	"github.com/nestquad/nestquad/points"
)

// A model holds the observations and keeps a regression up to date with them.
type model struct {
	space      *space
	functional Functional
	options    Options

	nodes, values []float64
	noisy         bool
	warp          warp

	design            *gp.Design
	refitted, renewed int // the number of values at the last refit, and at the last from scratch
	belief            *Belief
}

func (m *model) node(i int) []float64 { return m.nodes[i*m.space.dim():][:m.space.dim()] }

func (m *model) add(x []float64, value float64) {
	for i := 0; !m.noisy && !m.options.Exact && i < len(m.values); i++ {
		if slices.Equal(x, m.node(i)) {
			rounding := min(1e-12*math.Abs(value), 1e-6*(floats.Max(m.values)-floats.Min(m.values)))
			if math.Abs(value-m.values[i]) > rounding {
				m.noisy, m.design, m.warp = true, nil, warp{}
			}
		}
	}
	m.nodes, m.values, m.belief = append(m.nodes, x...), append(m.values, value), nil
}

// update returns the Belief given every value. Hyperparameters are refitted
// each time the data have grown by a twentieth; between refits the factor grows by rows.
func (m *model) update(ctx context.Context) (*Belief, error) {
	n := len(m.values)
	if n == 0 {
		return nil, nestquad.BadInput("there are no values yet; Tell some first")
	}
	if m.belief != nil {
		return m.belief, nil
	}
	x := mat.NewDense(n, m.space.dim(), slices.Clip(m.nodes))
	if m.design == nil || m.options.Prior == nil && n > m.refitted+m.refitted/20 {
		if err := m.refit(ctx, x); err != nil {
			return nil, err
		}
	}
	for i := m.design.Len(); i < n; i++ {
		if err := m.design.Append(ctx, m.node(i), m.space.relativeNoise(asRow(m.node(i)))[0]); err != nil {
			m.design = nil
			return nil, err
		}
	}
	values, _ := m.warped(m.warp, m.values)
	posterior, err := m.design.Condition(ctx, blas.Column(values))
	if err != nil {
		return nil, err
	}
	amplitude := cmp.Or(m.options.Amplitude, posterior.Amplitudes[0])
	if !(amplitude < 1e300) {
		return nil, nestquad.BadInput("the values are too large to square; rescale the output")
	}
	m.belief = &Belief{m.space, posterior, values, amplitude, m.noisy, points.Split(m.options.Seed, labelStep, n)}
	return m.belief, nil
}

// warped returns what the regression sees of some values, and the log of the Jacobian.
func (m *model) warped(w warp, values []float64) ([]float64, float64) {
	warped, logJacobian := w.apply(values)
	if e, ok := m.functional.(Excursion); ok && !m.noisy && m.options.Prior == nil {
		lowerPlateau(warped, e.level())
	}
	return warped, logJacobian
}

func (m *model) refit(ctx context.Context, x *mat.Dense) error {
	m.space.learned = nil
	prior, err := m.choose(ctx, x)
	if err == nil && m.noisy && m.options.Noise == nil && m.options.Prior == nil {
		if m.space.learned, err = m.learnNoise(ctx, x, prior); m.space.learned != nil {
			prior, err = m.choose(ctx, x)
		}
	}
	if err != nil {
		return err
	}
	prior.Noise = m.space.relativeNoise(x)
	m.design, err = gp.NewDesign(ctx, x, prior, dense)
	m.refitted = len(m.values)
	return err
}

// families leaves out the roughest kernel, which explores too little, and the
// Gaussian, which is far too sure of itself between the nodes.
var families = []kernels.Family{kernels.Matern32, kernels.Matern52, kernels.Matern72}

// exactNugget only keeps crowded nodes from spoiling the factorisation.
const exactNugget = 1e-12

func (m *model) choose(ctx context.Context, x *mat.Dense) (gp.Prior, error) {
	if m.options.Prior != nil {
		return *m.options.Prior, nil
	}
	search, values := gp.Search{Families: families, Noise: m.space.relativeNoise(x)}, m.values
	if !m.noisy {
		// A repeat of an exact value is no evidence, but the likelihood would count it.
		rows := distinctRows(x)
		x, values, search.Noise, search.Nugget = blas.Pick(x, rows), pick(values, rows), nil, new(exactNugget)
	}
	// A refinement can stay in a poor local optimum, so now and then the search starts afresh.
	if m.design != nil && len(m.values) < m.renewed+m.renewed/3 {
		search.Start = new(m.design.Prior())
	} else {
		m.renewed = len(m.values)
	}
	fit := func(w warp) (fitted, error) {
		warped, logJacobian := m.warped(w, values)
		prior, err := gp.Choose(ctx, x, blas.Column(warped), search)
		if err != nil {
			return fitted{}, err
		}
		f, err := m.restrain(ctx, x, warped, prior)
		f.score += logJacobian
		return f, err
	}
	// A density says nothing of a plateau, which a warp could squeeze to any score.
	plateau := 10*distinctCount(values) < max(9*len(values), 20)
	if plateau || search.Start == nil {
		m.warp = warp{}
	}
	best, err := fit(m.warp)
	if err != nil || plateau || search.Start != nil || m.noisy {
		return best.prior, err
	}
	// Each shape grows from none for as long as the values clearly ask for more.
	plain := best.score
	for k, shape := range shapesFor(m.functional) {
		bar := best.score + clearly
		if k > 0 { // a jump or a kink lends some support to an unusual shape too
			bar += float64(len(values)) / 2
		}
		for w, last := (warp{shape, 1}), plain; w.decades <= mostDecades; w.decades++ {
			f, err := fit(w)
			if err != nil {
				return gp.Prior{}, err
			}
			if !(f.score > last+clearly) {
				break
			}
			if last = f.score; f.score > bar {
				best, m.warp = f, w
			}
		}
	}
	return best.prior, nil
}

func distinctCount(values []float64) int {
	return len(slices.Compact(slices.Sorted(slices.Values(values))))
}

// A fitted prior is judged by how well it predicts each value from the others.
type fitted struct {
	prior     gp.Prior
	score     float64   // the sum of the log densities
	surprises []float64 // the squared standardised residuals
	blur      float64   // the most by which the nugget lets the mean miss a value
}

// clearly is the difference in score that counts as evidence.
const clearly = 3

func scored(ctx context.Context, x *mat.Dense, values []float64, prior gp.Prior) (fitted, error) {
	design, err := gp.NewDesign(ctx, x, prior, dense)
	if err != nil {
		return fitted{}, err
	}
	posterior, residuals, variances, err := design.HoldOut(ctx, blas.Column(values))
	if err != nil {
		return fitted{}, err
	}
	f := fitted{prior: prior}
	for i, v := range variances {
		f.blur = max(f.blur, math.Abs(design.Lambda()*float64(len(values))*residuals.At(i, 0)/v))
		v *= posterior.Amplitudes[0]
		f.surprises = append(f.surprises, residuals.At(i, 0)*residuals.At(i, 0)/v)
		f.score -= (math.Log(v) + f.surprises[i]) / 2
	}
	return f, nil
}

// restrain undoes extremes that the values do not clearly ask for. A long
// lengthscale declares an axis irrelevant, and a large nugget the whole
// function; then nothing explores them, and the mistake is never found.
func (m *model) restrain(ctx context.Context, x *mat.Dense, values []float64, prior gp.Prior) (fitted, error) {
	const largestNugget, shortestCap = 4, 0.4
	prior.Nugget = min(prior.Nugget, largestNugget)
	free, err := scored(ctx, x, values, prior)
	kernel := prior.Kernel.(kernels.Product)
	capped := func(widths float64) (changed bool) {
		lengthscales := slices.Clone(kernel.Lengthscales)
		for a, l := range lengthscales {
			lengthscales[a] = min(l, widths*m.space.width(a))
		}
		prior.Kernel = kernels.Product{Family: kernel.Family, Lengthscales: lengthscales}
		return !slices.Equal(lengthscales, kernel.Lengthscales)
	}
	// Very long lengthscales come with so large an amplitude that even exactNugget
	// passes a jump off as noise, which leaves no variance where the fit is wrong.
	sharp := 1e-3 * (floats.Max(values) - floats.Min(values))
	for widths := shortestCap * 256; err == nil && !m.noisy && free.blur > sharp && widths >= shortestCap; widths /= 4 {
		if capped(widths) {
			kernel = prior.Kernel.(kernels.Product)
			free, err = scored(ctx, x, values, prior)
		}
	}
	for widths := shortestCap; err == nil && capped(widths); widths *= 4 {
		// Each fitted lengthscale flatters the free score a little.
		var f fitted
		if f, err = scored(ctx, x, values, prior); f.score > free.score-clearly-1.5*float64(m.space.dim()) {
			return f, err
		}
	}
	return free, err
}
