# The size of a sum of twelve shocks.
variables:
  t: normal(0, 1)
  x1: normal(0, 1)
  x2: normal(0, 1)
  x3: normal(0, 1)
  x4: normal(0, 1)
  x5: normal(0, 1)
  x6: normal(0, 1)
  x7: normal(0, 1)
  x8: normal(0, 1)
  x9: normal(0, 1)
  x10: normal(0, 1)
  x11: normal(0, 1)
  x12: normal(0, 1)
outer: [t]
outputs:
  g: abs(t + (x1 + x2 + x3 + x4 + x5 + x6 + x7 + x8 + x9 + x10 + x11 + x12)/3)
f: max(g - 1.2, 0)
