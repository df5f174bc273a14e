# The mean size of a Student shock with an uncertain scale.
variables:
  scale: lognormal(0, 0.5)
  shock: student(3, 0, scale)
outer: [scale]
outputs:
  size: abs(shock)
f: sqrt(size)
