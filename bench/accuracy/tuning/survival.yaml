# Restricted mean survival under a Weibull law with uncertain shape and scale.
variables:
  scale: gamma(20, 5)
  shape: uniform(0.8, 2)
  time: weibull(shape, scale)
outer: [scale]
outputs:
  years: min(time, 5)
f: max(years - 3, 0)
