# A put that comes alive below a barrier.
variables:
  s0: lognormal(0, 0.1)
  s1: lognormal(log(s0), 0.25)
  s2: lognormal(log(s1), 0.15)
outer: [s0]
outputs:
  put: ifelse(s1 < 0.8, max(1 - s2, 0), 0)
f: step(put - 0.1)
