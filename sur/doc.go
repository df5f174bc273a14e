// Package sur chooses where to evaluate a costly function next, by stepwise
// uncertainty reduction (Bect, Bachoc and Ginsbourger 2019).
//
// A Functional H says how uncertain a Gaussian-process posterior leaves the
// thing of interest: an optimum, a probability of failure, an integral or the
// function itself. A Loop evaluates where the expected next H is least.
//
// Optimize and Failure run a whole study. A Loop's Ask and Tell leave the
// evaluations to the caller.
package sur
