# Genz's oscillatory function in eight dimensions, under a kink.
variables:
  t1: uniform(0, 1)
  t2: uniform(0, 1)
  t3: uniform(0, 1)
  x1: uniform(0, 1)
  x2: uniform(0, 1)
  x3: uniform(0, 1)
  x4: uniform(0, 1)
  x5: uniform(0, 1)
outer: [t1, t2, t3]
outputs:
  g: cos(1 + 2*(t1 + t2 + t3) + 1.5*x1 + x2 + 0.8*x3 + 2*x4 + 0.5*x5)
f: abs(g)
