# Expected information gain of a cubic response (Huan and Marzouk 2013).
variables:
  t: uniform(0, 1)
  e: normal(0, 1)
  other: uniform(0, 1)
outer: [t, e]
let:
  y: t^3 + 0.45*t + 0.05*e
outputs:
  ratio: exp(e^2/2 - ((y - other^3 - 0.45*other)/0.05)^2/2)
f: -log(ratio)
