package simulator

import (
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
)

// testModel sends the columns x, y, k, sum and seed.
func testModel() Model {
	return Model{
		Variables: []string{"x", "y"}, Constants: []Constant{{"k", 3}}, Derived: []string{"sum"}, Outputs: []string{"value", "noise"},
		Derive: func(points *mat.Dense) (*mat.Dense, error) {
			var sum mat.Dense
			sum.Mul(points, mat.NewVecDense(2, []float64{1, 1}))
			return &sum, nil
		},
	}
}

// program returns a streaming simulator for testModel that first runs the awk
// statements each on every row. Its outputs are k·(x + y) and the seed.
func program(each string) Command {
	return Command(`awk -F, 'NR == 1 { print "value,noise"; next } { ` + each + `; printf "%.17g,%s\n", $3 * $4, $5 }'`)
}

// testPoints has i in the first column of row i, and a random number in the second.
func testPoints(n int) *mat.Dense {
	points, random := mat.NewDense(n, 2, nil), rand.New(rand.NewPCG(1, 2))
	for i := range n {
		points.SetRow(i, []float64{float64(i), random.NormFloat64()})
	}
	return points
}

// evaluate makes one run of one batch, with testModel unless config has a model.
func evaluate(t testing.TB, config Config, points *mat.Dense) (*mat.Dense, Totals, error) {
	t.Helper()
	if config.Model.Variables == nil {
		config.Model = testModel()
	}
	var totals Totals
	config.Progress = func(now Totals) { totals = now }
	s, err := Open(t.Context(), config)
	if err != nil {
		return nil, totals, err
	}
	outputs := mat.NewDense(points.RawMatrix().Rows, s.Outputs(), nil)
	err = s.Evaluate(t.Context(), outputs, points)
	return outputs, totals, errors.Join(err, s.Close())
}

// expected is what every route must return for testModel with seed 0.
func expected(points *mat.Dense) *mat.Dense {
	want, seeds := mat.DenseCopyOf(points), newIdentifier(0, Model{}.header(""))
	for i := range points.RawMatrix().Rows {
		point := points.RawRowView(i)
		seed, _ := seeds.next(point)
		want.SetRow(i, []float64{3 * (point[0] + point[1]), float64(seed)})
	}
	return want
}

func checkRun(t *testing.T, config Config, points *mat.Dense) Totals {
	t.Helper()
	got, totals, err := evaluate(t, config, points)
	if err != nil {
		t.Fatal(err)
	}
	if want := expected(points); !mat.Equal(got, want) {
		t.Fatalf("got\n%v\nwant\n%v", mat.Formatted(got, mat.Excerpt(3)), mat.Formatted(want, mat.Excerpt(3)))
	}
	return totals
}

func checkError(t *testing.T, err error, badInput bool, wants ...string) {
	t.Helper()
	if err == nil || errors.Is(err, nestquad.ErrBadInput) != badInput {
		t.Fatalf("got %v; want an error, with bad input %v", err, badInput)
	}
	for _, want := range wants {
		if !strings.Contains(err.Error(), want) {
			t.Errorf("%q is missing from: %v", want, err)
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newJournal(t testing.TB) string { return filepath.Join(t.TempDir(), "run.journal") }

func TestSeedsOfRepeatedRowsAreDistinctAndIgnoreBatching(t *testing.T) {
	const n = 50_000
	alone, mixed, other := newIdentifier(1, Model{}.header("a")), newIdentifier(1, Model{}.header("b")), newIdentifier(2, Model{}.header("a"))
	seen, mean := map[int32]bool{}, 0.0
	for i := range n {
		seed, id := alone.next([]float64{1, 0})
		mixed.next([]float64{2, float64(i)})
		mixedSeed, mixedID := mixed.next([]float64{1, 0})
		otherSeed, _ := other.next([]float64{1, 0})
		if seed <= 0 || seen[seed] || mixedSeed != seed || mixedID == id || otherSeed == seed {
			t.Fatalf("repeat %d: seeds %d, %d and %d, ids %v and %v", i, seed, mixedSeed, otherSeed, id, mixedID)
		}
		seen[seed], mean = true, mean+float64(seed)/math.MaxInt32/n
	}
	if math.Abs(mean-0.5) > 4/math.Sqrt(12*n) {
		t.Errorf("the seeds' mean is %v of their range", mean)
	}
}

func TestJournalReusesWhatApplies(t *testing.T) {
	config := Config{Route: program(""), Journal: newJournal(t)}
	for _, step := range []struct {
		rows int
		want Totals
	}{{20, Totals{20, 20, 0}}, {20, Totals{20, 0, 20}}, {50, Totals{50, 30, 20}}, {5, Totals{5, 0, 5}}} {
		if got := checkRun(t, config, testPoints(step.rows)); got != step.want {
			t.Errorf("%d rows: got %+v, want %+v", step.rows, got, step.want)
		}
	}
	config.Seed = 1
	if _, totals, err := evaluate(t, config, testPoints(5)); err != nil || totals.Reused != 0 {
		t.Errorf("another seed: %+v, %v", totals, err)
	}
}

// The fixture pins the format, the seeds and the ids: its simulator cannot run.
func TestJournalOfVersionOneResumes(t *testing.T) {
	config := Config{Route: Command("./model"), Journal: newJournal(t)}
	if err := os.WriteFile(config.Journal, must(os.ReadFile("testdata/version-1.journal")), 0o600); err != nil {
		t.Fatal(err)
	}
	got, _, err := evaluate(t, config, mat.NewDense(3, 2, []float64{1, 0.5, 1, 0.5, -2, 1e-9}))
	if want := []float64{4.5, 4.5, -5.999999997}; err != nil || !slices.Equal(mat.Col(nil, 0, got), want) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestForeignJournalIsRefusedAndUntouched(t *testing.T) {
	path := newJournal(t)
	checkRun(t, Config{Route: program(""), Journal: path}, testPoints(3))
	before := append(must(os.ReadFile(path)), "a torn rec"...)
	if err := os.WriteFile(path, before, 0o600); err != nil {
		t.Fatal(err)
	}
	for want, change := range map[string]func(*Config){
		"another simulator":       func(c *Config) { c.Route = program("1") },
		"[k = 3] and not [k = 4]": func(c *Config) { c.Model.Constants[0].Value = 4 },
		"the variables [x, y]":    func(c *Config) { c.Model.Variables[0] = "z" },
		"outputs [value, noise]":  func(c *Config) { c.Model.Outputs = []string{"noise"} },
		"distributions":           func(c *Config) { c.Model.Definition = "sum: x - y" },
	} {
		config := Config{Model: testModel(), Route: program(""), Journal: path}
		change(&config)
		_, err := Open(t.Context(), config)
		checkError(t, err, true, want)
	}
	if !slices.Equal(must(os.ReadFile(path)), before) {
		t.Error("the journal has changed")
	}
}

func TestBadConfigurationWritesNothing(t *testing.T) {
	for want, change := range map[string]func(*Config){
		"needs a Route":    func(c *Config) { c.Route = nil },
		"command is empty": func(c *Config) { c.Route = Command(" ") },
		"from 1 to":        func(c *Config) { c.Jobs = -1 },
		"negative":         func(c *Config) { c.Retries = -1 },
		"random seed":      func(c *Config) { c.Model.Variables[0] = "seed" },
		"twice":            func(c *Config) { c.Model.Outputs[0] = "x" },
		"Derive":           func(c *Config) { c.Model.Derive = nil },
		"http://":          func(c *Config) { c.Route = UMBridge{URL: "localhost:4242"} },
		"--array":          func(c *Config) { c.Route = Slurm{"true", []string{"--array=1-2"}} },
		"row_id":           func(c *Config) { c.Route, c.Model.Outputs = ByHand{os.Stdout}, []string{"row_id"} },
	} {
		config := Config{Model: testModel(), Route: program(""), Journal: newJournal(t)}
		change(&config)
		_, err := Open(t.Context(), config)
		checkError(t, err, true, want)
		if _, err := os.Stat(config.Journal); err == nil {
			t.Errorf("%s: a journal was made", want)
		}
	}
}
