// Package leverage finds where a kernel needs its points.
//
// Ridge leverage scores say how much each node matters at a regularisation λ,
// and sum to the degrees of freedom d(λ). Their continuous form is the optimised
// density of Bach (2017), from which about d(λ) draws integrate, and approximate,
// every function of the kernel's space to within λ in squared error. A Nystrom is
// the low-rank factor of a Gram matrix that a few well-chosen landmarks give.
package leverage
