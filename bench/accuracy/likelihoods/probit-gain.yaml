# Expected information gain of one yes or no.
variables:
  a: normal(0, 1)
  e: normal(0, 1)
  other: normal(0, 1)
outer: [a, e]
outputs:
  ratio: ifelse(2*a + e > 1, pnorm(2*other - 1)/pnorm(2*a - 1), pnorm(1 - 2*other)/pnorm(1 - 2*a))
f: -log(ratio)
