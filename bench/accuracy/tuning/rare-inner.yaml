# The root of a small conditional probability of failure.
variables:
  load: normal(0, 1)
  a: normal(0, 1)
  b: normal(0, 1)
  c: normal(0, 1)
outer: [load]
outputs:
  fails: step(load + a + b + c - 3)
f: sqrt(fails)
