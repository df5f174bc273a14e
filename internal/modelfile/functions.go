package modelfile

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize/english"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mathext"

	"github.com/nestquad/nestquad/measure"
)

// An operation sets dst from its first arity operands. dst is none of them.
// Each gives NaN for a NaN operand unless the operand cannot affect the result.
type operation struct {
	arity int
	apply func(dst, a, b, c []float64)
}

func unary(f func(float64) float64) operation {
	return operation{1, func(dst, a, _, _ []float64) {
		for i, x := range a[:len(dst)] {
			dst[i] = f(x)
		}
	}}
}

func binary(f func(x, y float64) float64) operation {
	return operation{2, func(dst, a, b, _ []float64) {
		b = b[:len(dst)]
		for i, x := range a[:len(dst)] {
			dst[i] = f(x, b[i])
		}
	}}
}

// truth is 1 or 0, or NaN if x or y is.
func truth(holds bool, x, y float64) float64 {
	bit := 0
	if holds {
		bit = 1
	}
	if math.IsNaN(x) || math.IsNaN(y) {
		return math.NaN()
	}
	return float64(bit)
}

// The operations that f spends its time in have loops of their own, with no call in them.
var operations = map[string]operation{
	"+": {2, func(dst, a, b, _ []float64) { floats.AddTo(dst, a, b) }},
	"-": {2, func(dst, a, b, _ []float64) { floats.SubTo(dst, a, b) }},
	"*": {2, func(dst, a, b, _ []float64) { floats.MulTo(dst, a, b) }},
	"/": {2, func(dst, a, b, _ []float64) { floats.DivTo(dst, a, b) }},
	"max": {2, func(dst, a, b, _ []float64) {
		for i := range dst {
			dst[i] = max(a[i], b[i])
		}
	}},
	"min": {2, func(dst, a, b, _ []float64) {
		for i := range dst {
			dst[i] = min(a[i], b[i])
		}
	}},
	"<": {2, func(dst, a, b, _ []float64) {
		for i := range dst {
			dst[i] = truth(a[i] < b[i], a[i], b[i])
		}
	}},
	"sqrt": {1, func(dst, a, _, _ []float64) {
		for i := range dst {
			dst[i] = math.Sqrt(a[i])
		}
	}},
	"ifelse": {3, func(dst, condition, yes, no []float64) {
		for i, c := range condition {
			switch {
			case c == 0:
				dst[i] = no[i]
			case math.IsNaN(c):
				dst[i] = c
			default:
				dst[i] = yes[i]
			}
		}
	}},
	"negate": {1, func(dst, a, _, _ []float64) { floats.ScaleTo(dst, -1, a) }},
	"<=":     binary(func(x, y float64) float64 { return truth(x <= y, x, y) }),
	"==":     binary(func(x, y float64) float64 { return truth(x == y, x, y) }),
	"!=":     binary(func(x, y float64) float64 { return truth(x != y, x, y) }),
	"&&":     binary(and),
	"||":     binary(func(x, y float64) float64 { return not(and(not(x), not(y))) }),
	"not":    unary(not),
	"^":      binary(math.Pow),
	"%":      binary(modulo),

	"exp": unary(math.Exp), "expm1": unary(math.Expm1),
	"log": unary(math.Log), "log1p": unary(math.Log1p), "log2": unary(math.Log2), "log10": unary(math.Log10),
	"abs": unary(math.Abs), "cbrt": unary(math.Cbrt), "hypot": binary(math.Hypot),
	"sin": unary(math.Sin), "cos": unary(math.Cos), "tan": unary(math.Tan),
	"asin": unary(math.Asin), "acos": unary(math.Acos), "atan": unary(math.Atan), "atan2": binary(math.Atan2),
	"sinh": unary(math.Sinh), "cosh": unary(math.Cosh), "tanh": unary(math.Tanh),
	"asinh": unary(math.Asinh), "acosh": unary(math.Acosh), "atanh": unary(math.Atanh),
	"floor": unary(math.Floor), "ceil": unary(math.Ceil), "trunc": unary(math.Trunc), "round": unary(math.RoundToEven),
	"erf": unary(math.Erf), "erfc": unary(math.Erfc), "gamma": unary(math.Gamma),
	"sign":   unary(func(x float64) float64 { return truth(x > 0, x, x) - truth(x < 0, x, x) }),
	"lgamma": unary(func(x float64) float64 { v, _ := math.Lgamma(x); return v }),
	"lbeta":  binary(mathext.Lbeta),
	"logit":  unary(func(p float64) float64 { return math.Log(p / (1 - p)) }),
	"plogis": unary(func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }),
	"dnorm":  unary(func(x float64) float64 { return math.Exp(-x*x/2) / (math.Sqrt2 * math.SqrtPi) }),
	"pnorm":  unary(measure.StandardNormal.ToUnit),
	"qnorm": unary(func(p float64) float64 {
		if !(p >= 0 && p <= 1) {
			return math.NaN()
		}
		return mathext.NormalQuantile(p)
	}),
}

func not(x float64) float64 { return truth(x == 0, x, x) }

// and is false if either side is, as in R, so that x > 0 && log(x) > 1 is safe.
func and(x, y float64) float64 {
	if x == 0 || y == 0 {
		return 0
	}
	return truth(true, x, y)
}

// modulo has the sign of y, as in R.
func modulo(x, y float64) float64 {
	r := math.Mod(x, y)
	if r != 0 && r < 0 != (y < 0) {
		r += y
	}
	return r
}

var synonyms = map[string]string{
	"pmin": "min", "pmax": "max", "ceiling": "ceil", "ln": "log", "pow": "^", "mod": "%",
	"qlogis": "logit", "expit": "plogis", "logistic": "plogis", "invlogit": "plogis",
}

// function builds a call as the user wrote it.
func (g *graph) function(written string, args []*node) (*node, error) {
	name := strings.ToLower(written)
	if other, ok := synonyms[name]; ok {
		name = other
	}
	switch n := len(args); {
	case (name == "min" || name == "max") && n > 0:
		result := args[0]
		for _, arg := range args[1:] {
			result = g.apply(name, result, arg)
		}
		return result, nil
	case name == "step" && n == 1:
		return g.apply("<", g.constant(0), args[0]), nil
	case name == "log" && n == 2:
		return g.apply("/", g.apply("log", args[0]), g.apply("log", args[1])), nil
	case name == "qnorm" && n == 3:
		return g.apply("+", args[1], g.apply("*", g.scale(args[2]), g.apply(name, args[0]))), nil
	case (name == "pnorm" || name == "dnorm") && n == 3:
		standard := g.apply(name, g.apply("/", g.apply("-", args[0], args[1]), g.scale(args[2])))
		if name == "dnorm" {
			return g.apply("/", standard, args[2]), nil
		}
		return standard, nil
	case name == "step":
		return nil, fmt.Errorf("step takes 1 argument, not %d", n)
	}
	op, ok := operations[name]
	if !ok {
		return nil, fmt.Errorf("unknown function %.40q; %s", written, suggest(written, "functions", functionNames()))
	}
	if len(args) != op.arity {
		return nil, fmt.Errorf("%s takes %s, not %d", written, english.Plural(op.arity, "argument", ""), len(args))
	}
	return g.apply(name, args...), nil
}

// scale is sd, or NaN where that is negative.
func (g *graph) scale(sd *node) *node {
	return g.apply("ifelse", g.apply("<", sd, g.constant(0)), g.constant(math.NaN()), sd)
}

func functionNames() []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(operations)), maps.Keys(synonyms))
	names = slices.DeleteFunc(append(names, "step"), func(name string) bool { return name == "negate" || !unicode.IsLetter(rune(name[0])) })
	slices.Sort(names)
	return names
}
