# The chance of a large quadratic loss in three factors.
variables:
  t1: normal(0, 1)
  t2: normal(0, 1)
  t3: normal(0, 1)
  x1: normal(0, 1)
  x2: normal(0, 1)
  x3: normal(0, 1)
outer: [t1, t2, t3]
outputs:
  loss: (t1 + x1)^2 + (t2 + x2)^2 + (t3 + x3)^2 + 4*x1*t2
f: step(loss - 12)
