# A likelihood near 1e-200, with two peaks.
variables:
  y: uniform(-1, 1)
  x: normal(0, 1)
outer: [y]
outputs:
  g: 1e-200*(exp(-2*(y - x)^2) + exp(-2*(y + x - 2)^2))
f: log(g) + 460
