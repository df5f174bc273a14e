# An option on the best of three returns.
variables:
  m: normal(0, 0.5)
  v: uniform(0.5, 1.5)
  r1: normal(m, v)
  r2: normal(m, v)
  r3: normal(m, v)
outer: [m, v]
outputs:
  best: max(r1, r2, r3)
f: max(best - 1, 0)
