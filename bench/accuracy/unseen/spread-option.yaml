# Exposure to an option to exchange one asset for another.
variables:
  gap: normal(0, 0.2)
  a: lognormal(gap - 0.045, 0.3)
  b: lognormal(-0.02, 0.2)
correlation:
  - [a, b, 0.4]
outer: [gap]
outputs:
  value: 100*max(a - b, 0)
f: max(value - 10, 0)
