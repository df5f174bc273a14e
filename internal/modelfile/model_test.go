package modelfile

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/nestquad/nestquad"
	"github.com/nestquad/nestquad/measure"
	"github.com/nestquad/nestquad/points"
)

func examples(t testing.TB) []string {
	paths, err := filepath.Glob("../../examples/*.yaml")
	if err != nil || len(paths) < 10 {
		t.Fatal(paths, err)
	}
	inFolders, _ := filepath.Glob("../../examples/*/*.yaml")
	return append(paths, inFolders...)
}

func sample(m *Model, n int) (*mat.Dense, error) {
	bases := m.Measure.Bases()
	return m.Measure.Map(measure.FromUnit(points.Take(points.NewIID(len(bases), 1), 0, n), bases))
}

// exercise runs everything that a model offers.
func exercise(m *Model, n int) error {
	x, err := sample(m, n)
	if err != nil {
		return err
	}
	values := mat.NewDense(n, len(m.Outputs), nil)
	if m.G != nil {
		err = m.G.Evaluate(context.Background(), values, x)
	}
	if m.F != nil {
		m.F.Apply(make([]float64, n), values, x)
	}
	for _, d := range m.study {
		for _, arg := range d.args {
			m.quantity(arg, 10).Evaluate(make([]float64, n), x)
		}
	}
	if derive := m.Simulated().Derive; derive != nil && err == nil {
		_, err = derive(x)
	}
	return err
}

func TestExamplesRun(t *testing.T) {
	for _, path := range examples(t) {
		m, err := Load(path)
		if err == nil {
			err = exercise(m, 300)
		}
		if err != nil {
			t.Error(err)
		}
	}
}

const decision = `
constants: {k: 2, twice: 2*k}
variables:
  a: uniform(0, 1)
  b: normal(k*a, 0)
  c: normal(0, 1)
outer: [c, a]
let:
  d: b + twice
  shift: 10*a
outputs:
  cost: d*c
  effect: cost + 1
f: cost - effect + shift + c*k
options:
  Status Quo: {cost: cost, effect: effect}
study:
  mean: normal(d, 1/sqrt(size))
`

func TestModel(t *testing.T) {
	m := mustParse(t, decision, "k = 1.5")
	x, err := m.Measure.Map(mat.NewDense(1, 3, []float64{0.5, 2, 0}))
	if err != nil {
		t.Fatal(err)
	}
	check := func(what string, got any, want string) {
		t.Helper()
		if fmt.Sprint(got) != want {
			t.Errorf("%s: got %v, want %s", what, got, want)
		}
	}
	check("variables", x.RawRowView(0), "[0.5 0.75 2]")
	g := mat.NewDense(1, 2, nil)
	check("g's error", m.G.Evaluate(t.Context(), g, x), "<nil>")
	check("g", g.RawRowView(0), "[7.5 8.5]")
	value := make([]float64, 1)
	m.F.Apply(value, g, mat.NewDense(1, 2, []float64{2, 0.5}))
	check("f", value, "[7]")
	sent := m.Simulated()
	derived, _ := sent.Derive(x)
	check("columns", []any{sent.Variables, sent.Constants, sent.Derived, derived.RawRowView(0)}, "[[a b c] [{k 1.5} {twice 3}] [d shift] [3.75 5]]")
	check("options", m.Options, "[{Status Quo 0 1}]")
	twice, _ := m.Constant("twice")
	check("constant", twice, "3")
	mean, sd := m.quantity(m.study[0].args[0], 16), m.quantity(m.study[0].args[1], 16)
	sd.Evaluate(value, x)
	check("study", []any{m.study[0].law, mean.variables, sd.variables, value}, "[normal [b] [] [0.25]]")
	params, _ := m.Derived([]string{"a", "d"})
	_, err = m.Derived([]string{"shfit"})
	check("derived", []any{len(params), err}, `[1 m.yaml has no variable or let quantity "shfit"; did you mean "shift"?]`)
}

func TestFIsSafeForConcurrentUse(t *testing.T) {
	m := mustParse(t, decision)
	var wg sync.WaitGroup
	for worker := range 8 {
		wg.Go(func() {
			j, got := mat.NewDense(1000, 2, slices.Repeat([]float64{float64(worker), 0}, 1000)), make([]float64, 1000)
			if m.F.Apply(got, j, mat.NewDense(1000, 2, nil)); slices.Min(got) != float64(worker) || slices.Max(got) != float64(worker) {
				t.Errorf("worker %d got %v", worker, got[:3])
			}
		})
	}
	wg.Wait()
}

func TestAnyIdentifierIsAName(t *testing.T) {
	for name := range strings.FieldsSeq("count e final y n call no null true nil in let or and not matches max pi len map p.died θ x\u0304 मूल्य t0 size") {
		m := mustParse(t, strings.ReplaceAll("variables:\n  @: uniform(3, 3)\nouter: [@]\noutputs:\n  g: max(@, 1) + @*@\nf: g + @", "@", name))
		g := mat.NewDense(1, 1, nil)
		if err := m.G.Evaluate(t.Context(), g, mat.NewDense(1, 1, []float64{3})); err != nil || g.At(0, 0) != 12 {
			t.Errorf("%s: got %v, %v", name, g.At(0, 0), err)
		}
	}
}

func TestAccentsMatchInEitherForm(t *testing.T) {
	mustParse(t, "variables:\n  coût: normal(0, 1)\noutputs: {g: cou\u0302t}")
}

func TestFaultsNameTheLine(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{"variables", "variabels", `line 3: unknown key "variabels" in a model file; did you mean "variables"?`},
		{"b + twice", "b + twise", `line 9: d: unknown name "twise"; did you mean "twice"?`},
		{"b + twice", "shift", "line 9: d: shift is used before it is defined, on line 10"},
		{"normal(0, 1)", "normal(0, -1)", "line 6: variable c: normal needs"},
		{"normal(0, 1)", "normal(0)", "line 6: c: normal(mean, sd) takes 2"},
		{"normal(0, 1)", "gauss(0, 1)", `line 6: c: unknown distribution "gauss"`},
		{"normal(0, 1)", "normal(d, 1)", "line 6: c: d is a let quantity"},
		{"normal(0, 1)", "3", "line 6: c: \"3\" is not a distribution"},
		{"  cost: d*c\n  effect: cost + 1", "  cost = d*c", "line 12: an output needs a name and a colon"},
		{"  c:", "  if:", `line 6: "if" is a keyword`},
		{"  c:", "  k:", "line 6: k is already the constant on line 2"},
		{"  c:", "  a:", `line 6: variables has "a" twice`},
		{"  c:", "  c, e:", "line 6: c, e: only dirichlet"},
		{"  c:", "\tc:", "not tabs"},
		{"k: 2,", "k: 2,5,", "line 2: \"5\" is not a name"},
		{"k: 2,", "k: a,", "line 2: k: a is a variable"},
		{"[c, a]", "[b]", "line 5: variable b: it is outer but depends on the inner variable a"},
		{"[c, a]", "[c, d]", `line 7: outer names "d", which is a let quantity`},
		{"[c, a]", "[c, c]", `line 7: outer names "c" twice`},
		{"[c, a]", "[a]", "line 14: f: c is an inner variable"},
		{"+ shift", "+ d", "line 14: f: d depends on the inner variable b"},
		{"  effect:", "  k: 1\n  effect:", "line 15: f: k is both an output and the constant"},
		{"f: cost", "f: !(c) + cost", "line 14: YAML takes"},
		{"let:", "correlation: [[a, b, 0.9], [b, c, 0.9], [a, c, -0.9]]\nlet:", "line 8: correlation: the matrix of"},
		{"let:", "correlation:\n- [a, c, 1.2]\nlet:", "line 9: correlation [a, c, 1.2]"},
		{"let:", "correlation: [a, z, 0.1]\nlet:", `line 8: correlation names "z"`},
		{"effect: effect}", "effect: efect}", `line 16: the effect of option "Status Quo" is "efect", which is not an output; did you mean "effect"?`},
		{", effect: effect}", "}", "line 16: option \"Status Quo\" has no effect"},
		{"  shift:", "  size: 1\n  shift:", "line 19: mean: size is set by --size"},
		{"study:", "---\nstudy:", "a second YAML document"},
		{"study:", "#" + strings.Repeat(" ", maxBytes), "larger than 1 MB"},
		{"[c, a]", "&loop [*loop]", "aliases expanded"},
		{"[c, a]", "[&a [" + strings.Repeat("c,", 2000) + "]" + strings.Repeat(",*a", 2000) + "]", "aliases expanded"},
		{"  c:", "  " + strings.Repeat("v,", 400) + "c:", "already the variable"},
	} {
		_, err := Parse("m.yaml", []byte(strings.Replace(decision, c.old, c.new, 1)))
		if !errors.Is(err, nestquad.ErrBadInput) || !strings.HasPrefix(err.Error(), "m.yaml") || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40q: got %v, want %s", c.new, err, c.want)
		}
	}
	for set, want := range map[string]string{"twise=1": `did you mean "twice"`, "k": "name=value", "k=1,5": "not a number", "k=a": "not a number", "a=1": "no constant"} {
		if _, err := Parse("m.yaml", []byte(decision), set); !errors.Is(err, nestquad.ErrBadInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("--set %s: got %v, want %s", set, err, want)
		}
	}
}

func TestVariableLimit(t *testing.T) {
	text := "outputs: {g: v0}\nvariables:\n"
	for i := range measure.MaxVariables {
		text += fmt.Sprintf("  v%d: normal(0, 1)\n", i)
	}
	mustParse(t, text)
	if _, err := Parse("m.yaml", []byte(text+"  more: poisson(1)")); err == nil || !strings.Contains(err.Error(), "line 1003: there are more than 1000") {
		t.Errorf("got %v", err)
	}
}

func TestFaultsWhileRunningNameTheLine(t *testing.T) {
	for text, want := range map[string]string{
		strings.Replace(decision, "d*c", "log(c)", 1):     "line 12: cost: output 1 of g is NaN at a = ",
		strings.Replace(decision, "10*a", "sqrt(-a)", 1):  "line 10: shift is NaN at a = ",
		strings.Replace(decision, "k*a, 0", "0, -a*k", 1): "line 5: variable b: normal needs",
	} {
		m := mustParse(t, text)
		if err := m.Locate(exercise(m, 50)); !errors.Is(err, nestquad.ErrBadInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestSimulatorModel(t *testing.T) {
	const text = "variables:\n  p, q: dirichlet(1, 2)\noutputs: [u, v]\n"
	m := mustParse(t, text)
	if _, err := m.Problem(nil); m.G != nil || m.F != nil || err == nil || !slices.Equal(m.Simulated().Variables, []string{"p", "q"}) {
		t.Errorf("got %+v, %v", m, err)
	}
	if _, err := Parse("m.yaml", []byte(text+"let: {seed: p}")); err == nil {
		t.Error("a quantity may be called seed")
	}
}

func TestAnOpenQuoteIsTracedToItsLine(t *testing.T) {
	_, err := Parse("m.yaml", []byte("variables:\n  x: \"normal(0, 1)\noutputs: {g: x}\n"))
	if err == nil || !strings.Contains(err.Error(), "begins on line 2") {
		t.Errorf("got %v", err)
	}
}

func TestFingerprint(t *testing.T) {
	original := mustParse(t, decision).Simulated().Definition
	if original != "2b84e4d3e169d560ae2d983c83616bab01c597e79d9cc259fae7c1a829f97927" {
		t.Errorf("the fingerprint is now %s, so stored journals would be refused", original)
	}
	for _, c := range []struct {
		old, new string
		same     bool
	}{
		{"10*a", "(10 * a) # a comment", true}, {"f: cost", "f: 2*cost", true}, {"[c, a]", "[a, c]", true}, {"k: 2", "k:\u00a02.0", true}, {"let:", "LET:", true},
		{"k: 2", "k: 3", false}, {"10*a", "10/a", false}, {"10*a", "11*a", false}, {"b + twice", "a + twice", false},
		{"normal(0, 1)", "uniform(0, 1)", false}, {"let:", "correlation: [a, c, 0.1]\nlet:", false},
	} {
		if got := mustParse(t, strings.Replace(decision, c.old, c.new, 1)).Simulated().Definition; (got == original) != c.same {
			t.Errorf("%q: the same is %v", c.new, !c.same)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(decision))
	for _, path := range examples(f) {
		text, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		m, err := Parse("m.yaml", text)
		if err == nil {
			err = exercise(m, 2)
		}
		if err != nil && !errors.Is(err, nestquad.ErrBadInput) {
			t.Fatalf("%v is not bad input", err)
		}
	})
}

func BenchmarkRow(b *testing.B) {
	const rows = 4096
	for _, name := range []string{"option-shock", "two-treatments", "power-10", "large-loss"} {
		m, err := Load("../../examples/" + name + ".yaml")
		if err != nil {
			b.Fatal(err)
		}
		x, _ := sample(m, rows)
		values, dst := mat.NewDense(rows, len(m.Outputs), nil), make([]float64, rows)
		for _, part := range []string{"g", "f"} {
			b.Run(name+"/"+part, func(b *testing.B) {
				for b.Loop() {
					if part == "f" {
						m.F.Apply(dst, values, x)
					} else if err := m.G.Evaluate(b.Context(), values, x); err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*rows), "ns/row")
			})
		}
	}
}

func ExampleParse() {
	m, _ := Parse("model.yaml", []byte(`
constants: {strike: 100}
variables:
  price: lognormal(4.6, 0.3)
outputs:
  call: max(price - strike, 0)
`), "strike=90")
	values := mat.NewDense(2, 1, nil)
	_ = m.G.Evaluate(context.Background(), values, mat.NewDense(2, 1, []float64{80, 120}))
	fmt.Println(m.Outputs, values.RawMatrix().Data)
	// Output: [call] [0 30]
}
