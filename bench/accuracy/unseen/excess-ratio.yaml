# A layer as a share of the whole loss.
variables:
  m: normal(0, 0.4)
  loss: lognormal(m, 0.8)
outer: [m]
outputs:
  layer: max(loss - 2, 0)
  whole: loss
f: layer/whole
