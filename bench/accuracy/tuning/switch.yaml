# A model that changes its form at a threshold in θ.
variables:
  t: normal(0, 1)
  x: normal(t/2, 0.8)
outer: [t]
outputs:
  g: ifelse(t > 0.3, x^2, exp(x))
f: sqrt(g)
