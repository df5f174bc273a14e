package main

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/binary"
	"fmt"
	"log"
	"math"
	"math/cmplx"
	"os"
	"os/exec"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/nestquad/nestquad/kernels"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/points"
	"github.com/nestquad/nestquad/quad"
)

// sobolev selects 128 nodes for periodic Sobolev kernels, knowing nothing of lattices.
func sobolev() {
	ctx := context.Background()
	fmt.Println("squared worst-case error at 128 nodes: median (largest) over seeds")
	for _, c := range []struct {
		dim, order int
		published  float64
	}{{1, 1, 2.01e-4}, {1, 3, 4.63e-13}, {2, 1, 1.40e-2}, {3, 3, 3.26e-4}} {
		e := kernels.Embed(kernels.PeriodicSobolev{Order: c.order}, make([]measure.Base, c.dim))
		squaredError := func(r quad.Rule) float64 {
			if c.dim == 1 && c.order > 1 {
				return fourierError(r, c.order)
			}
			return math.Pow(must(r.WorstCaseError(context.Background(), e)), 2)
		}
		var greedy, polished []float64
		start := time.Now()
		for seed := range uint64(*runs) {
			rule := must(quad.Select(ctx, quad.Greedy(e, points.Take(points.NewSobol(c.dim, seed), 0, 16384)), 128))
			greedy = append(greedy, squaredError(rule))
			polished = append(polished, squaredError(must(quad.Polish(ctx, rule.Nodes, e, quad.PolishOptions{})).Rule))
		}
		slices.Sort(greedy)
		slices.Sort(polished)
		fmt.Printf("d=%d s=%d  published %.3g  greedy %.3g (%.3g)  polished %.3g (%.3g)  %.2f s a rule\n", c.dim, c.order, c.published,
			greedy[*runs/2], greedy[*runs-1], polished[*runs/2], polished[*runs-1], time.Since(start).Seconds()/float64(*runs))
	}
}

// fourierError is the squared worst-case error on the circle as a sum of squares,
// which keeps its digits where the usual formula has cancelled.
func fourierError(r quad.Rule, order int) float64 {
	shortfall := 1 - floats.Sum(r.Weights)
	sum := shortfall * shortfall
	for m := 1.0; m <= 4096; m++ {
		var coefficient complex128
		for i, w := range r.Weights {
			coefficient += cmplx.Rect(w, 2*math.Pi*m*r.Nodes.At(i, 0))
		}
		sum += 2 * real(coefficient*cmplx.Conj(coefficient)) / math.Pow(m, float64(2*order))
	}
	return sum
}

//go:embed greedy.py
var greedyPeer string

// selection times Greedy beside NumPy, on the same candidates.
func selection() {
	const nodes, pool = 512, 20000
	for _, c := range []struct {
		family      kernels.Family
		dim         int
		lengthscale float64
	}{{kernels.Gaussian, 2, 0.05}, {kernels.Gaussian, 4, 0.4}, {kernels.Gaussian, 10, 1}, {kernels.Matern32, 4, 0.5}} {
		candidates := points.Take(points.NewSobol(c.dim, 1), 0, pool)
		e := kernels.Embed(kernels.Product{Family: c.family, Lengthscales: slices.Repeat([]float64{c.lengthscale}, c.dim)}, make([]measure.Base, c.dim))
		var rule quad.Rule
		ours := math.Inf(1)
		for range 3 {
			start := time.Now()
			rule = must(quad.Select(context.Background(), quad.Greedy(e, candidates), nodes))
			ours = min(ours, time.Since(start).Seconds())
		}
		var input bytes.Buffer // the peer gets the kernel means free
		input.Write(must(binary.Append(nil, binary.LittleEndian, append(candidates.RawMatrix().Data, e.Means(candidates)...))))
		peer := exec.Command("python", "-c", greedyPeer, c.family.String(), fmt.Sprint(c.dim), fmt.Sprint(c.lengthscale), fmt.Sprint(nodes))
		peer.Stdin, peer.Stderr = &input, os.Stderr
		var seconds, explained float64
		if _, err := fmt.Sscan(string(must(peer.Output())), &seconds, &explained); err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%-8v d=%-2d  ours %.3f s, squared error %.3g   NumPy %.3f s, %.3g   ratio %.1f\n",
			c.family, c.dim, ours, math.Pow(must(rule.WorstCaseError(context.Background(), e)), 2), seconds, e.Integral-explained, seconds/ours)
	}
}
