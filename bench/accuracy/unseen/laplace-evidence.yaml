# The log evidence under Laplace noise: a kinked likelihood.
variables:
  y: normal(0, 1)
  x: normal(0, 1)
outer: [y]
outputs:
  g: exp(-2*abs(y - x))
f: log(g)
