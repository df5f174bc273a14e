package minimize_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/nestquad/nestquad/internal/minimize"
)

func rosenbrock(gradient, x []float64) float64 {
	valley := x[1] - x[0]*x[0]
	gradient[0], gradient[1] = 2*(x[0]-1)-400*x[0]*valley, 200*valley
	return (x[0]-1)*(x[0]-1) + 100*valley*valley
}

func TestRunFindsAnInteriorMinimum(t *testing.T) {
	x := []float64{-1.2, 1}
	minimize.Problem{Func: rosenbrock, Lower: []float64{-5, -5}, Upper: []float64{5, 5}, MaxStep: 1, Tolerance: 1e-14, MaxCalls: 2000}.Run(x)
	if math.Hypot(x[0]-1, x[1]-1) > 1e-4 {
		t.Errorf("stopped at %v", x)
	}
}

func ExampleProblem_Run() {
	x := []float64{3, 3}
	value := minimize.Problem{
		Func: func(gradient, x []float64) float64 {
			gradient[0], gradient[1] = 2*x[0], 2*x[1]
			return x[0]*x[0] + x[1]*x[1]
		},
		Lower: []float64{1, -5}, Upper: []float64{5, 5}, MaxStep: 1, Tolerance: 1e-12, MaxCalls: 100,
	}.Run(x)
	fmt.Printf("%.3f, where x[0] = %v\n", value, x[0])
	// Output: 1.000, where x[0] = 1
}
