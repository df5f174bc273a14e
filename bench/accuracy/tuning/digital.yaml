# Exposure to a digital option: g jumps.
variables:
  s1: lognormal(log(100) - 0.02, 0.2)
  s2: lognormal(log(s1) - 0.045, 0.3)
outer: [s1]
outputs:
  payoff: 100*step(s2 - 105)
f: max(payoff - 40, 0)
