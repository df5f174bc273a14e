# The first term of an EVSI for a normal reading, by likelihood weighting.
variables:
  y: normal(0, sqrt(2))
  x: normal(0, 1)
  cost: lognormal(0, 0.3)
outer: [y]
let:
  likelihood: exp(-(y - x)^2/2)
outputs:
  benefit: (exp(x/2) - cost)*likelihood
  weight: likelihood
f: max(benefit/weight, 0)
