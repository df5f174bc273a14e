package modelfile

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"
)

func mustParse(t testing.TB, text string, set ...string) *Model {
	t.Helper()
	m, err := Parse("m.yaml", []byte(text), set...)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

const twoVariables = "variables:\n  x: normal(0, 1)\n  y: normal(0, 1)\noutputs: {g: x}\n"

func agree(got, want float64) bool {
	return got == want || math.IsNaN(got) && math.IsNaN(want) || math.Abs(got-want) <= 1e-13*math.Abs(want) && !math.IsInf(want, 0)
}

// Each case runs on columns, with x = 2 and y = -3, and again folded to a constant.
func TestExpressionValues(t *testing.T) {
	nan := math.NaN()
	models := []*Model{mustParse(t, twoVariables), mustParse(t, "constants: {x: 2, y: -3}\nvariables: {u: poisson(1)}\noutputs: {g: u}")}
	for text, want := range map[string]float64{
		"-x^2": -4, "x^-1": 0.5, "x^3^x": 512, "x**-x*3": 0.75, "-x^-x": -0.25, "y^3": -27, "x^-2.5": math.Pow(2, -2.5), "y^0.5": nan, "x^0.3": math.Pow(2, 0.3),
		"1/x": 0.5, "x - y - 1": 4, "12/x/y": -2, "x*-y": 6, "010 + .5 + 1e1 + 1_000 + 2.": 1022.5, "99999999999999999999*x": 2e20, "y %% x": 1, "3*x %% 4": 6, "x^-x^2": 0.0625, "1e-1*x - 2E+1": -19.8, "-.inf": math.Inf(-1),
		"x > y": 1, "x <= y": 0, "x >= 2": 1, "x ≥ 2": 1, "max(y,0.5,0,0e1)": 0.5, "x == 2": 1, "x != 2": 0, "y < 0 < x": 1, "y < x <= x + 1 < 3": 0, "(x > 0) == (y > 0)": 0, "x > 0 & y > 0": 0, "x > 0 or y > 0": 1, "!(x > 0) + not(y > 0)": 1,
		"max(y, x, 1)": 2, "min(x)": 2, "pmin(x, y)": -3, "step(x) + step(y) + step(x - 2)": 1, "sign(y)": -1, "round(x + 0.5)": 2, "EXP(x)": math.Exp(2),
		"max(log(y), inf)": nan, "min(0, log(y))": nan, "step(log(y))": nan, "log(y) > 0": nan, "log(y) != 0": nan, "sign(log(y))": nan,
		"ifelse(log(y), 1, 2)": nan, "ifelse(y > 0, log(y), 7)": 7, "y > 0 && log(y) > 0": 0, "y < 0 || log(y) > 0": 1, "x > 0 && log(y) > 0": nan,
		"log(8, x)": 3, "plogis(logit(1/x/x))": 0.25, "pnorm(x)": 0.9772498680518208, "qnorm(pnorm(1, y, x), y, x)": 1, "qnorm(x)": nan, "pnorm(0, 0, y)": nan,
		"dnorm(y, y, x)": 0.19947114020071635, "lgamma(x + 3)": math.Log(24), "lbeta(x, 3)": -math.Log(12), "cos(pi*x)": 1,
	} {
		for _, m := range models {
			q, err := m.Quantity(text)
			if err != nil {
				t.Fatal(err)
			}
			var got [1]float64
			if q.Evaluate(got[:], mat.NewDense(1, 2, []float64{2, -3})); !agree(got[0], want) {
				t.Errorf("%s = %v, want %v", text, got[0], want)
			}
		}
	}
}

func TestEveryOperationPropagatesNaN(t *testing.T) {
	for name, op := range operations {
		for at := range min(op.arity, 2) {
			args, got := [3][]float64{{0.5}, {0.5}, {0.5}}, []float64{0}
			args[at][0] = math.NaN()
			if op.apply(got, args[0], args[1], args[2]); !math.IsNaN(got[0]) && name != "||" {
				t.Errorf("%s gives %v when argument %d is NaN", name, got[0], at+1)
			}
		}
	}
}

func TestPowersMatchPow(t *testing.T) {
	m, xs := mustParse(t, twoVariables), []float64{0, 0.3, 1, 7.7, -1.5, math.Inf(1)}
	for p := -33.0; p <= 33; p += 0.5 {
		q, err := m.Quantity(fmt.Sprint("x^", p))
		if err != nil {
			t.Fatal(err)
		}
		got := make([]float64, len(xs))
		q.Evaluate(got, mat.NewDense(len(xs), 1, xs))
		for i, x := range xs {
			if !agree(got[i], math.Pow(x, p)) {
				t.Errorf("%v^%v = %v", x, p, got[i])
			}
		}
	}
}

// Random expressions reuse their parts, which exercises the sharing of nodes and registers.
func TestProgramsMatchDirectEvaluation(t *testing.T) {
	type term struct {
		text string
		at   func(x, y float64) float64
	}
	m, points := mustParse(t, twoVariables), mat.NewDense(blockRows+7, 2, nil)
	points.Apply(func(i, j int, _ float64) float64 { return math.Sin(float64(3*i + j)) }, points)
	forms := []struct {
		format string
		of     func(a, b float64) float64
	}{
		{"(%s + %s)", func(a, b float64) float64 { return a + b }}, {"(%s - %s)", func(a, b float64) float64 { return a - b }},
		{"(%s * %s)", func(a, b float64) float64 { return a * b }}, {"max(%s, %s)", func(a, b float64) float64 { return max(a, b) }},
		{"ifelse(%s > 0, %[2]s, %[1]s)", func(a, b float64) float64 { return map[bool]float64{true: b, false: a}[a > 0] }},
	}
	rapid.Check(t, func(t *rapid.T) {
		terms := []term{{"x", func(x, _ float64) float64 { return x }}, {"y", func(_, y float64) float64 { return y }}, {"0.5", func(_, _ float64) float64 { return 0.5 }}}
		for range 7 {
			a, b, form := rapid.SampledFrom(terms).Draw(t, "a"), rapid.SampledFrom(terms).Draw(t, "b"), rapid.SampledFrom(forms).Draw(t, "form")
			terms = append([]term{{fmt.Sprintf(form.format, a.text, b.text), func(x, y float64) float64 { return form.of(a.at(x, y), b.at(x, y)) }}}, terms...)
		}
		q, err := m.Quantity(terms[0].text)
		if err != nil {
			t.Fatal(err)
		}
		got := make([]float64, blockRows+7)
		q.Evaluate(got, points)
		for i, v := range got {
			if want := terms[0].at(points.At(i, 0), points.At(i, 1)); v != want {
				t.Fatalf("%s, row %d: got %v, want %v", terms[0].text, i, v, want)
			}
		}
	})
}

func TestExpressionErrors(t *testing.T) {
	m := mustParse(t, twoVariables)
	for text, want := range map[string]string{
		"": "empty", "x +": "ends too soon", "2x": `unexpected "x"`, "x (y)": "unknown function", "(x": "never closed", "x)": `unexpected ")"`,
		"x // 2": `unexpected "/"`, "0,5": "decimal point", "x = 1": "==", "5%": "0.05", "min(x, 20,000)": "thousands separator", "max(x,0,05)": "decimal point", "x > 0 == y > 0": "put brackets", "exp(x = 1)": "by position", "2e": `unexpected "e"`, "x.y @": "unknown name", "x[1]": "indexed", "!x": "brackets", "if (x) 1 else 2": "ifelse",
		"sqr(x)": `did you mean "sqrt"`, "exp(x, y)": "takes 1 argument, not 2", "max()": "not 0", "X": `did you mean "x"`, "1e999": "64 bits", `"a"`: "unexpected",
		strings.Repeat("(", 201) + "x" + strings.Repeat(")", 201): "200 deep", strings.Repeat("-", 201) + "x": "200 deep", strings.Repeat("x^", 20000) + "x": "200 deep",
	} {
		if _, err := m.Quantity(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: got %v, want %s", text, err, want)
		}
	}
	if _, err := m.Quantity(strings.Repeat("x*y + ", 20000) + strings.Repeat("(", 200) + "x" + strings.Repeat(")", 200)); err != nil {
		t.Errorf("a long sum: %v", err)
	}
}

func FuzzExpression(f *testing.F) {
	for _, text := range []string{"-x^2.5 + max(y, 1e3)", "ifelse(x < y <= 2 & !(y), pnorm(x, 0, y), .inf)", "x %% 2 or log(y, 2)", "(x, y)"} {
		f.Add(text)
	}
	m := mustParse(f, twoVariables)
	f.Fuzz(func(t *testing.T, text string) {
		q, err := m.Quantity(text)
		if err != nil {
			return
		}
		got := make([]float64, 2)
		if q.Evaluate(got, mat.NewDense(2, 2, []float64{2, -3, 2, -3})); !agree(got[0], got[1]) {
			t.Fatalf("equal rows gave %v", got)
		}
	})
}
