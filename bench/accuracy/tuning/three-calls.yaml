# A book of three calls on assets with a common factor.
variables:
  m: normal(0, 0.15)
  a: lognormal(m, 0.2)
  b: lognormal(0.5*m, 0.3)
  c: lognormal(-0.4*m, 0.25)
outer: [m]
outputs:
  book: max(a - 1, 0) - 2*max(b - 1.1, 0) + max(c - 0.9, 0)
f: max(book - 0.06, 0)
