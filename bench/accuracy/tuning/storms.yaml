# Discrete outer variables and a capped gamma loss.
variables:
  storms: poisson(2)
  flood: bernoulli(0.2)
  loss: gamma(1 + storms + 3*flood, 1)
outer: [storms, flood]
outputs:
  paid: min(loss, 6)
f: paid^2
