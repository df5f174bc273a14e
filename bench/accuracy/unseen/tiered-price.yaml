# A price with a discount past a volume: a jump between two smooth parts.
variables:
  level: normal(3, 0.3)
  volume: lognormal(level, 0.4)
  price: uniform(2, 4)
outer: [level]
outputs:
  bill: price*volume*ifelse(volume > 25, 0.8, 1)
f: max(bill - 60, 0)
