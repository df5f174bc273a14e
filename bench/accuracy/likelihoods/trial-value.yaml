# The first term of an EVSI, by likelihood weighting.
variables:
  truth: beta(4, 6)
  y: binomial(15, truth)
  p: beta(4, 6)
  cost: gamma(16, 0.04)
outer: [truth, y]
let:
  likelihood: p^y * (1 - p)^(15 - y)
outputs:
  benefit: (1000*p - cost)*likelihood
  weight: likelihood
f: max(benefit/weight, 0)
