# The chance that a sum stays in a corridor: two jumps in g.
variables:
  t: uniform(-1, 2)
  a: normal(0, 1)
  b: normal(0, 0.5)
outer: [t]
outputs:
  inside: step(t + a + b + 0.5)*step(1.5 - t - a - b)
f: inside*(1 - inside)
