# A project that ends when the later of two paths does.
variables:
  a: triangular(2, 4, 9)
  b: normal(4, 1)
  c: normal(9, 1.5)
outer: [a]
outputs:
  end: max(a + b, c)
f: max(end - 10, 0)
