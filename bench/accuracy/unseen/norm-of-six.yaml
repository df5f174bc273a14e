# The length of a vector of six shocks.
variables:
  scale: lognormal(0, 0.3)
  x1: normal(0, scale)
  x2: normal(0, scale)
  x3: normal(0, scale)
  x4: normal(0, scale)
  x5: normal(0, scale)
  x6: normal(0, scale)
outer: [scale]
outputs:
  size: sqrt(x1^2 + x2^2 + x3^2 + x4^2 + x5^2 + x6^2)
f: max(size - 2.5, 0)
