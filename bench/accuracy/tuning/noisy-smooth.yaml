# Noise under an almost linear f, where little can beat nested QMC.
variables:
  t: uniform(0, 1)
  x: normal(0, 1)
outer: [t]
outputs:
  g: 5 + t + 3*sin(1e6*x)
f: g + g^2/100
