# A ratio of mean cost to mean effect, which is small in one tail.
variables:
  t: normal(0, 1)
  x: normal(0, 1)
  price: gamma(4, 2)
outer: [t]
outputs:
  cost: price*abs(t + x)
  effect: 1/(1 + exp(-t - 2*x))
f: cost/effect
