# A down-and-out call: a jump times a kink.
variables:
  s0: lognormal(log(100), 0.15)
  s1: lognormal(log(s0), 0.2)
  s2: lognormal(log(s1), 0.2)
outer: [s0]
outputs:
  call: step(s1 - 90) * max(s2 - 100, 0)
f: max(call - 10, 0)
