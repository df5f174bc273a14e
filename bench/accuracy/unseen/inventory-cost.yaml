# Holding and shortage costs against a normal demand.
variables:
  mean: normal(100, 15)
  demand: normal(mean, 20)
  penalty: uniform(3, 7)
outer: [mean]
outputs:
  cost: max(110 - demand, 0) + penalty*max(demand - 110, 0)
f: max(cost - 45, 0)
