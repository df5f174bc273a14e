# A stop-loss premium on a gamma total with an uncertain shape.
variables:
  shape: uniform(2, 6)
  total: gamma(shape, 1)
outer: [shape]
outputs:
  excess: max(total - 5, 0)
f: max(excess - 0.5, 0)
