package main

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad/blas"
	"github.com/nestquad/nestquad/internal/modelfile"
	"github.com/nestquad/nestquad/internal/table"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/points"
	"github.com/nestquad/nestquad/voi"
)

//go:embed mgcv.R
var mgcvScript string

// simulate returns independent rows of the variables, of any derived quantity in
// a group, and of the net benefits.
func simulate(p problem, m *modelfile.Model, n int, seed uint64) voi.Table {
	bases := m.Measure.Bases()
	values := must(m.Measure.Map(measure.FromUnit(points.Take(points.NewIID(len(bases), seed), 0, n), bases)))
	t := voi.Table{Names: m.Measure.Names(), Parameters: values, Outcomes: mat.NewDense(n, len(m.Outputs), nil)}
	must(0, m.G.Evaluate(context.Background(), t.Outcomes, values))
	for _, q := range p.quantities {
		if slices.Contains(m.Lets(), q.group) {
			derived, wider := make([]float64, n), new(mat.Dense)
			must(m.Quantity(q.group)).Evaluate(derived, values)
			wider.Augment(t.Parameters, blas.Column(derived))
			t.Names, t.Parameters = append(t.Names, q.group), wider
		}
	}
	if m.Options != nil {
		benefits := mat.NewDense(n, len(m.Options), nil)
		benefits.Apply(func(i, k int, _ float64) float64 {
			return p.wtp*t.Outcomes.At(i, m.Options[k].Effect) - t.Outcomes.At(i, m.Options[k].Cost)
		}, benefits)
		t.Outcomes = benefits
	}
	return t
}

func optionNames(t voi.Table) (names []string) {
	for k := range t.Outcomes.RawMatrix().Cols {
		names = append(names, fmt.Sprint("option_", k))
	}
	return names
}

func analyse(t voi.Table) *voi.Analysis {
	return must(voi.FromTable(context.Background(), t, voi.NetBenefits(optionNames(t)...)))
}

// mgcv returns a group's EVPPI from each of some tables of one size, and the seconds for each.
func mgcv(tables []voi.Table, group string) (values []float64, seconds float64) {
	var input bytes.Buffer
	w := table.NewWriter(&input, slices.Concat(tables[0].Names, optionNames(tables[0]))...)
	for _, t := range tables {
		var both mat.Dense
		both.Augment(t.Parameters, t.Outcomes)
		w.Matrix(&both)
	}
	must(0, w.Flush())
	script := must(os.CreateTemp("", "mgcv*.R"))
	defer os.Remove(script.Name()) //nolint:errcheck // a temporary file
	must(script.WriteString(mgcvScript))
	must(0, script.Close())
	command := exec.Command("Rscript", script.Name(), fmt.Sprint(len(tables)), group)
	command.Env = append(os.Environ(), "OPENBLAS_NUM_THREADS=1") // its threads fight on a busy machine
	command.Stdin, command.Stderr = &input, os.Stderr
	for field := range strings.FieldsSeq(string(must(command.Output()))) {
		values = append(values, must(strconv.ParseFloat(field, 64)))
	}
	return values[1:], values[0]
}

func studyTables(p problem) {
	m, tables := must(modelfile.Load(p.path)), make([]voi.Table, cmp.Or(*runs, 50))
	analyses := make([]*voi.Analysis, len(tables))
	for i := range tables {
		tables[i] = simulate(p, m, cmp.Or(*rows, 1000), uint64(i+1))
		analyses[i] = analyse(tables[i])
	}
	fmt.Printf("\n%s: %d tables of %d rows\n%s %10s %10s\n", p.path, len(tables), cmp.Or(*rows, 1000), scoreHeader, "mgcv rmse", "mgcv/ours")
	for _, q := range p.quantities {
		if !q.table {
			continue
		}
		var ours, peer score
		for _, a := range analyses {
			ours.add(q.of(a, m), q)
		}
		if fmt.Print(ours.row(q)); !*alone && q.group != "" && strings.Count(q.group, ",") < 2 {
			values, _ := mgcv(tables, q.group)
			for _, v := range values {
				peer.errors = append(peer.errors, v-q.truth)
			}
			fmt.Printf(" %10.3f %10.2f", peer.rmse(), peer.rmse()/ours.rmse())
		}
		fmt.Println()
	}
}

// voiNames gives our name for each column of the R package's table.
var voiNames = map[string]string{
	"p_side_effects_t1": "p1", "p_side_effects_t2": "p2", "logor_side_effects": "L", "p_hospitalised_total": "ph", "p_died": "pd",
	"lambda_home": "lh", "lambda_hosp": "ls", "rate_longterm": "r", "c_home_care": "ch", "c_hospital": "cs", "c_death": "cd",
	"u_recovery": "ur", "u_home_care": "uh", "u_hospital": "us",
}

func studySpeed() {
	const six, four = "p1,L,ph,pd,lh,ls", "ph,pd,lh,ls"
	m := must(modelfile.Load(chemotherapy.path))
	t := simulate(chemotherapy, m, cmp.Or(*rows, 10000), 1)
	if *params != "" {
		read := must(table.ReadFile(*params, table.Options{}))
		t = voi.Table{Parameters: read.Data, Outcomes: must(table.ReadFile(*nb, table.Options{})).Data}
		for _, name := range read.Names {
			t.Names = append(t.Names, cmp.Or(voiNames[name], name))
		}
	}
	start := time.Now()
	a := analyse(t)
	quantity{group: six}.of(a, m)
	ours := time.Since(start).Seconds()
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	fmt.Printf("%s, %d rows\nours, six parameters:  %.3f s, %d MB\n", blas.Backend(), t.Outcomes.RawMatrix().Rows, ours, memory.Sys/1e6)
	if !*alone {
		values, peer := mgcv([]voi.Table{t}, four)
		fmt.Printf("mgcv, four parameters: %.3f s, giving %.1f\nmgcv/ours: %.1f\n", peer, values[0], peer/ours)
	}
	for _, q := range chemotherapy.quantities {
		if q.size == 0 {
			start = time.Now()
			v := q.of(a, m)
			fmt.Printf("%-18s %8.2f  (%7.2f to %7.2f)  truth %8.2f  inside: %-5v %6.2f s\n",
				q, v.Estimate, v.Interval[0], v.Interval[1], q.truth, v.Interval.Contains(q.truth), time.Since(start).Seconds())
		}
	}
}
