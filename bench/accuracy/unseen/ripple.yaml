# A ripple on a slope, under a size.
variables:
  t: uniform(0, 3)
  x: uniform(0, 1)
  y: normal(0, 1)
outer: [t]
outputs:
  g: sin(4*t + 6*x) + 0.1*t*y^2 - 0.1
f: g^2
