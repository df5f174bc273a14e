# A pole so steep that the variance is infinite.
variables:
  t: normal(0, 1)
  u: uniform(0, 1)
outer: [t]
outputs:
  g: u^(-0.7) + t
f: max(g, 3)
