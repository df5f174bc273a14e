# Expected information gain of one reading of an exponential decay.
variables:
  k: lognormal(0, 0.6)
  e: normal(0, 1)
  other: lognormal(0, 0.6)
outer: [k, e]
let:
  y: exp(-k) + 0.05*e
outputs:
  ratio: exp(e^2/2 - ((y - exp(-other))/0.05)^2/2)
f: -log(ratio)
