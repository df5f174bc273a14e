# A rare default with a skewed loss.
variables:
  t: normal(0, 1)
  failed: bernoulli(1/(1 + exp(3.5 - t)))
  loss: lognormal(0, 0.7)
outer: [t]
outputs:
  g: failed*loss
f: max(g - 0.04, 0)
