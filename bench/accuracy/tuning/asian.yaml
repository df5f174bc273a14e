# Exposure to a geometric Asian call, two of eight steps in.
variables:
  s1: lognormal(log(100), 0.1)
  s2: lognormal(log(s1), 0.1)
  s3: lognormal(log(s2), 0.1)
  s4: lognormal(log(s3), 0.1)
  s5: lognormal(log(s4), 0.1)
  s6: lognormal(log(s5), 0.1)
  s7: lognormal(log(s6), 0.1)
  s8: lognormal(log(s7), 0.1)
outer: [s1, s2]
outputs:
  call: max((s1*s2*s3*s4*s5*s6*s7*s8)^(1/8) - 100, 0)
f: max(call - 6, 0)
