package modelfile

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
)

// MaxDepth is how deeply an expression may nest. A long sum or product is not deep.
const MaxDepth = 200

const namePattern = `[\pL_][\pL\pN_.]*`

var (
	tokenPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`((?:\d[\d_]*\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)|(-?\.(?:inf|Inf|INF)\b)|(` + namePattern + `)|\*\*|%%|[<>=!]=|&&|\|\||\S`)
	})
	wholeName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^` + namePattern + `$`) })

	errTooDeep = fmt.Errorf("the expression nests more than %d deep, which is the limit; name some of its parts under let", MaxDepth)
)

// operators maps ours to the parser's.
var operators = map[string]string{
	"+": "+", "-": "-", "−": "-", "–": "-", "*": "*", "/": "/", "^": "^", "**": "^", "%%": "%", "(": "(", ")": ")", ",": ",",
	"<": "<", "<=": "<=", ">": ">", ">=": ">=", "==": "==", "!=": "!=",
	"&": "&&", "&&": "&&", "and": "&&", "|": "||", "||": "||", "or": "||",
}

// advice is for what people bring from other languages.
var advice = map[string]string{
	"=":    "compare with ==, and give arguments by position",
	"%":    "write 5% as 0.05, and a remainder as a %% b",
	"?":    "write ifelse(condition, a, b)",
	"if":   "if is a keyword; write ifelse(condition, a, b)",
	"else": "else is a keyword; write ifelse(condition, a, b)",
	"[":    "names cannot be indexed, and only round brackets group",
	"!":    "write !(condition), with the brackets",
	"×":    "multiply with *",
}

func isKeyword(name string) bool { return name == "if" || name == "else" }

// A syntax is a parsed expression. The parser sees each name and number as t0,
// t1, …, so that none of its own words, built-ins or integer rules apply.
type syntax struct {
	root   ast.Node
	tokens []string
}

// word returns the name or number that an identifier stands for.
func (s *syntax) word(n ast.Node) (string, bool) {
	id, ok := n.(*ast.IdentifierNode)
	if !ok {
		return "", false
	}
	index, _ := strconv.Atoi(id.Value[1:])
	return s.tokens[index], true
}

func parse(text string) (*syntax, error) {
	s := &syntax{}
	var source strings.Builder
	var starts []int
	depth, afterOperand := 0, false
	for _, m := range tokenPattern().FindAllStringSubmatchIndex(text, -1) {
		token, operand := text[m[0]:m[1]], m[2] >= 0 || m[4] >= 0 || m[6] >= 0
		if token == "!" && strings.HasPrefix(strings.TrimSpace(text[m[1]:]), "(") {
			token, operand = "not", true // as a call, it has no precedence to get wrong
		}
		starts = append(starts, source.Len())
		switch operator, isOperator := operators[token]; {
		case isOperator && (!operand || afterOperand): // "or" may also name an odds ratio
			source.WriteString(operator + " ")
			afterOperand = token == ")"
		case operand && !isKeyword(token):
			fmt.Fprintf(&source, "t%d ", len(s.tokens))
			afterOperand = true
		case advice[token] != "":
			return nil, fmt.Errorf("unexpected %q: %s", token, advice[token])
		default:
			return nil, fmt.Errorf("unexpected %q; an expression has numbers, names, + - * / ^, comparisons and functions", token)
		}
		s.tokens = append(s.tokens, token)
		switch token {
		case ")":
			depth--
		case "(":
			if depth++; depth > MaxDepth {
				return nil, errTooDeep
			}
		}
	}
	switch {
	case len(s.tokens) == 0:
		return nil, errors.New("the expression is empty")
	case depth > 0:
		return nil, fmt.Errorf("a bracket is never closed in %.60q; between { and }, put quotes around an expression with commas", text)
	}
	tree, err := parser.ParseWithConfig(source.String(), &conf.Config{})
	if err != nil {
		return nil, s.explain(err, starts, text)
	}
	s.root = tree.Node
	return s, nil
}

// explain restates the parser's error in the user's own tokens.
func (s *syntax) explain(err error, starts []int, text string) error {
	var located *file.Error
	if !errors.As(err, &located) || strings.Contains(located.Message, "nesting") {
		return errTooDeep
	}
	if strings.Contains(located.Message, "EOF") {
		return fmt.Errorf("%.60q ends too soon", text)
	}
	at := 0
	for at+1 < len(starts) && starts[at+1] <= located.From {
		at++
	}
	hint := ""
	if token := s.tokens[at]; token == "," {
		hint = "; numbers take a decimal point and no thousands separator"
	} else if _, isOperator := operators[token]; !isOperator || token == "(" {
		hint = "; an operator such as * is missing before it"
	}
	return fmt.Errorf("unexpected %q in %.60q%s", s.tokens[at], text, hint)
}

// A scope gives the value of a name, or says why it has none here.
type scope func(name string) (*node, error)

// A translator turns one syntax tree into nodes of a graph.
type translator struct {
	*syntax
	graph *graph
	scope scope
	done  map[ast.Node]*node // a < b < c holds b twice
}

func (g *graph) translator(text string, scope scope) (*translator, error) {
	s, err := parse(text)
	return &translator{s, g, scope, map[ast.Node]*node{}}, err
}

func (g *graph) expression(text string, scope scope) (*node, error) {
	t, err := g.translator(text, scope)
	if err != nil {
		return nil, err
	}
	return t.value(t.root, 0)
}

// call reads text as name(arguments).
func (g *graph) call(text string, scope scope) (name string, args []*node, err error) {
	t, err := g.translator(text, scope)
	if err != nil {
		return "", nil, err
	}
	call, ok := t.root.(*ast.CallNode)
	if !ok {
		return "", nil, fmt.Errorf("%.60q is not a distribution such as normal(0, 1); fixed numbers go under constants, and formulas under let", text)
	}
	name, _ = t.word(call.Callee)
	args, err = t.values(1, call.Arguments...)
	return name, args, err
}

func (t *translator) values(depth int, trees ...ast.Node) ([]*node, error) {
	nodes := make([]*node, len(trees))
	for i, tree := range trees {
		var err error
		if nodes[i], err = t.value(tree, depth); err != nil {
			return nil, err
		}
	}
	return nodes, nil
}

func (t *translator) value(tree ast.Node, depth int) (n *node, err error) {
	if depth > MaxDepth {
		return nil, errTooDeep
	}
	if n = t.done[tree]; n == nil {
		n, err = t.translate(tree, depth)
		t.done[tree] = n
	}
	return n, err
}

func (t *translator) translate(tree ast.Node, depth int) (*node, error) {
	switch tree := tree.(type) {
	case *ast.UnaryNode:
		operand, err := t.value(tree.Node, depth+1)
		if err != nil || tree.Operator == "+" {
			return operand, err
		}
		return t.graph.apply("negate", operand), nil
	case *ast.BinaryNode:
		left, err := t.value(tree.Left, depth)
		if err != nil {
			return nil, err
		}
		right, err := t.value(tree.Right, depth+1)
		if err != nil {
			return nil, err
		}
		return t.graph.apply(tree.Operator, left, right), nil
	case *ast.CallNode:
		name, _ := t.word(tree.Callee)
		args, err := t.values(depth+1, tree.Arguments...)
		if err != nil {
			return nil, err
		}
		return t.graph.function(name, args)
	}
	word, ok := t.word(tree)
	if !ok {
		return nil, errors.New("this is not an arithmetic expression")
	}
	if !strings.ContainsAny(word[:1], "-.0123456789") {
		return t.scope(word)
	}
	v, err := strconv.ParseFloat(strings.Replace(strings.ToLower(word), ".inf", "inf", 1), 64)
	if err != nil {
		return nil, fmt.Errorf("%.40q is not a number that fits in 64 bits", word)
	}
	return t.graph.constant(v), nil
}
