# A count times a severity, under a cap.
variables:
  p: beta(3, 12)
  n: binomial(12, p)
  size: lognormal(0.5, 0.8)
outer: [p]
outputs:
  paid: min(n*size, 10)
f: paid^2
