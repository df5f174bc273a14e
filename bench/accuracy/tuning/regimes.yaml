# A put in a market that may crash.
variables:
  m: normal(0, 0.1)
  crash: bernoulli(0.08)
  s: lognormal(m - 0.3*crash, 0.15 + 0.2*crash)
outer: [m]
outputs:
  put: 100*max(1 - s, 0)
f: max(put - 9, 0)
