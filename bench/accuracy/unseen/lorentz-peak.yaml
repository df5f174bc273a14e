# A narrow peak with heavy shoulders, under a logarithm.
variables:
  centre: uniform(0.2, 0.8)
  x: uniform(0, 1)
  y: uniform(0, 1)
outer: [centre]
outputs:
  g: 1/((0.002 + (x - centre)^2)*(0.05 + (y - 0.4)^2))
f: log(g)
