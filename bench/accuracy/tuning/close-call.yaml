# A small difference between two large, rough net benefits.
variables:
  t: normal(0, 1)
  a: normal(0, 1)
  b: uniform(0, 1)
  c: lognormal(0, 0.4)
outer: [t]
let:
  common: 1e6 + 1e4*abs(t + a) + 3e3*step(b - 0.37)
outputs:
  old: common
  new: common + 20*t*c + 10*b - 8
f: max(new - old, 0)
