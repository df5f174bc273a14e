# The log of a mixture likelihood whose peaks are a fiftieth of the prior's width.
variables:
  y: uniform(0.3, 0.7)
  x: uniform(0, 1)
  shift: normal(0, 1)
outer: [y]
outputs:
  g: exp(-((x - y)/0.02)^2/2)*(1 + 0.5*tanh(shift)) + y*exp(-((x - 1 + y)/0.03)^2/2)
f: log(g)
