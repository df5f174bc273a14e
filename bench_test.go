package nestquad_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/nestquad/nestquad/gp"
	"github.com/nestquad/nestquad/internal/modelfile"
	"github.com/nestquad/nestquad/kernels"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/nkq"
	"github.com/nestquad/nestquad/points"
)

// Run these with and without -tags purego to compare the builds. The programs
// under bench/ time the same work beside other tools.

func BenchmarkWeights(b *testing.B) {
	const dim = 2
	prior := gp.Prior{Kernel: kernels.Product{Family: kernels.Gaussian, Lengthscales: slices.Repeat([]float64{0.3}, dim)}, Nugget: 1e-8}
	for _, method := range []gp.Method{gp.Dense, gp.Nystrom} {
		for _, n := range []int{64, 512, 4096} {
			b.Run(fmt.Sprintf("%v/n=%d", method, n), func(b *testing.B) {
				nodes, design := points.Take(points.NewSobol(dim, 1), 0, n), new(gp.Design)
				for b.Loop() {
					if err := design.Reset(b.Context(), nodes, prior, gp.Solver{Method: method}); err != nil {
						b.Fatal(err)
					}
					if _, err := design.Rule(b.Context(), make([]measure.Base, dim)); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

func example(b *testing.B, name string) nkq.Problem {
	model, err := modelfile.Load(filepath.Join("examples", name+".yaml"))
	if err != nil {
		b.Fatal(err)
	}
	return nkq.Problem{Measure: model.Measure, G: model.G, F: model.F}
}

func BenchmarkEstimate(b *testing.B) {
	for _, name := range []string{"option-shock", "two-treatments"} {
		for _, method := range []nkq.Method{nkq.Auto, nkq.NKQ, nkq.NQMC} {
			for _, budget := range []int{256, 4096, 1 << 16} {
				b.Run(fmt.Sprintf("%s/%v/%d", name, method, budget), func(b *testing.B) {
					problem := example(b, name)
					for b.Loop() {
						if _, err := nkq.Estimate(b.Context(), problem, nkq.Options{Method: method, Budget: budget}); err != nil {
							b.Fatal(err)
						}
					}
				})
			}
		}
	}
}

// BenchmarkCallers gives the time for each estimate when several goroutines ask at once.
func BenchmarkCallers(b *testing.B) {
	problem := example(b, "option-shock")
	for _, callers := range []int{1, 16} {
		b.Run(fmt.Sprint(callers), func(b *testing.B) {
			var group errgroup.Group
			group.SetLimit(callers)
			for range b.N {
				group.Go(func() error {
					_, err := nkq.Estimate(b.Context(), problem, nkq.Options{Budget: 256})
					return err
				})
			}
			if err := group.Wait(); err != nil {
				b.Fatal(err)
			}
		})
	}
}
