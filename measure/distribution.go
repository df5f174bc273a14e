package measure

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/nestquad/nestquad"
)

// A Distribution is a law with its arguments, which are as in R. New checks them.
type Distribution struct {
	law  *law
	args []Param
}

// A law is a family of distributions, as a map from a base variate.
type law struct {
	name     string
	argNames []string
	base     Base
	linear   bool // the map is affine
	discrete bool
	// requires says in words what valid checks. All arguments are finite,
	// unless infiniteArgs is set.
	requires     string
	valid        func(args []float64) bool
	infiniteArgs bool
	// score, where set, is a costly smooth function of the base variate and of
	// the first shapeArgs arguments. It is tabulated when those are constant.
	score     func(z float64, args []float64) float64
	shapeArgs int
	// value maps the base variate, or its score, to the variable.
	value func(x float64, args []float64) float64
}

var laws = map[string]*law{}

func register(l law) *law {
	laws[l.name] = &l
	return &l
}

func (l *law) with(args ...Param) Distribution { return Distribution{l, args} }

func (l *law) accepts(args []float64) bool {
	for _, a := range args {
		if math.IsNaN(a) || math.IsInf(a, 0) && !l.infiniteArgs {
			return false
		}
	}
	return l.valid(args)
}

func (l *law) refuse(args []float64) error {
	return nestquad.BadInput("%s needs finite arguments with %s; got %s", l.name, l.requires, nestquad.DescribePoint(l.argNames, args))
}

// Named returns the distribution that a model file calls name.
func Named(name string, args ...Param) (Distribution, error) {
	l, ok := laws[name]
	if !ok {
		return Distribution{}, nestquad.BadInput("unknown distribution %q; the distributions are %s",
			name, strings.Join(slices.Sorted(maps.Keys(laws)), ", "))
	}
	if l != dirichletLaw && len(args) != len(l.argNames) {
		return Distribution{}, nestquad.BadInput("%s(%s) takes %d arguments, not %d",
			name, strings.Join(l.argNames, ", "), len(l.argNames), len(args))
	}
	return l.with(args...), nil
}
