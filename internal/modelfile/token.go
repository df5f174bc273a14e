package modelfile

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// spellings maps the other ways to write an operator to its key in operations.
var spellings = map[string]string{"−": "-", "–": "-", "≤": "<=", "≥": ">=", "≠": "!=", "**": "^", "%%": "%", "&": "&&", "and": "&&", "|": "||", "or": "||"}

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

// nameLength is the length of the name with which text begins, or 0.
func nameLength(text string) int {
	for i, c := range text {
		if c != '_' && !unicode.IsLetter(c) && (i == 0 || c != '.' && !unicode.In(c, unicode.Number, unicode.Mark)) {
			return i
		}
	}
	return len(text)
}

// numberLength is the length of the number with which text begins, or 0.
func numberLength(text string) int {
	const digits = "0123456789"
	rest := strings.TrimPrefix(text, ".")
	if rest == "" || rest[0] < '0' || rest[0] > '9' {
		if n := nameLength(rest); rest != text && strings.EqualFold(rest[:n], "inf") { // YAML's .inf
			return 1 + n
		}
		return 0
	}
	rest = strings.TrimLeft(strings.TrimPrefix(strings.TrimLeft(text, digits+"_"), "."), digits)
	if len(rest) > 1 && (rest[0] == 'e' || rest[0] == 'E') {
		exponent := rest[1:]
		if exponent[0] == '+' || exponent[0] == '-' {
			exponent = exponent[1:]
		}
		if after := strings.TrimLeft(exponent, digits); len(after) < len(exponent) {
			return len(text) - len(after)
		}
	}
	return len(text) - len(rest)
}

// cutToken splits off a number, a name, an operator or one other character. At the end, token is empty.
func cutToken(text string) (token, rest string) {
	text = strings.TrimLeftFunc(text, unicode.IsSpace)
	n := max(numberLength(text), nameLength(text))
	if n == 0 {
		switch _, n = utf8.DecodeRuneInString(text); text[:min(2, len(text))] {
		case "**", "%%", "<=", ">=", "==", "!=", "&&", "||":
			n = 2
		}
	}
	return text[:n], text[n:]
}

// checkTokens finds the faults of notation, which explain more than any that the parser would meet first.
func checkTokens(text string) error {
	open := 0
	for token, rest := cutToken(text); token != ""; token, rest = cutToken(rest) {
		switch {
		case token == "(":
			open++
		case token == ")":
			open--
		case token == "!" && strings.HasPrefix(strings.TrimSpace(rest), "("):
		case token == "," && strings.HasPrefix(rest, "0") && numberLength(rest) > 1 && rest[1] >= '0' && rest[1] <= '9':
			return fmt.Errorf("a comma stands before %.20s, which would pass for an argument of its own; numbers take a decimal point and no thousands separator", rest[:numberLength(rest)])
		case advice[token] != "":
			return fmt.Errorf("unexpected %q: %s", token, advice[token])
		}
	}
	if open > 0 {
		return fmt.Errorf("a bracket is never closed in %.60q; between { and }, put quotes around an expression with commas", text)
	}
	if strings.TrimSpace(text) == "" {
		return errors.New("the expression is empty")
	}
	return nil
}
