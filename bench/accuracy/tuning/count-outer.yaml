# A rare count among the outer variables, beside a continuous one.
variables:
  events: poisson(0.3)
  level: normal(0, 1)
  size: lognormal(0, 1)
outer: [events, level]
outputs:
  loss: events*size + level
f: step(loss - 4)
