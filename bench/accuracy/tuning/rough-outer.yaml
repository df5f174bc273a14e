# J itself has kinks along no axis, in six dimensions.
variables:
  t1: normal(0, 1)
  t2: normal(0, 1)
  t3: normal(0, 1)
  t4: normal(0, 1)
  t5: normal(0, 1)
  t6: normal(0, 1)
  x: normal(0, 1)
outer: [t1, t2, t3, t4, t5, t6]
outputs:
  g: abs(t1 + t2 - t3) + 2*step(t4 + t5 + t6 - 1) + cos(3*(t1 - t2)) + 0.5*x
f: g^2
