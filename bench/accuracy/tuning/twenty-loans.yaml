# Defaults among twenty loans that share a factor.
variables:
  z: normal(0, 1)
  d1: bernoulli(pnorm(0.5*z - 1.5))
  d2: bernoulli(pnorm(0.5*z - 1.5))
  d3: bernoulli(pnorm(0.5*z - 1.5))
  d4: bernoulli(pnorm(0.5*z - 1.5))
  d5: bernoulli(pnorm(0.5*z - 1.5))
  d6: bernoulli(pnorm(0.5*z - 1.5))
  d7: bernoulli(pnorm(0.5*z - 1.5))
  d8: bernoulli(pnorm(0.5*z - 1.5))
  d9: bernoulli(pnorm(0.5*z - 1.5))
  d10: bernoulli(pnorm(0.5*z - 1.5))
  d11: bernoulli(pnorm(0.5*z - 1.5))
  d12: bernoulli(pnorm(0.5*z - 1.5))
  d13: bernoulli(pnorm(0.5*z - 1.5))
  d14: bernoulli(pnorm(0.5*z - 1.5))
  d15: bernoulli(pnorm(0.5*z - 1.5))
  d16: bernoulli(pnorm(0.5*z - 1.5))
  d17: bernoulli(pnorm(0.5*z - 1.5))
  d18: bernoulli(pnorm(0.5*z - 1.5))
  d19: bernoulli(pnorm(0.5*z - 1.5))
  d20: bernoulli(pnorm(0.5*z - 1.5))
outer: [z]
outputs:
  loss: d1 + d2 + d3 + d4 + d5 + d6 + d7 + d8 + d9 + d10 + d11 + d12 + d13 + d14 + d15 + d16 + d17 + d18 + d19 + d20
f: max(loss - 3, 0)
