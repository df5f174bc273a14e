# A mean over a standard deviation, each conditional.
variables:
  t: normal(0, 1)
  x: normal(0, 1)
outer: [t]
let:
  gain: abs(x + t/2)*exp(t/2)
outputs:
  m1: gain
  m2: gain^2
f: m1/sqrt(m2 - m1^2)
