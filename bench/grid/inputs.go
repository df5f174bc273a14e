package main

import (
	"context"
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/internal/modelfile"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/points"
)

func path(model string) string { return filepath.Join("bench", "grid", "models", model+".yaml") }

func load(model string) *modelfile.Model { return must(modelfile.Load(path(model))) }

// simulate returns n independent draws of a model's variables, and its outputs there.
func simulate(m *modelfile.Model, n int) (x, y *mat.Dense) {
	bases := m.Measure.Bases()
	x = must(m.Measure.Map(measure.FromUnit(points.Take(points.NewIID(len(bases), 1), 0, n), bases)))
	y = mat.NewDense(n, len(m.Outputs), nil)
	must(0, m.G.Evaluate(context.Background(), y, x))
	return x, y
}

// posterior returns n draws of three standard normals, their scores, and a function of them.
func posterior(n int) (draws, scores, values *mat.Dense) {
	draws = measure.FromUnit(points.Take(points.NewIID(3, 1), 0, n), slices.Repeat([]measure.Base{measure.StandardNormal}, 3))
	scores, values = new(mat.Dense), mat.NewDense(n, 1, nil)
	scores.Scale(-1, draws)
	values.Apply(func(i, _ int, _ float64) float64 {
		return math.Tanh(draws.At(i, 0)+draws.At(i, 1)) * math.Exp(draws.At(i, 2)/3)
	}, values)
	return draws, scores, values
}

// save writes the matrices side by side to a new CSV file in dir.
func save(dir string, names []string, blocks ...*mat.Dense) string {
	file := must(os.CreateTemp(dir, "*.csv"))
	w := csv.NewWriter(file)
	must(0, w.Write(names))
	for i := range blocks[0].RawMatrix().Rows {
		var row []string
		for _, block := range blocks {
			for _, v := range block.RawRowView(i) {
				row = append(row, strconv.FormatFloat(v, 'g', -1, 64))
			}
		}
		must(0, w.Write(row))
	}
	w.Flush()
	must(0, w.Error())
	must(0, file.Close())
	return file.Name()
}

// withBudget returns the arguments of a command on a model.
func withBudget(command, model string, flags ...string) func(int, string) []string {
	return func(size int, _ string) []string {
		return append([]string{command, path(model), "--budget", fmt.Sprint(size)}, flags...)
	}
}
