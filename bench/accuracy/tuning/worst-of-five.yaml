# The worst of five losses, under a threshold.
variables:
  t: normal(0, 1)
  x1: normal(0, 1)
  x2: normal(0, 1)
  x3: normal(0, 1)
  x4: normal(0, 1)
  x5: normal(0, 1)
outer: [t]
outputs:
  g: t + max(x1, x2, x3, x4, x5)
f: step(g - 3)
