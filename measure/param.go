package measure

// A Param is an argument of a distribution that depends on earlier variables.
type Param struct {
	constant float64
	parents  []string
	eval     func(dst []float64, parents [][]float64) // nil for a constant
}

// An Arg is an argument of a distribution: a number or a Param.
type Arg interface{ int | float64 | Param }

// Const returns the Param that is always v.
func Const(v float64) Param { return Param{constant: v} }

// Given returns the Param f(parents…), where parents name earlier variables.
// f must be safe for concurrent use.
func Given(f func(parents []float64) float64, parents ...string) Param {
	return GivenColumns(func(dst []float64, columns [][]float64) {
		row := make([]float64, len(columns))
		for i := range dst {
			for j, column := range columns {
				row[j] = column[i]
			}
			dst[i] = f(row)
		}
	}, parents...)
}

// GivenColumns is Given for many points at once: f sets dst[i] from
// columns[0][i], columns[1][i], …, and must not change the columns.
func GivenColumns(f func(dst []float64, columns [][]float64), parents ...string) Param {
	return Param{parents: parents, eval: f}
}

func param[A Arg](a A) Param {
	switch v := any(a).(type) {
	case int:
		return Const(float64(v))
	case float64:
		return Const(v)
	}
	return any(a).(Param)
}

func (p Param) fill(dst []float64, parents [][]float64) {
	if p.eval != nil {
		p.eval(dst, parents)
		return
	}
	for i := range dst {
		dst[i] = p.constant
	}
}
