# Lost sales against a Poisson demand, for an uncertain stock.
variables:
  mean: uniform(5, 25)
  stock: binomial(20, 0.8)
  demand: poisson(mean)
outer: [mean]
outputs:
  lost: max(demand - stock, 0)
f: sqrt(lost + 0.1)
