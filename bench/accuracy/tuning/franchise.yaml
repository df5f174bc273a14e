# A loss that is paid in full once it passes a threshold.
variables:
  t: normal(0, 0.4)
  a: lognormal(t, 0.5)
  b: lognormal(0, 0.5)
  rate: gamma(4, 4)
outer: [t]
outputs:
  paid: a*b*rate*step(a*b - 2)
f: max(paid - 0.8, 0)
