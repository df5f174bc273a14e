# A drug that helps only those who respond.
variables:
  p: beta(5, 7)
  responds: bernoulli(p)
  gain: gamma(3, 2)
  cost: lognormal(-0.6, 0.3)
outer: [p]
outputs:
  net: responds*gain - cost
f: max(net, 0)
