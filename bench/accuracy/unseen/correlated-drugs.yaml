# Two drugs with correlated, skewed effects.
variables:
  e1: lognormal(0, 0.3)
  e2: lognormal(0.05, 0.4)
  c1: gamma(10, 20)
  c2: gamma(6, 10)
correlation:
  - [e1, e2, 0.5]
outer: [e1]
outputs:
  first: e1 - c1
  second: e2 - c2
f: max(first, second)
