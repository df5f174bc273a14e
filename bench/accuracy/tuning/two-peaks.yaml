# The log evidence of a mixture with a narrow component.
variables:
  y: normal(0, 1)
  z: normal(0, 1)
outer: [y]
outputs:
  g: 0.7*exp(-((y - z)/0.15)^2/2)/0.15 + 0.3*exp(-((y + z/2)/0.8)^2/2)/0.8
f: log(g)
