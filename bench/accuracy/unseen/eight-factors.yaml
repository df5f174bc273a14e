# A loss that is linear in eight factors, with a quadratic residue.
variables:
  t1: normal(0, 1)
  t2: normal(0, 1)
  t3: normal(0, 1)
  t4: normal(0, 1)
  t5: normal(0, 1)
  t6: normal(0, 1)
  t7: normal(0, 1)
  t8: normal(0, 1)
  x1: normal(0, 1)
  x2: normal(0, 1)
outer: [t1, t2, t3, t4, t5, t6, t7, t8]
outputs:
  loss: (t1 + t2 + t3 + t4 + t5 + t6 + t7 + t8)/2 + x1*t1 + x2^2
f: max(loss - 4, 0)
