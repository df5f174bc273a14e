# Expected information gain of three precise readings of a line.
variables:
  a: normal(0, 1)
  b: normal(0, 1)
  e1: normal(0, 1)
  e2: normal(0, 1)
  e3: normal(0, 1)
  a2: normal(0, 1)
  b2: normal(0, 1)
outer: [a, b, e1, e2, e3]
let:
  r1: e1 + (a - a2 - (b - b2))/0.4
  r2: e2 + (a - a2)/0.4
  r3: e3 + (a - a2 + b - b2)/0.4
outputs:
  ratio: exp((e1^2 + e2^2 + e3^2 - r1^2 - r2^2 - r3^2)/2)
f: -log(ratio)
