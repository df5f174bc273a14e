# A reinsurance layer on a Pareto loss with an uncertain tail index.
variables:
  index: uniform(1.5, 3)
  e: exponential(index)
outer: [index]
outputs:
  layer: min(max(exp(e) - 2, 0), 8)
f: layer^2
