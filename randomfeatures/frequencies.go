package randomfeatures

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/internal/systematic"
	"github.com/nestquad/nestquad/kernels"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/points"
	"github.com/nestquad/nestquad/solve"
)

// Sampling is a way of drawing frequencies. Each gives an unbiased kernel.
type Sampling int

// The ways. NewWeighted is a fourth, which needs nodes.
const (
	Sobol      Sampling = iota // scrambled Sobol points: the closest kernel, in a few dimensions
	IID                        // independent
	Orthogonal                 // at right angles, in blocks (Yu et al. 2016); for the Gaussian kernel only
)

// MaxFeatures is the most features that a Fourier may have.
const MaxFeatures = 1 << 16

// New returns the given number of features for k, which must be even.
func New(k kernels.Product, features int, sampling Sampling, seed uint64) (*Fourier, error) {
	if err := check(k, features); err != nil {
		return nil, err
	}
	dim, waves := len(k.Lengthscales), features/2
	var source points.Sequence = points.NewIID(dim, seed)
	switch {
	case sampling == Sobol:
		source = points.NewSobol(dim, seed)
	case sampling == Orthogonal && k.Family != kernels.Gaussian:
		return nil, nestquad.BadInput("orthogonal frequencies need a spectrum that is the same in every direction, which the %v product kernel lacks; use Sobol ones", k.Family)
	case sampling != IID && sampling != Orthogonal:
		return nil, nestquad.BadInput("unknown way of drawing frequencies %d", sampling)
	}
	if sampling == Orthogonal { // whole blocks
		waves = (waves + dim - 1) / dim * dim
	}
	standard := spectra[k.Family].draw(source, waves)
	if sampling == Orthogonal {
		orthogonalise(standard)
	}
	return newFourier(k, blas.Rows(standard, 0, features/2), slices.Repeat([]float64{2 / float64(features)}, features/2)), nil
}

func check(k kernels.Product, features int) error {
	if features < 2 || features > MaxFeatures || features%2 != 0 {
		return nestquad.BadInput("the number of Fourier features must be even, from 2 to %d; got %d", MaxFeatures, features)
	}
	if dim := len(k.Lengthscales); dim < 1 || dim > points.MaxSobolDim || !(slices.Min(k.Lengthscales) > 0) {
		return nestquad.BadInput("Fourier features need from 1 to %d lengthscales, all positive; got %.3g", points.MaxSobolDim, k.Lengthscales)
	}
	return nil
}

// A spectrum is the law of one axis's angular frequency at unit lengthscale:
// normal, or Student's t with 2ν degrees of freedom for Matérn's kernel.
type spectrum struct {
	freedom float64 // 0 for the normal
	law     *measure.Joint
}

var spectra = func() map[kernels.Family]spectrum {
	all := map[kernels.Family]spectrum{}
	for _, family := range kernels.Families() {
		freedom, law := 0.0, measure.Normal(0, 1)
		if family != kernels.Gaussian {
			freedom = float64(2*family + 1)
			law = measure.Student(freedom, 0, 1)
		}
		joint, _ := measure.New(measure.Spec{Variables: []measure.Variable{measure.Var("frequency", law)}}) // its arguments are valid
		all[family] = spectrum{freedom, joint}
	}
	return all
}()

// logDensity leaves out the constant.
func (s spectrum) logDensity(frequency float64) float64 {
	if s.freedom == 0 {
		return -frequency * frequency / 2
	}
	return -(s.freedom + 1) / 2 * math.Log1p(frequency*frequency/s.freedom)
}

// draw returns a row of angular frequencies, at unit lengthscales, for each wave.
func (s spectrum) draw(source points.Sequence, waves int) *mat.Dense {
	scores := measure.FromUnit(blas.Column(points.Take(source, 0, waves).RawMatrix().Data), s.law.Bases())
	frequencies, _ := s.law.Map(scores) // only a conditional law can fail
	return mat.NewDense(waves, source.Dim(), frequencies.RawMatrix().Data)
}

// orthogonalise applies Gram–Schmidt to each square block of normal rows and
// keeps their lengths, which are independent of their directions.
func orthogonalise(rows *mat.Dense) {
	n, dim := rows.Dims()
	for i := range n {
		row := rows.RawRowView(i)
		length := floats.Norm(row, 2)
		for j := i - i%dim; j < i; j++ {
			earlier := rows.RawRowView(j)
			floats.AddScaled(row, -floats.Dot(row, earlier)/floats.Dot(earlier, earlier), earlier)
		}
		floats.Scale(length/floats.Norm(row, 2), row)
	}
}

// newFourier makes the features whose kernel is Σ_j masses[j]·cos(ω_j·(x − y)/ℓ).
func newFourier(k kernels.Product, standard *mat.Dense, masses []float64) *Fourier {
	f := &Fourier{mat.DenseCopyOf(standard.T()), make([]float64, len(masses)), make([]float64, len(masses))}
	for axis, lengthscale := range k.Lengthscales {
		floats.Scale(1/(2*math.Pi*lengthscale), f.frequencies.RawRowView(axis))
	}
	for j, mass := range masses {
		f.amplitudes[j] = math.Sqrt(mass)
	}
	return f
}

const (
	poolFactor  = 8   // candidate frequencies for each one kept
	scoredNodes = 768 // nodes at which candidates are scored

	mostCandidateEntries = 1 << 25 // 256 MiB
)

// widths are the stretches of the spectrum from which candidates come, in turn.
// At a small λ the frequencies that matter lie far out in its tails.
var widths = [...]float64{1, 2, 1, 3, 1, 2, 6, 16}

// NewWeighted returns features whose frequencies follow their ridge leverage
// scores for the system K + nλI at the rows of x (Bach 2017), weighted so that
// the kernel stays unbiased. At a small λ, far fewer of them serve.
func NewWeighted(ctx context.Context, k kernels.Product, features int, x *mat.Dense, lambda float64, seed uint64) (*Fourier, error) {
	if err := check(k, features); err != nil {
		return nil, err
	}
	if most := 2 * mostCandidateEntries / poolFactor / len(k.Lengthscales); features > most {
		return nil, nestquad.BadInput("in %d dimensions there may be at most %d weighted features; got %d", len(k.Lengthscales), most, features)
	}
	if !(lambda >= 0) || math.IsInf(lambda, 0) || x.RawMatrix().Cols != len(k.Lengthscales) {
		return nil, nestquad.BadInput("weighted features need a λ that is zero or positive, and nodes with a column for each lengthscale")
	}
	random := rand.New(rand.NewPCG(seed, 3))
	n := x.RawMatrix().Rows
	nodes := blas.Pick(x, random.Perm(n)[:min(n, scoredNodes)])
	n = nodes.RawMatrix().Rows
	var system solve.Cholesky
	if err := system.Factor(ctx, func(gram *mat.SymDense) { kernels.Gram(gram, k, nodes) }, slices.Repeat([]float64{lambda * float64(n)}, n)); err != nil {
		return nil, err
	}

	pool, masses := candidates(ctx, k, poolFactor*features/2, seed)
	scores := make([]float64, len(masses))
	const block = 128
	err := blas.Try(ctx, (len(scores)+block-1)/block, func(task int) error {
		from, to := task*block, min(len(scores), (task+1)*block)
		waves := newFourier(k, blas.Rows(pool, from, to), masses[from:to]).Features(nodes)
		system.Whiten(waves)
		for i := range n {
			for j, v := range waves.RawRowView(i) {
				scores[from+j%(to-from)] += v * v
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	chosen, chances := systematic.Draw(scores, features/2, random)
	for j, i := range chosen {
		chances[j] = masses[i] / chances[j]
	}
	return newFourier(k, blas.Pick(pool, chosen), chances), nil
}

// candidates returns frequencies from the mixture of widened spectra, with the
// importance weights that restore the kernel's own. They are unfinished if ctx has ended.
func candidates(ctx context.Context, k kernels.Product, count int, seed uint64) (standard *mat.Dense, masses []float64) {
	each, law := count/len(widths), spectra[k.Family]
	standard, masses = mat.NewDense(count, len(k.Lengthscales), nil), make([]float64, count)
	var logWidths [len(widths)]float64
	for w, width := range widths {
		logWidths[w] = math.Log(width)
		blas.Rows(standard, w*each, (w+1)*each).Scale(width, law.draw(points.NewSobol(len(k.Lengthscales), points.Split(seed, w)), each))
	}
	blas.Tiles(count, 64, func(from, to int) {
		if ctx.Err() != nil {
			return
		}
		for j := from; j < to; j++ {
			var logDensities [len(widths)]float64
			for axis, v := range standard.RawRowView(j) {
				if math.IsInf(k.Lengthscales[axis], 1) {
					continue
				}
				for w, width := range widths {
					logDensities[w] += law.logDensity(v/width) - logWidths[w]
				}
			}
			masses[j] = math.Exp(logDensities[0]-floats.LogSumExp(logDensities[:])) / float64(each)
		}
	})
	return standard, masses
}
