# The shortfall of a reservoir, given the season's outlook. The figures are invented.
variables:
  outlook: normal(0, 0.3)
  stock: beta(6, 3)
  inflow: lognormal(outlook, 0.4)
  demand: gamma(20, 14)
  leak: uniform(0.02, 0.1)
outer: [outlook, stock]
outputs:
  short: max(demand - (1 - leak)*(stock + sqrt(inflow*stock)), 0)^1.5
f: max(short - 0.1, 0)
