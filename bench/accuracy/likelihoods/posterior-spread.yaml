# The expected posterior variance after a reading with heavy-tailed noise.
variables:
  y: normal(0, 1.5)
  x: normal(0, 1)
outer: [y]
let:
  weight: (1 + ((y - x)/0.5)^2/4)^(-2.5)
outputs:
  m0: weight
  m1: x*weight
  m2: x^2*weight
f: m2/m0 - (m1/m0)^2
