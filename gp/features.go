package gp

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/kernels"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/randomfeatures"
	"github.com/nestquad/nestquad/solve"
)

// waves is Fourier features as an Integrable, and as a featureMap that is its own Basis.
type waves struct{ *randomfeatures.Fourier }

func (waves) Whiten(*mat.Dense)     {}
func (waves) SolveUpper(*mat.Dense) {}

func (w waves) Integrate(bases []measure.Base, keep []int) (Integrable, []float64) {
	if len(keep) == 0 {
		return nil, w.Means(bases)
	}
	rest, scale := w.Marginal(bases, keep)
	return waves{rest}, scale
}

// featureCount is even, and keeps away from the number of nodes, where a fit
// with a small nugget is at its least stable.
func (d *Design) featureCount() int {
	n, count := d.Len(), d.solver.Rank
	if count == 0 {
		count = 1024
		if n < 2*count {
			count = min(max(256, 2*n), 2*count)
		}
		count = max(smallestRank, min(count, d.affordableRank(), d.rankThatFits()))
	}
	return count + count%2
}

// useFeatures regresses on Fourier features with leverage-weighted frequencies.
func (d *Design) useFeatures(ctx context.Context) error {
	kernel, ok := d.prior.Kernel.(kernels.Product)
	if !ok {
		return nestquad.BadInput("the features solver needs a Matérn or Gaussian kernel; the auto solver takes any")
	}
	n, count := d.Len(), d.featureCount()
	if err := d.admit(Features, d.lowRankBytes(count)); err != nil {
		return err
	}
	noise := d.prior.noiseVariances(n)
	d.ran = outcome{method: Features, standIn: true}
	// Unlike a pivoted factor's, these columns are nearly dependent, so their
	// normal equations need more room above rounding.
	if least := 16 * 0x1p-52 * float64(n); slices.Min(noise) < least {
		d.ran.jitter = least
		floats.AddConst(least, noise)
	}
	fourier, err := randomfeatures.NewWeighted(ctx, kernel, count, d.nodes, floats.Sum(noise)/float64(n)/float64(n), 1)
	if err != nil {
		return err
	}
	d.ran.kernel, d.ran.rank, d.ran.detail = fourier, fourier.Len(), fmt.Sprintf(", rank %d", fourier.Len())
	l := &lowRank{features: waves{fourier}, basis: waves{fourier}, noise: noise}
	if !d.prior.ZeroMean {
		rows := subset(n, 2*count)
		nodes := blas.Pick(d.nodes, rows)
		pilot, err := solve.NewLowRank(ctx, solve.RowsOf(nodes, fourier.Len(), fourier.Fill), blas.Pick(blas.Column(noise), rows).RawMatrix().Data)
		if err != nil {
			return err
		}
		l.trend = d.prior.Trend
		l.shift, _ = pilot.Fit(evaluate(l.trend, nodes))
	}
	d.backend = l
	return l.factor(ctx, d.nodes, d.solver.Memory())
}
