# The log evidence of a reading of a sine.
variables:
  y: uniform(-1.2, 1.2)
  x: uniform(0, 6)
outer: [y]
outputs:
  g: exp(-((y - sin(x))/0.25)^2/2)
f: log(g)
