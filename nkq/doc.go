// Package nkq estimates nested expectations E_θ[f(E_{x|θ}[g(x,θ)])] by kernel
// quadrature, and by the Monte Carlo methods that it is measured against.
package nkq
