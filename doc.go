// Package nestquad holds what every estimator shares: the batch interface
// through which a model is evaluated, the result type and the errors.
//
// The estimators live in other packages. Package nkq estimates nested
// expectations E_θ[f(E_{x|θ}[g(x,θ)])], quad single integrals, voi the value of
// information, and sur optima and probabilities of failure. Package measure
// declares the random variables, and simulator evaluates g outside the process.
package nestquad
