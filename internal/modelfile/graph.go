package modelfile

import "math"

// A node is a constant, an input, or an operation on other nodes.
type node struct {
	op    string // a key of operations, or one of the two leaves
	args  [3]*node
	bits  uint64 // of a constant
	input int
}

const (
	constantLeaf = "constant"
	inputLeaf    = "input"
)

func (n *node) value() float64 { return math.Float64frombits(n.bits) }

// A graph makes nodes. Equal expressions get the same node, so each is evaluated once.
type graph struct{ nodes map[node]*node }

func newGraph(room int) *graph { return &graph{make(map[node]*node, min(room, maxBytes/4))} }

func (g *graph) intern(n node) *node {
	known, ok := g.nodes[n]
	if !ok {
		known = new(n)
		g.nodes[n] = known
	}
	return known
}

func (g *graph) constant(v float64) *node {
	return g.intern(node{op: constantLeaf, bits: math.Float64bits(v)})
}

func (g *graph) input(index int) *node { return g.intern(node{op: inputLeaf, input: index}) }

// apply returns op(args…), as a constant if every argument is one.
func (g *graph) apply(op string, args ...*node) *node {
	switch op {
	case ">":
		return g.apply("<", args[1], args[0])
	case ">=":
		return g.apply("<=", args[1], args[0])
	}
	n := node{op: op}
	var values [4]float64
	folds := true
	for i, arg := range args {
		n.args[i], values[i] = arg, arg.value()
		folds = folds && arg.op == constantLeaf
	}
	if folds {
		operations[op].apply(values[3:], values[0:1], values[1:2], values[2:3])
		return g.constant(values[3])
	}
	if op == "^" && args[1].op == constantLeaf {
		const mostHalves = 64 // beyond this, products lose more digits than math.Pow
		if halves := 2 * values[1]; halves == math.Trunc(halves) && halves != 0 && math.Abs(halves) <= mostHalves {
			return g.power(args[0], int(halves))
		}
	}
	return g.intern(n)
}

// power is x^(halves/2), by squaring and at most one square root.
func (g *graph) power(x *node, halves int) *node {
	switch {
	case halves < 0:
		return g.apply("/", g.constant(1), g.power(x, -halves))
	case halves == 1:
		return g.apply("sqrt", x)
	case halves == 2:
		return x
	case halves%4 == 0:
		root := g.power(x, halves/2)
		return g.apply("*", root, root)
	}
	odd := 2 - halves%2
	return g.apply("*", g.power(x, halves-odd), g.power(x, odd))
}

// ordered lists the nodes that roots need, each after its arguments, and gives each one's place.
func ordered(roots []*node) ([]*node, map[*node]int) {
	var order []*node
	place := map[*node]int{}
	var visit func(*node)
	visit = func(n *node) {
		if _, seen := place[n]; seen || n == nil {
			return
		}
		for _, arg := range n.args {
			visit(arg)
		}
		place[n] = len(order)
		order = append(order, n)
	}
	for _, root := range roots {
		visit(root)
	}
	return order, place
}
