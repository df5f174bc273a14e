# A note that pays if two assets both end high.
variables:
  m: normal(0, 0.1)
  a: lognormal(m, 0.2)
  b: lognormal(-m/2, 0.3)
outer: [m]
outputs:
  note: 100*step(a - 1.05)*step(b - 0.9)
f: max(note - 25, 0)
