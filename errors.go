package nestquad

import (
	"errors"
	"fmt"
	"strings"
)

// ErrBadInput matches, through errors.Is, every error that the caller can mend
// by changing the model, the data or the options.
var ErrBadInput = errors.New("bad input")

// BadInput is fmt.Errorf for an error that matches ErrBadInput.
func BadInput(format string, args ...any) error {
	return inputError{fmt.Errorf(format, args...)}
}

type inputError struct{ error }

func (inputError) Is(target error) bool { return target == ErrBadInput }
func (e inputError) Unwrap() error      { return e.error }

// A NonFiniteError reports a NaN or an infinity from g. It matches ErrBadInput.
type NonFiniteError struct {
	Value  float64
	Output int // index of the output at fault
	Names  []string
	Inputs []float64
}

func (e *NonFiniteError) Error() string {
	return fmt.Sprintf("output %d of g is %v at %s; it must be finite wherever the variables can fall",
		e.Output+1, e.Value, DescribePoint(e.Names, e.Inputs))
}

// Is reports whether target is ErrBadInput.
func (*NonFiniteError) Is(target error) bool { return target == ErrBadInput }

// DescribePoint writes a point as "a = 1, b = 2" for an error message. Values
// past the end of names are called x1, x2 and so on.
func DescribePoint(names []string, values []float64) string {
	parts := make([]string, len(values))
	for j, v := range values {
		name := fmt.Sprintf("x%d", j+1)
		if j < len(names) {
			name = names[j]
		}
		parts[j] = fmt.Sprintf("%s = %v", name, v)
	}
	return strings.Join(parts, ", ")
}
