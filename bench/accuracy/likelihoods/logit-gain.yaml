# Expected information gain of ten trials of a logistic model.
variables:
  a: normal(0, 1)
  b: normal(1, 0.5)
  y: binomial(10, 1/(1 + exp(-a - 2*b)))
  a2: normal(0, 1)
  b2: normal(1, 0.5)
outer: [a, b, y]
let:
  p: 1/(1 + exp(-a - 2*b))
  q: 1/(1 + exp(-a2 - 2*b2))
outputs:
  ratio: (q/p)^y * ((1 - q)/(1 - p))^(10 - y)
f: -log(ratio)
