# Expected information gain of a Poisson count.
variables:
  rate: gamma(3, 0.5)
  y: poisson(rate)
  other: gamma(3, 0.5)
outer: [rate, y]
outputs:
  ratio: exp(y*log(other/rate) - other + rate)
f: -log(ratio)
