# An integrable pole at the edge of a uniform input.
variables:
  t: normal(0, 1)
  u: uniform(0, 1)
outer: [t]
outputs:
  g: u^(-0.4) + t
f: max(g, 2)
