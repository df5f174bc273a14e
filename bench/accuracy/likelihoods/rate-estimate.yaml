# The variance of the posterior mean of a Poisson rate.
variables:
  truth: gamma(4, 2)
  y: poisson(3*truth)
  rate: gamma(4, 2)
outer: [truth, y]
let:
  likelihood: rate^y*exp(-3*rate)
outputs:
  top: rate*likelihood
  bottom: likelihood
f: (top/bottom - 2)^2
