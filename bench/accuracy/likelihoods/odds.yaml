# The odds of a noisy event, whose f has a pole at 1.
variables:
  t: normal(0, 0.5)
  a: normal(0, 1)
  b: normal(0, 1)
outer: [t]
outputs:
  p: 1/(1 + exp(-t - 2*a - abs(b)))
f: p/(1 - p)
