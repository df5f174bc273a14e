package table

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/text/width"
)

// A number is a cell's value, and what its spelling says about the decimal mark.
type number struct {
	value float64
	mark  byte // the decimal mark that value assumes: '.', ',' or 0 for either
	// ambiguous is set for the likes of 1,234, where mark may separate thousands.
	ambiguous bool
}

// parseNumber reads a finite number.
func parseNumber(cell string) (number, bool) {
	value, err := strconv.ParseFloat(cell, 64)
	if err != nil {
		return parseFormatted(cell)
	}
	n := number{value: value}
	if point := strings.IndexByte(cell, '.'); point >= 0 {
		n.mark, n.ambiguous = '.', mayGroup(cell, point)
	}
	return n, !math.IsNaN(value) && !math.IsInf(value, 0)
}

// mayGroup reports whether the only mark in cell, at index at, could separate thousands.
func mayGroup(cell string, at int) bool {
	if len(cell)-at != 4 {
		return false
	}
	whole := strings.TrimLeft(cell[:at], "+-")
	return whole != "" && len(whole) <= 3 && whole[0] != '0' && !strings.ContainsAny(cell[at:], "eE")
}

var (
	plainSigns = sync.OnceValue(func() *strings.Replacer {
		return strings.NewReplacer("−", "-", "\u00a0", " ", "\u202f", " ", "\u2009", " ", "'", " ", "’", " ", "$", "", "£", "", "€", "", "¥", "",
			"D+", "E+", "D-", "E-") // Fortran's exponents
	})
	grouped = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(?:(,)(?:\d{2,3},)*\d{3}(?:\.\d*)?|(\.)(?:\d{3}\.)*\d{3}(?:,\d*)?|( )(?:\d{3} )*\d{3}(?:[.,]\d*)?)$`)
	})
)

// parseFormatted reads what strconv cannot: decimal commas, groups of
// thousands, currencies, percentages, (negatives) and logical values.
func parseFormatted(cell string) (number, bool) {
	if n, ok := parseMarked(cell); ok {
		return n, true
	}
	if strings.EqualFold(cell, "true") {
		return number{value: 1}, true
	} else if strings.EqualFold(cell, "false") {
		return number{}, true
	}
	if !strings.ContainsAny(cell, "0123456789０１２３４５６７８９") {
		return number{}, false
	}
	cell = strings.TrimSpace(plainSigns().Replace(width.Narrow.String(cell)))
	divisor := 1.0
	if strings.HasPrefix(cell, "(") && strings.HasSuffix(cell, ")") && !strings.Contains(cell, "-") {
		cell, divisor = cell[1:len(cell)-1], -1
	}
	cell, percent := strings.CutSuffix(cell, "%")
	cell = strings.TrimSpace(cell)
	n, ok := parseMarked(cell)
	if !ok {
		n, ok = parseGrouped(cell)
	}
	if percent {
		divisor, n.ambiguous = 100*divisor, false
	}
	n.value /= divisor
	return n, ok
}

// parseMarked reads a number with at most one point or comma.
func parseMarked(cell string) (number, bool) {
	if strings.IndexFunc(cell, func(c rune) bool { return c > '9' && c != 'e' && c != 'E' }) >= 0 {
		return number{}, false
	}
	plain := strings.Replace(cell, ",", ".", 1)
	value, err := strconv.ParseFloat(plain, 64)
	n := number{value: value}
	if at := strings.IndexByte(plain, '.'); at >= 0 {
		n.mark, n.ambiguous = cell[at], mayGroup(cell, at)
	}
	return n, err == nil
}

func parseGrouped(cell string) (number, bool) {
	match := grouped().FindStringSubmatch(cell)
	if match == nil {
		return number{}, false
	}
	group := match[1] + match[2] + match[3]
	n, ok := parseMarked(strings.ReplaceAll(cell, group, ""))
	n.ambiguous = false
	if group != " " {
		n.mark = otherMark(group[0])
	}
	return n, ok
}

func otherMark(mark byte) byte { return '.' + ',' - mark }

// isValue reports whether cell is a number, or stands where one is missing.
func isValue(cell string) bool {
	if _, ok := parseNumber(cell); ok {
		return true
	}
	switch strings.TrimLeft(strings.ToLower(cell), "+-") {
	case "na", "n/a", "nan", "inf", "infinity", "null":
		return true
	}
	return strings.HasPrefix(cell, "#") && hashCell().MatchString(cell)
}

// decimalMarks settles, from a whole table, what 1,234 and 1.234 mean.
type decimalMarks struct {
	point, comma markUse
}

type markUse struct {
	proof     *CellError // the first cell in which this is surely the decimal mark
	doubt     *CellError // the first ambiguous cell
	ambiguous []int      // all of them, as offsets into the table's data
}

func (d *decimalMarks) use(mark byte) *markUse {
	if mark == ',' {
		return &d.comma
	}
	return &d.point
}

func (d *decimalMarks) settle(data []float64, separator byte) error {
	var thousands []int
	switch point, comma := d.point, d.comma; {
	case point.proof != nil && comma.proof != nil:
		comma.proof.Reason = "has a decimal comma, but " + strconv.Quote(point.proof.Text) + " on line " +
			strconv.Itoa(point.proof.Line) + " has a decimal point; use one of them throughout"
		return comma.proof
	case point.proof != nil:
		thousands = comma.ambiguous
	case comma.proof != nil:
		thousands = point.ambiguous
	case comma.doubt != nil:
		return ambiguity(comma.doubt)
	case point.doubt != nil && separator == ';': // semicolons usually go with decimal commas
		return ambiguity(point.doubt)
	}
	for _, at := range thousands {
		data[at] = math.Round(1000 * data[at])
	}
	return nil
}

func ambiguity(e *CellError) error {
	e.Reason = "could have a decimal mark or a thousands separator, and no other cell tells which; " +
		"save the table with commas between cells, decimal points and no thousands separators"
	return e
}
