package main

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/gp"
	"github.com/nestquad/nestquad/kernels"
	"github.com/nestquad/nestquad/leverage"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/points"
	"github.com/nestquad/nestquad/randomfeatures"
)

// smallestError is where the formula of worstCase has cancelled to nothing.
const smallestError = 1e-13

// worstCase is the squared worst-case error of a rule in the unit ball of k's space.
func worstCase(k kernels.Separable, bases []measure.Base, x *mat.Dense, weights []float64) float64 {
	image := kernels.Times(k, x, x, blas.Column(weights)).RawMatrix().Data
	floats.AddScaled(image, -2, kernels.Means(k, x, bases))
	return kernels.Integral(k, bases) + floats.Dot(weights, image)
}

// optimalWeights are those of least worst-case error on x.
func optimalWeights(k kernels.Kernel, bases []measure.Base, x *mat.Dense) []float64 {
	design := must(gp.NewDesign(ctx, x, gp.Prior{Kernel: k, ZeroMean: true}, gp.Solver{Method: gp.Dense}))
	return must(design.Rule(ctx, bases)).Weights
}

// A curve is a figure at each of some sizes.
type curve struct {
	name          string
	sizes, values []float64
}

func (c *curve) add(size int, value float64) {
	c.sizes, c.values = append(c.sizes, float64(size)), append(c.values, value)
}

// slope is that of the least-squares line on logarithmic axes.
func (c *curve) slope() float64 {
	logs := func(values []float64) (logs []float64) {
		for _, v := range values {
			logs = append(logs, math.Log(v))
		}
		return logs
	}
	_, slope := stat.LinearRegression(logs(c.sizes), logs(c.values), nil, false)
	return slope
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// rates repeats Bach's experiment. For these kernels his density is uniform.
func rates() {
	const seeds = 400
	bases, sizes := make([]measure.Base, 1), []int{48, 64, 96, 128, 192, 256, 384}
	var curves []*curve
	fmt.Printf("mean squared worst-case error at n = %v independent nodes, and its slope\n", sizes)
	for built := 1; built <= 3; built++ {
		own := make([]curve, 4-built) // one for each order from built up
		for _, n := range sizes {
			errors := mat.NewDense(len(own), seeds, nil)
			blas.Parallel(seeds, func(seed int) {
				x := uniformNodes(n, 1, points.Split(1, n, seed))
				weights := optimalWeights(kernels.PeriodicSobolev{Order: built}, bases, x)
				for j := range own {
					errors.Set(j, seed, worstCase(kernels.PeriodicSobolev{Order: built + j}, bases, x, weights))
				}
			})
			for j := range own {
				if mean := stat.Mean(errors.RawRowView(j), nil); mean > smallestError {
					own[j].add(n, mean)
				}
			}
		}
		for j, c := range own {
			c.name = fmt.Sprintf("rule %d, space %d", built, built+j)
			fmt.Printf("  %s: %.1e, %.2f\n", c.name, c.values, c.slope())
			curves = append(curves, &c)
		}
	}
	draw("sobolev-rates", "Periodic Sobolev kernels: the order of the rule, and of the space", "nodes", "squared worst-case error", curves)
}

// density compares draws from Bach's density with plain draws from the normal,
// which get the best weights there are.
func density() {
	const seeds = 11
	for _, k := range []kernels.Product{isotropic(kernels.Gaussian, 2, 1), isotropic(kernels.Matern52, 2, 2), isotropic(kernels.Gaussian, 8, 2), isotropic(kernels.Matern52, 8, 6)} {
		dim := len(k.Lengthscales)
		bases, family := normalBases(dim), leverage.GaussianUnderNormal(k.Lengthscales...)
		if k.Family != kernels.Gaussian {
			family = leverage.FromPool(ctx, k, measure.FromUnit(points.Take(points.NewSobol(dim, 1), 0, 1<<14), bases))
		}
		plain, optimised := &curve{name: "plain sampling"}, &curve{name: "optimised density"}
		for n := 32; n <= 512; n *= 2 {
			density := must(family.ForNodes(n))
			plainErrors, errors := make([]float64, seeds), make([]float64, seeds)
			blas.Parallel(seeds, func(seed int) {
				x := measure.FromUnit(uniformNodes(n, dim, uint64(seed)), bases)
				rule := must(leverage.NewQuadrature(ctx, k, density, n, uint64(seed)))
				plainErrors[seed] = worstCase(k, bases, x, optimalWeights(k, bases, x))
				errors[seed] = worstCase(k, bases, rule.Nodes, must(rule.Weights(ctx, kernels.Means(k, rule.Nodes, bases), 1)))
			})
			plain.add(n, median(plainErrors))
			optimised.add(n, median(errors))
			fmt.Printf("%-16s n = %3d  λ = %.0e  plain %.1e  optimised %.1e  ratio %.3g\n", label(k), n, density.Lambda(), median(plainErrors), median(errors), median(plainErrors)/median(errors))
		}
		if k.Family == kernels.Gaussian && dim == 2 {
			draw("optimised-density", "Gaussian kernel under a 2-dimensional normal", "nodes", "squared worst-case error", []*curve{plain, optimised})
		}
	}
}

// scores compares sampled leverage scores with exact ones.
func scores() {
	const n, lambda = 4096, 1e-3
	for _, k := range []kernels.Product{isotropic(kernels.Gaussian, 2, 1), isotropic(kernels.Matern32, 2, 1), isotropic(kernels.Gaussian, 8, 4), isotropic(kernels.Matern32, 8, 12)} {
		dim := len(k.Lengthscales)
		x := measure.FromUnit(uniformNodes(10*n, dim, 1), normalBases(dim))
		var exact, sampled []float64
		exactSeconds := fastest(1, func() { exact = must(leverage.ExactScores(ctx, k, blas.Rows(x, 0, n), lambda)) })
		seconds := fastest(1, func() { sampled = must(leverage.Scores(ctx, k, blas.Rows(x, 0, n), lambda, 1)) })
		tenfold := fastest(1, func() { must(leverage.Scores(ctx, k, x, lambda, 1)) })
		ratios := slices.Sorted(slices.Values(floats.DivTo(make([]float64, n), sampled, exact)))
		fmt.Printf("%-16s d(λ) %.1f, sampled %.1f; ratios %.2f to %.2f, 90%% in %.2f to %.2f; exact %.3f s, sampled %.3f s, and %.3f s for ten times the nodes\n",
			label(k), floats.Sum(exact), floats.Sum(sampled), ratios[0], ratios[n-1], ratios[n/20], ratios[n-n/20], exactSeconds, seconds, tenfold)
	}
}

// landmarks compares the ways of making a factor, by the part of K that each misses.
func landmarks() {
	const n = 2048
	for _, k := range []kernels.Product{isotropic(kernels.Gaussian, 2, 0.7), isotropic(kernels.Matern52, 2, 2), isotropic(kernels.Gaussian, 8, 4), isotropic(kernels.Matern52, 8, 6)} {
		dim := len(k.Lengthscales)
		x := measure.FromUnit(uniformNodes(n, dim, 1), normalBases(dim))
		gram := kernels.Cross(k, x, x)
		nystrom := func(way leverage.Landmarks) func(int) *mat.Dense {
			return func(rank int) *mat.Dense {
				return must(leverage.NewNystrom(ctx, k, x, leverage.Options{Landmarks: way, MaxRank: rank})).Features(x)
			}
		}
		fourier := func(sampling randomfeatures.Sampling) func(int) *mat.Dense {
			return func(rank int) *mat.Dense { return must(randomfeatures.New(k, rank, sampling, 1)).Features(x) }
		}
		var curves []*curve
		fmt.Printf("%s: ‖K − FFᵀ‖/‖K‖ at rank 32, 64, … 256\n", label(k))
		for _, way := range []struct {
			name     string
			features func(rank int) *mat.Dense
		}{
			{"Nyström, pivoted", nystrom(leverage.Pivoted)}, {"Nyström, scored", nystrom(leverage.Scored)}, {"Nyström, uniform", nystrom(leverage.Uniform)},
			{"Fourier, Sobol", fourier(randomfeatures.Sobol)}, {"Fourier, iid", fourier(randomfeatures.IID)},
		} {
			c := &curve{name: way.name}
			for rank := 32; rank <= 256; rank *= 2 {
				var gap mat.Dense
				features := way.features(rank)
				gap.Mul(features, features.T())
				gap.Sub(&gap, gram)
				c.add(rank, mat.Norm(&gap, 2)/mat.Norm(gram, 2))
			}
			fmt.Printf("  %-17s %.1e\n", c.name, c.values)
			curves = append(curves, c)
		}
		if k.Family == kernels.Gaussian && dim == 2 {
			draw("low-rank-factors", "Gaussian kernel on 2,048 normal points in the plane", "rank", "relative error of the Gram matrix", curves)
		}
	}
}
