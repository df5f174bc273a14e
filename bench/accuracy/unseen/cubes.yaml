# Powers of sixteen uniform inputs, times one another in pairs.
variables:
  t1: uniform(0, 1)
  t2: uniform(0, 1)
  t3: uniform(0, 1)
  t4: uniform(0, 1)
  t5: uniform(0, 1)
  t6: uniform(0, 1)
  t7: uniform(0, 1)
  t8: uniform(0, 1)
  x1: uniform(0, 1)
  x2: uniform(0, 1)
  x3: uniform(0, 1)
  x4: uniform(0, 1)
  x5: uniform(0, 1)
  x6: uniform(0, 1)
  x7: uniform(0, 1)
  x8: uniform(0, 1)
outer: [t1, t2, t3, t4, t5, t6, t7, t8]
outputs:
  g: t1^1.5*x1^3.5 + t2^1.5*x2^3.5 + t3^1.5*x3^3.5 + t4^1.5*x4^3.5 + t5^1.5*x5^3.5 + t6^1.5*x6^3.5 + t7^1.5*x7^3.5 + t8^1.5*x8^3.5
f: g^2
