// Package quad estimates one integral.
//
// Integrate takes a function and decides everything else. FromData and
// Reweight take evaluations that already exist, and Stein takes draws from a
// density that is known only up to a constant. ControlVariate is unbiased
// whatever its regressor does, and Multilevel combines fidelities.
//
// Beneath them, a Rule holds weights that serve any number of integrands, for
// any kernels.Embedding. Herding, FrankWolfe and Greedy choose its nodes one at
// a time, and Polish moves them.
package quad
