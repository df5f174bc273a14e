# A very skewed cost beside an ordinary one.
variables:
  t: normal(0, 1)
  a: lognormal(t, 1.5)
  b: gamma(2, 1)
outer: [t]
outputs:
  g: a + 3*b
f: log(g)
