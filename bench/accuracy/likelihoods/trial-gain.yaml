# Expected information gain of twenty patients with a beta prior.
variables:
  p: beta(2, 5)
  y: binomial(20, p)
  q: beta(2, 5)
outer: [p, y]
outputs:
  ratio: (q/p)^y * ((1 - q)/(1 - p))^(20 - y)
f: -log(ratio)
