package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime/debug"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/gp"
	"github.com/nestquad/nestquad/kernels"
	"github.com/nestquad/nestquad/leverage"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/points"
	"github.com/nestquad/nestquad/randomfeatures"
)

const nugget = 1e-10

// againstDense gives SciPy's dense solve and each general solver the same 8,192 nodes.
func againstDense() {
	const n = 8192
	for _, k := range standardKernels {
		dim := len(k.Lengthscales)
		x, values := uniformNodes(n, dim, 1), make([]float64, n)
		for i := range values {
			values[i] = integrand(x.RawRowView(i))
		}
		peer := askPeer(map[string]any{
			"study": "dense", "family": k.Family.String(), "lengthscale": k.Lengthscales[0], "nugget": nugget,
			"nodes": x.RawMatrix().Data, "values": values, "means": kernels.Means(k, x, make([]measure.Base, dim)),
		})
		peerError := math.Abs(peer["integral"] - 1)
		fmt.Printf("%s: SciPy %.3f s, error %.1e\n", label(k), peer["seconds"], peerError)
		for _, solver := range []gp.Solver{{}, {Method: gp.Dense}, {Method: gp.Nystrom, Rank: 1024}, {Method: gp.Features}, {Method: gp.Sparse}, {Method: gp.CG}} {
			// A short support needs the constant trend.
			t := integrate(1, x, gp.Prior{Kernel: k, Nugget: nugget, ZeroMean: solver.Method != gp.Sparse}, solver, integrand)
			fmt.Printf("  %-8v %v  %6.1f× as fast, %.3g× the error\n", solver.Method, t, peer["seconds"]/t.seconds, t.error/peerError)
		}
	}
}

// million finds weights at rank 512, or the numerical rank if that is lower.
func million() {
	for _, k := range standardKernels {
		if k.Family == kernels.Gaussian && len(k.Lengthscales) == 2 {
			k = isotropic(kernels.Gaussian, 2, 0.1) // so that the rank is not lower
		}
		var trials []trial
		for _, n := range []int{100_000, 1_000_000} {
			x := uniformNodes(n, len(k.Lengthscales), 1)
			t := integrate(1, x, gp.Prior{Kernel: k, Nugget: nugget}, gp.Solver{Method: gp.Nystrom, Rank: 512, MaxMemory: 1e9}, integrand)
			fmt.Printf("%-16s N = %7d  %v\n", label(k), n, t)
			trials = append(trials, trial{seconds: t.seconds})
		}
		fmt.Printf("  ten times the nodes take %.1f times as long; peak memory %.0f MB\n", trials[1].seconds/trials[0].seconds, peakMegabytes())
	}
}

// featureSpeed makes a 200,000 × 512 matrix of features, from the start, in fresh memory.
func featureSpeed() {
	const n, m = 200_000, 512
	timed := func(task func()) float64 {
		best := math.Inf(1)
		for range 3 {
			debug.FreeOSMemory() // the peer pays for fresh pages too
			best = min(best, fastest(1, task))
		}
		return best
	}
	for _, dim := range []int{2, 8} {
		x, lengthscale := uniformNodes(n, dim, 1), 0.04*float64(dim*dim+1)/2
		peer := askPeer(map[string]any{"study": "features", "rows": n, "columns": m, "dim": dim, "lengthscale": lengthscale})
		fmt.Printf("d = %d: scikit-learn's Nystroem %.3f s, RBFSampler %.3f s (Gaussian kernel)\n", dim, peer["nystrom"], peer["fourier"])
		for _, family := range []kernels.Family{kernels.Gaussian, kernels.Matern52} {
			k := isotropic(family, dim, lengthscale)
			for way, name := range map[leverage.Landmarks]string{leverage.Uniform: "uniform", leverage.Pivoted: "pivoted"} {
				var factor *leverage.Nystrom
				seconds := timed(func() {
					factor = must(leverage.NewNystrom(ctx, k, x, leverage.Options{Landmarks: way, MaxRank: m}))
					factor.Features(x)
				})
				fmt.Printf("  %v Nyström, %s, rank %d: %.3f s, %.1f× as fast\n", family, name, factor.Len(), seconds, peer["nystrom"]/seconds)
			}
			seconds := timed(func() { must(randomfeatures.New(k, m, randomfeatures.Sobol, 1)).Features(x) })
			fmt.Printf("  %v Fourier: %.3f s, %.1f× as fast\n", family, seconds, peer["fourier"]/seconds)
		}
	}
}

// periodic has mean 1 on the unit cube, and two square-integrable derivatives on the torus.
func periodic(x []float64) float64 {
	product := 1.0
	for _, v := range x {
		product *= 0.5 + 15*v*v*(1-v)*(1-v)
	}
	return product
}

// structured lets auto find each structure, at about a million nodes.
func structured() {
	const side = 1000
	grid := mat.NewDense(side*side, 2, nil)
	for i := range side * side {
		grid.SetRow(i, []float64{(float64(i/side) + 0.5) / side, (float64(i%side) + 0.5) / side})
	}
	for _, c := range []struct {
		name   string
		nodes  *mat.Dense
		kernel kernels.Kernel
		f      func([]float64) float64
	}{
		{"matern32 on a line", uniformNodes(20_000, 1, 1), isotropic(kernels.Matern32, 1, 0.3), integrand},
		{"matern32 on a line", uniformNodes(1e6, 1, 1), isotropic(kernels.Matern32, 1, 0.3), integrand},
		{"matern32 on a grid", grid, isotropic(kernels.Matern32, 2, 0.3), integrand},
		{"Sobolev on a lattice", points.Take(points.NewLattice(1<<20, 4, 1), 0, 1<<20), kernels.PeriodicSobolev{Order: 2}, periodic},
		{"Wendland, scattered", uniformNodes(1e5, 2, 1), kernels.Wendland{Smoothness: 1, Supports: []float64{0.015, 0.015}}, integrand},
	} {
		fmt.Printf("%-21s %v\n", c.name, integrate(1, c.nodes, gp.Prior{Kernel: c.kernel, Nugget: nugget}, gp.Solver{}, c.f))
	}
}

// auto shows what choosing costs, and gains, against always solving densely.
func auto() {
	for _, k := range append(standardKernels, isotropic(kernels.Matern32, 1, 0.3)) {
		for n := 512; n <= 4096; n *= 2 {
			x, prior := uniformNodes(n, len(k.Lengthscales), 1), gp.Prior{Kernel: k, Nugget: nugget}
			chosen, dense := integrate(3, x, prior, gp.Solver{}, integrand), integrate(3, x, prior, gp.Solver{Method: gp.Dense}, integrand)
			fmt.Printf("%-16s N = %4d  %v  %5.1f× dense's speed\n", label(k), n, chosen, dense.seconds/chosen.seconds)
		}
	}
}

// noisyTable regresses a million noisy rows, with variances and leave-one-out residuals at each.
func noisyTable() {
	const n = 1_000_000
	for _, dim := range []int{1, 2} {
		x := measure.FromUnit(uniformNodes(n, dim, 1), normalBases(dim))
		y, truth, random := mat.NewDense(n, 1, nil), make([]float64, n), rand.New(rand.NewPCG(1, 1))
		for i := range truth {
			truth[i] = math.Abs(x.At(i, 0)) + math.Sin(floats.Sum(x.RawRowView(i))/math.Sqrt(float64(dim)))
			y.Set(i, 0, truth[i]+random.NormFloat64())
		}
		var posterior *gp.Posterior
		var mean *mat.Dense
		fit := fastest(1, func() { posterior = must(gp.Fit(ctx, x, y, gp.Search{Points: 512}, gp.Solver{})) })
		fmt.Printf("%v\n  fit %.2f s, mean %.2f s, leave-one-out %.2f s, variance %.2f s, error %.4f; peak memory %.0f MB\n",
			posterior.Design, fit, fastest(1, func() { mean = posterior.Mean.At(x) }), fastest(1, func() { _, _, _ = posterior.LeaveOneOut(ctx) }),
			fastest(1, func() { must(posterior.Variance(ctx, x)) }), floats.Distance(mean.RawMatrix().Data, truth, 2)/math.Sqrt(n), peakMegabytes())
	}
}
