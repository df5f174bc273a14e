# A system that fails when two of three parts do.
variables:
  t: normal(0, 1)
  a: normal(0, 1)
  b: normal(0, 1)
  c: normal(0, 1)
outer: [t]
outputs:
  down: step(step(a + t/2 - 1) + step(b + t/2 - 1) + step(c + t/2 - 1) - 1.5)
f: down^2
