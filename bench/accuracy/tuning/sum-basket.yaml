# A call on the sum of two assets: a curved kink.
variables:
  m: normal(0, 0.2)
  a: lognormal(m, 0.3)
  b: lognormal(m, 0.4)
outer: [m]
outputs:
  call: max(a + b - 2.2, 0)
f: max(call - 0.3, 0)
