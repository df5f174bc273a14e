# Expected information gain of two readings of one quantity.
variables:
  theta: normal(0, 1)
  e1: normal(0, 1)
  e2: normal(0, 1)
  other: normal(0, 1)
outer: [theta, e1, e2]
outputs:
  ratio: exp((e1^2 + e2^2)/2 - (theta + e1 - other)^2/2 - (2*(theta - other) + e2)^2/2)
f: -log(ratio)
