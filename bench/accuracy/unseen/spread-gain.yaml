# Expected information gain of one reading about its own spread.
variables:
  s: lognormal(0, 0.5)
  y: normal(0, s)
  other: lognormal(0, 0.5)
outer: [s, y]
outputs:
  ratio: s/other*exp(((y/s)^2 - (y/other)^2)/2)
f: -log(ratio)
