# Expected information gain of one lifetime.
variables:
  rate: gamma(2, 1)
  y: exponential(rate)
  other: gamma(2, 1)
outer: [rate, y]
outputs:
  ratio: other/rate*exp((rate - other)*y)
f: -log(ratio)
