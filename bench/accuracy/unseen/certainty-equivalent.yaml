# An exponential utility of a capped gain.
variables:
  t: normal(0, 1)
  x: normal(t, 0.7)
outer: [t]
outputs:
  u: exp(-1.5*min(x, 1))
f: -log(u)/1.5
