# A collar on a price, with interest.
variables:
  s0: lognormal(0, 0.2)
  s: lognormal(log(s0), 0.25)
  r: normal(0.03, 0.01)
outer: [s0]
outputs:
  value: exp(-r)*min(max(s, 0.85), 1.2)
f: max(1 - value, 0)
