package nestquad

import (
	"fmt"
	"math"
)

// Status says why an estimator stopped.
type Status string

// The reasons to stop.
const (
	StatusBudget    Status = "budget"    // it spent what it was allowed
	StatusTolerance Status = "tolerance" // the tolerance was met
	StatusData      Status = "data"      // it used samples that the caller supplied
)

// An Interval is a 95% interval for a true value, bias included: {low, high}.
type Interval [2]float64

// Around returns estimate ± halfWidth, never narrower than rounding allows.
// It returns nil if halfWidth is not finite.
func Around(estimate, halfWidth float64) *Interval {
	if math.IsNaN(halfWidth) || math.IsInf(halfWidth, 0) {
		return nil
	}
	const roundingFloor = 64 * 0x1p-52
	halfWidth = max(halfWidth, roundingFloor*math.Abs(estimate), math.SmallestNonzeroFloat64)
	return &Interval{estimate - halfWidth, estimate + halfWidth}
}

// HalfWidth is half the interval's length, or +Inf for a nil interval.
func (i *Interval) HalfWidth() float64 {
	if i == nil {
		return math.Inf(1)
	}
	return (i[1] - i[0]) / 2
}

// Contains reports whether v lies in the interval. A nil interval holds nothing.
func (i *Interval) Contains(v float64) bool { return i != nil && i[0] <= v && v <= i[1] }

// A Result is what every estimator returns.
type Result struct {
	Estimate    float64   `json:"estimate"`
	Interval    *Interval `json:"interval"` // nil where the data support none
	Evaluations int       `json:"evaluations"`
	Method      string    `json:"method"`
	Status      Status    `json:"status"`
	Seed        uint64    `json:"seed"`
	Warnings    []string  `json:"warnings"`
	// Choices says what the method chose: kernel, solver, regularisation, split.
	Choices []Choice `json:"choices,omitempty"`
}

// A Choice is one decision that an estimator took, in words for its user.
type Choice struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Chose records a decision.
func (r *Result) Chose(name, format string, args ...any) {
	r.Choices = append(r.Choices, Choice{name, fmt.Sprintf(format, args...)})
}

// Warn records a warning.
func (r *Result) Warn(format string, args ...any) {
	r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...))
}

// WithdrawInterval removes the interval of a result whose samples were all
// equal, and says why.
func (r *Result) WithdrawInterval() {
	r.Interval = nil
	r.Warn("all samples were equal, which says nothing about rarer values: no interval is given")
}

// A Tolerance is the half-width at which an estimator may stop: the larger of
// Absolute and Relative·|estimate|. The zero value asks for the whole budget.
type Tolerance struct{ Absolute, Relative float64 }

// IsSet reports whether a tolerance was asked for.
func (t Tolerance) IsSet() bool { return t != Tolerance{} }

// At is the half-width allowed around estimate.
func (t Tolerance) At(estimate float64) float64 {
	return max(t.Absolute, t.Relative*math.Abs(estimate))
}

// MetBy reports whether r's interval is narrow enough.
func (t Tolerance) MetBy(r Result) bool {
	return t.IsSet() && r.Interval.HalfWidth() <= t.At(r.Estimate)
}

// Check refuses a negative or non-finite tolerance.
func (t Tolerance) Check() error {
	if !(t.Absolute >= 0 && t.Relative >= 0) || math.IsInf(t.Absolute+t.Relative, 0) {
		return BadInput("a tolerance must be a positive number; got %g (absolute) and %g (relative)", t.Absolute, t.Relative)
	}
	return nil
}

// Settle sets the status of a finished run, with a warning if the tolerance was missed.
func (t Tolerance) Settle(r *Result) {
	r.Status = StatusBudget
	if t.MetBy(*r) {
		r.Status = StatusTolerance
	} else if t.IsSet() {
		r.Warn("the budget ran out before the interval's half-width reached %.3g", t.At(r.Estimate))
	}
}
