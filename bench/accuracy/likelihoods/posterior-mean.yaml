# The variance of a posterior mean: a ratio of two outputs.
variables:
  y: normal(0, sqrt(1.49))
  x: normal(0, 1)
outer: [y]
let:
  weight: exp(-((y - x)/0.7)^2/2)
outputs:
  top: x*weight
  bottom: weight
f: (top/bottom)^2
