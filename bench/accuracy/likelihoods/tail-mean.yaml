# The mean loss given that there is one: a ratio of two jumps.
variables:
  t: normal(0, 0.5)
  a: normal(0, 1)
  b: normal(0, 1)
outer: [t]
let:
  total: t + 0.8*a + 0.6*b
outputs:
  loss: max(total, 0)
  hit: step(total)
f: loss/hit
