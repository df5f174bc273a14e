# A rounded inner quantity: dozens of jumps along one axis.
variables:
  t1: normal(0, 1)
  t2: normal(0, 1)
  x: uniform(0, 1)
outer: [t1, t2]
outputs:
  g: (40*x - floor(40*x))*(2 + sin(t1)) + t2
f: max(g - 1, 0)
