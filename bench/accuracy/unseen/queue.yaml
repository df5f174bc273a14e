# The chance of a backlog, from two Poisson counts.
variables:
  demand: gamma(9, 3)
  arrive: poisson(demand)
  served: poisson(3)
outer: [demand]
outputs:
  backlog: max(arrive - served, 0)
f: step(backlog - 2)
