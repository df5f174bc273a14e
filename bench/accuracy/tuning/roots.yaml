# Square roots of six uniform inputs, which have no slope at the edge.
variables:
  t1: uniform(0, 1)
  t2: uniform(0, 1)
  t3: uniform(0, 1)
  x1: uniform(0, 1)
  x2: uniform(0, 1)
  x3: uniform(0, 1)
outer: [t1, t2, t3]
outputs:
  g: sqrt(t1) + sqrt(t2) + sqrt(t3) + sqrt(x1*x2) + sqrt(x3)*t1
f: g^2
