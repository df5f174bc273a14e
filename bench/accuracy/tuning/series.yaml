# A system that fails when the first of four parts does.
variables:
  rate: gamma(6, 6)
  a: exponential(rate)
  b: exponential(rate)
  c: exponential(1)
  d: exponential(2)
outer: [rate]
outputs:
  failed: step(0.15 - min(a, b, c, d))
f: failed^2
