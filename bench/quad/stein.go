package main

import (
	"context"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/points"
	"github.com/nestquad/nestquad/quad"
)

var drawCount = flag.Int("draws", 1000, "length of each chain in the stein study")

const coefficients, observations = 10, 200

// logistic is the posterior of a logistic regression with N(0, 5²) priors.
type logistic struct {
	x *mat.Dense
	y []float64
}

func normals(rng *rand.Rand, n int, sd float64) []float64 {
	v := make([]float64, n)
	for i := range v {
		v[i] = sd * rng.NormFloat64()
	}
	return v
}

func newLogistic(rng *rand.Rand) logistic {
	l := logistic{mat.NewDense(observations, coefficients, normals(rng, observations*coefficients, 1)), make([]float64, observations)}
	truth := normals(rng, coefficients, 0.5)
	for i := range l.y {
		if rng.Float64() < 1/(1+math.Exp(-floats.Dot(l.x.RawRowView(i), truth))) {
			l.y[i] = 1
		}
	}
	return l
}

type state struct {
	at, score  []float64
	logDensity float64
}

func (l logistic) state(beta []float64) state {
	s := state{beta, floats.ScaleTo(make([]float64, coefficients), -1./25, beta), -floats.Dot(beta, beta) / 50}
	for i, y := range l.y {
		eta := floats.Dot(l.x.RawRowView(i), beta)
		odds := math.Exp(eta)
		s.logDensity += y*eta - math.Log1p(odds)
		floats.AddScaled(s.score, y-odds/(1+odds), l.x.RawRowView(i))
	}
	return s
}

// chain runs Hamiltonian Monte Carlo. One leap is the Langevin sampler, and
// none is random-walk Metropolis.
func (l logistic) chain(rng *rand.Rand, n, leaps int, step float64) (draws, scores *mat.Dense) {
	draws, scores = mat.NewDense(n, coefficients, nil), mat.NewDense(n, coefficients, nil)
	current := l.state(make([]float64, coefficients))
	for i := -500; i < n; i++ {
		next, momentum := current, normals(rng, coefficients, 1)
		energy := floats.Dot(momentum, momentum)/2 - current.logDensity
		kick := step / 2 * float64(min(leaps, 1))
		for range max(leaps, 1) {
			floats.AddScaled(momentum, kick, next.score)
			next = l.state(floats.AddScaledTo(make([]float64, coefficients), next.at, step, momentum))
			floats.AddScaled(momentum, kick, next.score)
		}
		if math.Log(rng.Float64()) < energy+next.logDensity-floats.Dot(momentum, momentum)/2 {
			current = next
		}
		if i >= 0 {
			draws.SetRow(i, current.at)
			scores.SetRow(i, current.score)
		}
	}
	return draws, scores
}

// means is the reference, which owes nothing to package quad: importance
// sampling on Sobol points from a wide normal, less the mean of a multiple of the
// score that cancels most of the error.
func (l logistic) means(rng *rand.Rand) []float64 {
	const n, widening = 1 << 19, 1.15
	draws, _ := l.chain(rng, 10000, 3, 0.1)
	var covariance mat.SymDense
	var factor mat.Cholesky
	stat.CovarianceMatrix(&covariance, draws, nil)
	factor.Factorize(&covariance)
	z := measure.FromUnit(points.Take(points.NewSobol(coefficients, 1), 0, n), slices.Repeat([]measure.Base{measure.StandardNormal}, coefficients))
	var x mat.Dense
	x.Mul(z, factor.RawU())
	centre, means, score := make([]float64, coefficients), make([]float64, coefficients), make([]float64, coefficients)
	for k := range centre {
		centre[k] = stat.Mean(mat.Col(nil, k, draws), nil)
	}
	total, peak := 0.0, l.state(centre).logDensity
	for i := range n {
		s := l.state(floats.AddScaledTo(x.RawRowView(i), centre, widening, x.RawRowView(i)))
		weight := math.Exp(s.logDensity - peak + floats.Dot(z.RawRowView(i), z.RawRowView(i))/2)
		total += weight
		floats.AddScaled(means, weight, s.at)
		floats.AddScaled(score, weight, s.score)
	}
	for k := range means {
		means[k] = (means[k] + floats.Dot(mat.Col(nil, k, &covariance), score)) / total
	}
	return means
}

func stein() {
	rng := rand.New(rand.NewPCG(1, 1))
	l := newLogistic(rng)
	truth := l.means(rng)
	for _, sampler := range []struct {
		name  string
		leaps int
		step  float64
	}{{"Hamiltonian", 3, 0.1}, {"Langevin", 1, 0.17}, {"random walk", 0, 0.13}} {
		var plain, ours, widths []float64
		covered, seconds := 0, 0.0
		for range *runs {
			draws, scores := l.chain(rng, *drawCount, sampler.leaps, sampler.step)
			start := time.Now()
			results := must(quad.Stein(context.Background(), draws, scores, draws, quad.SteinOptions{}))
			seconds += time.Since(start).Seconds()
			for k, r := range results {
				if r.Method != "stein" && *verbose {
					fmt.Println(r.Warnings, r.Choices)
				}
				plain, ours = append(plain, stat.Mean(mat.Col(nil, k, draws), nil)-truth[k]), append(ours, r.Estimate-truth[k])
				if widths = append(widths, r.Interval.HalfWidth()); r.Interval.Contains(truth[k]) {
					covered++
				}
			}
		}
		slices.Sort(widths)
		fmt.Printf("%-12s mean squared error: plain %.2g, Stein %.2g, ratio %.0f; coverage %s, median half-width %.2g; %.2f s a chain\n", sampler.name,
			floats.Dot(plain, plain)/float64(len(plain)), floats.Dot(ours, ours)/float64(len(ours)), floats.Dot(plain, plain)/floats.Dot(ours, ours),
			percent(covered, len(ours)), widths[len(widths)/2], seconds/float64(*runs))
	}
}
