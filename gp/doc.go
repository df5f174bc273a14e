// Package gp is the Gaussian-process regression under every estimator.
//
// Choose picks a Prior by maximum likelihood. NewDesign factors it at the
// nodes, which gives quadrature weights and posterior covariances before any
// value is known. Condition adds the values, and gives a Posterior whose mean is
// a Function that can be evaluated, or integrated along any axes in closed form.
// Fit does all three.
package gp
