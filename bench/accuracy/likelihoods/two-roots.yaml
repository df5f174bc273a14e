# The log evidence of a reading of a square: a likelihood with two peaks.
variables:
  y: uniform(0, 3)
  x: normal(0, 1)
outer: [y]
outputs:
  g: exp(-2*(y - x^2)^2)
f: log(g)
