package modelfile

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

// maxDepth is how deeply an expression may nest. A long sum or product is not deep.
const maxDepth = 200

// The levels of the operators, loosest first, as in R. Signs and then ^ bind tighter still.
const (
	orLevel = 1 + iota
	andLevel
	comparisonLevel
	sumLevel
	productLevel
	remainderLevel
)

var levels = map[string]int{
	"||": orLevel, "&&": andLevel, "+": sumLevel, "-": sumLevel, "*": productLevel, "/": productLevel, "%": remainderLevel,
	"<": comparisonLevel, "<=": comparisonLevel, ">": comparisonLevel, ">=": comparisonLevel, "==": comparisonLevel, "!=": comparisonLevel,
}

// A scope gives the value of a name, or says why it has none here.
type scope func(name string) (*node, error)

// A parser turns one expression into nodes of a graph, by precedence climbing.
type parser struct {
	graph      *graph
	scope      scope
	text, rest string
	token      string // as written
	operator   string // its usual spelling; "or" may also name an odds ratio
	depth      int
}

// parse checks that read takes all of text.
func (g *graph) parse(text string, scope scope, read func(*parser) error) error {
	if err := checkTokens(text); err != nil {
		return err
	}
	p := &parser{graph: g, scope: scope, text: text, rest: text}
	p.advance()
	if err := read(p); err != nil {
		return err
	}
	return p.expect("")
}

func (g *graph) expression(text string, scope scope) (n *node, err error) {
	err = g.parse(text, scope, func(p *parser) (err error) {
		n, err = p.chain(orLevel)
		return err
	})
	return n, err
}

// call reads text as name(arguments).
func (g *graph) call(text string, scope scope) (name string, args []*node, err error) {
	err = g.parse(text, scope, func(p *parser) (err error) {
		if name = p.advance(); nameLength(name) > 0 && p.token == "(" {
			if args, err = p.arguments(); err != nil || p.token == "" {
				return err
			}
		}
		return fmt.Errorf("%.60q is not a distribution such as normal(0, 1); fixed numbers go under constants, and formulas under let", text)
	})
	return name, args, err
}

// advance returns the token that it leaves behind.
func (p *parser) advance() string {
	token := p.token
	p.token, p.rest = cutToken(p.rest)
	p.operator = cmp.Or(spellings[p.token], p.token)
	return token
}

func (p *parser) expect(token string) error {
	if p.token != token {
		return p.unexpected()
	}
	p.advance()
	return nil
}

func (p *parser) unexpected() error {
	hint := ""
	switch token := p.token; {
	case token == "":
		return fmt.Errorf("%.60q ends too soon", p.text)
	case token == ",":
		hint = "; numbers take a decimal point and no thousands separator"
	case token == "(" || token == "!" || nameLength(token)+numberLength(token) > 0:
		hint = "; an operator such as * is missing before it"
	case token != ")" && p.operator != "^" && levels[p.operator] == 0:
		hint = "; an expression has numbers, names, + - * / ^, comparisons and functions"
	}
	return fmt.Errorf("unexpected %.40q in %.60q%s", p.token, p.text, hint)
}

// chain reads operands that are joined by operators of at least the given level.
func (p *parser) chain(loosest int) (*node, error) {
	left, err := p.operand()
	var compared *node // the right side of the latest comparison
	for previous := ""; err == nil && levels[p.operator] >= loosest; {
		operator, level := p.operator, levels[p.operator]
		p.advance()
		right, err := p.chain(level + 1)
		switch {
		case err != nil:
			return nil, err
		case level != comparisonLevel || levels[previous] != comparisonLevel:
			left = p.graph.apply(operator, left, right)
		case strings.ContainsAny(previous, "<>") && strings.ContainsAny(operator, "<>"):
			left = p.graph.apply("&&", left, p.graph.apply(operator, compared, right))
		default:
			return nil, fmt.Errorf("%s follows %s in %.60q; put brackets around one comparison, or join the two with &", operator, previous, p.text)
		}
		previous, compared = operator, right
	}
	return left, err
}

// operand reads a term with its signs and its exponent.
func (p *parser) operand() (*node, error) {
	if p.depth > maxDepth {
		return nil, fmt.Errorf("the expression nests more than %d deep, which is the limit; name some of its parts under let", maxDepth)
	}
	p.depth++
	defer func() { p.depth-- }()
	if sign := p.operator; sign == "-" || sign == "+" {
		p.advance()
		n, err := p.operand()
		if err != nil || sign == "+" {
			return n, err
		}
		return p.graph.apply("negate", n), nil
	}
	base, err := p.term()
	if err != nil || p.operator != "^" {
		return base, err
	}
	p.advance()
	exponent, err := p.operand()
	if err != nil {
		return nil, err
	}
	return p.graph.apply("^", base, exponent), nil
}

// term reads a number, a name, a call or an expression in brackets.
func (p *parser) term() (*node, error) {
	word := p.token
	switch {
	case word == "(":
		p.advance()
		n, err := p.chain(orLevel)
		if err != nil {
			return nil, err
		}
		return n, p.expect(")")
	case numberLength(word) > 0:
		v, err := strconv.ParseFloat(strings.Replace(strings.ToLower(p.advance()), ".inf", "inf", 1), 64)
		if err != nil {
			return nil, fmt.Errorf("%.40q is not a number that fits in 64 bits", word)
		}
		return p.graph.constant(v), nil
	case word == "!": // as a call, it has no precedence to get wrong
		word = "not"
	case nameLength(word) == 0:
		return nil, p.unexpected()
	}
	if p.advance(); p.token != "(" {
		return p.scope(word)
	}
	args, err := p.arguments()
	if err != nil {
		return nil, err
	}
	return p.graph.function(word, args)
}

// arguments reads a list in brackets.
func (p *parser) arguments() (args []*node, err error) {
	for p.advance(); p.token != ")"; p.advance() {
		arg, err := p.chain(orLevel)
		if err != nil {
			return nil, err
		}
		if args = append(args, arg); p.token != "," {
			break
		}
	}
	return args, p.expect(")")
}
