# Passengers turned away: a binomial count and a smooth bonus.
variables:
  p: beta(2, 5)
  arrivals: binomial(20, p)
  fare: gamma(5, 5)
outer: [p]
outputs:
  cost: fare*max(arrivals - 6, 0)
f: log(1 + cost)
