# A one-in-a-thousand conditional loss, with a kinked inner term.
variables:
  f1: normal(0, 1)
  f2: normal(0, 1)
  a: normal(0, 1)
  b: weibull(1.5, 1)
outer: [f1, f2]
outputs:
  loss: 0.8*f1 + 0.6*f2 + 2*max(a, 0) + b
f: step(loss - 4.8)
