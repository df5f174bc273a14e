# The expected conditional standard deviation: a root of a small difference.
variables:
  t: normal(0, 1)
  a: normal(0, 1)
  b: exponential(1)
outer: [t]
let:
  y: 3*t + exp(t/3)*a + b*sin(t)
outputs:
  first: y
  second: y^2
f: sqrt(second - first^2)
