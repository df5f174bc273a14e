package gp

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/solve"
)

// A featureMap is a list of functions φ with k(x, y) ≈ φ(x)ᵀφ(y). They are
// U⁻ᵀ times the functions of a Basis that is cheaper to evaluate and integrate.
type featureMap interface {
	Basis
	solve.Whitener
}

// lowRank is the backend that regresses on m features, in O(n·m²) time and
// without holding their n × m matrix F. What the features miss of the kernel
// counts as prior variance that no node explains.
//
// The trend H lies almost in the span of F, so the normal equations of [F H]
// would lose it. The columns are [F, H − FC] instead, where FC is close to H:
// coefficients (u, β) stand for u − Cβ on F, and β on H.
type lowRank struct {
	features featureMap
	basis    Basis
	trend    Basis      // nil with ZeroMean
	shift    *mat.Dense // C
	nodes    *mat.Dense
	noise    []float64
	system   *solve.LowRank
}

// largestKept bounds the bytes of F that are held to save making them again.
const largestKept = 256 << 20

// factor makes the system at nodes, in about the given memory.
func (l *lowRank) factor(ctx context.Context, nodes *mat.Dense, memory int64) (err error) {
	l.nodes = nodes
	m := l.features.Len()
	f := solve.RowsOf(nodes, l.columns(), l.fill)
	f.Keep = 8*int64(len(l.noise))*int64(f.Columns) <= min(largestKept, memory/4)
	if l.trend != nil {
		f.Penalty = mat.NewDense(m, f.Columns, nil)
		for j := range m {
			f.Penalty.Set(j, j, 1)
			floats.ScaleTo(f.Penalty.RawRowView(j)[m:], -1, l.shift.RawRowView(j))
		}
	}
	l.system, err = solve.NewLowRank(ctx, f, l.noise)
	return err
}

// subset returns a fixed random choice of up to most of n rows.
func subset(n, most int) []int { return rand.New(rand.NewPCG(1, 2)).Perm(n)[:min(n, most)] }

func (l *lowRank) columns() int {
	if l.trend == nil {
		return l.features.Len()
	}
	return l.features.Len() + l.trend.Len()
}

// fill sets dst to [F, H − FC] at the rows of x.
func (l *lowRank) fill(dst, x *mat.Dense) {
	rows, m := x.RawMatrix().Rows, l.features.Len()
	features := blas.Block(dst, 0, 0, rows, m)
	l.features.Fill(features, x)
	if l.trend != nil {
		trend := blas.Block(dst, 0, m, rows, l.trend.Len())
		l.trend.Fill(trend, x)
		blas.AddProduct(trend, -1, features, l.shift)
	}
}

func (l *lowRank) functions() Basis { return l.basis }

func (l *lowRank) rule(ctx context.Context, means, trendMeans []float64, integral float64) Rule {
	system := solve.WithContext(ctx, l.system)
	l.features.Whiten(blas.Column(means))
	all := slices.Concat(means, trendMeans)
	if l.trend != nil {
		blas.AddInnerProducts(blas.Column(all[len(means):]), -1, l.shift, blas.Column(means))
	}
	weights := system.Weights(blas.Column(all))
	// The rule must integrate the trend exactly, or a large level in the values
	// would become error. Nearly dependent features can leave it short of that.
	for pass := 0; l.trend != nil && pass < 3 && ctx.Err() == nil; pass++ {
		shortfall := floats.SubTo(make([]float64, len(trendMeans)), trendMeans, weightedSums(l.trend, l.nodes, weights))
		if floats.Norm(shortfall, math.Inf(1)) < 1e-12*max(1, floats.Norm(trendMeans, math.Inf(1))) {
			break
		}
		weights.Add(weights, system.Weights(blas.Column(append(make([]float64, len(means)), shortfall...))))
	}
	l.system.Spread(blas.Column(all))
	return Rule{weights.RawMatrix().Data, max(0, integral-floats.Dot(means, means)) + floats.Dot(all, all)}
}

// weightedSums applies a rule, with its weights in one column, to each function of b.
func weightedSums(b Basis, nodes, weights *mat.Dense) []float64 {
	n, rows := nodes.RawMatrix().Rows, min(1024, max(16, blockEntries/b.Len()))
	sums := mat.NewDense(b.Len(), 1, nil)
	for from := 0; from < n; from += rows {
		to := min(from+rows, n)
		blas.AddInnerProducts(sums, 1, evaluate(b, blas.Rows(nodes, from, to)), blas.Rows(weights, from, to))
	}
	return sums.RawMatrix().Data
}

func (l *lowRank) project(_ context.Context, x *mat.Dense) (explained halves, gap *mat.Dense) {
	gap = mat.DenseCopyOf(blas.MapRows(x, l.columns(), l.fill).T())
	features := mat.DenseCopyOf(blas.Rows(gap, 0, l.features.Len()))
	l.system.Spread(gap)
	return halves{features, features}, gap
}

func (l *lowRank) condition(ctx context.Context, y *mat.Dense) fit {
	u, misfits := solve.WithContext(ctx, l.system).Fit(y)
	m := l.features.Len()
	f := fit{kernel: mat.DenseCopyOf(blas.Rows(u, 0, m)), misfits: misfits}
	if l.trend != nil {
		f.trend = mat.DenseCopyOf(blas.Rows(u, m, l.columns()))
		blas.AddProduct(f.kernel, -1, l.shift, f.trend)
	}
	l.features.SolveUpper(f.kernel)
	f.precise = func(ctx context.Context) (*mat.Dense, []float64) {
		residuals, precisions := solve.WithContext(ctx, l.system).Residuals(y, u)
		for i, d := range l.noise {
			floats.Scale(1/d, residuals.RawRowView(i))
		}
		return residuals, precisions
	}
	return f
}
